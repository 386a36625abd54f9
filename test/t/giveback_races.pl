# Giving back overtakes others in the middle of a step.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $node = start_node('main');
my ($admin, $client, $obstacle) = map { $node->session } 1 .. 3;
my $WORKER = "pg_stat_activity WHERE backend_type = 'leaf worker'";

# A draw takes no lock, so nothing can hold it between its check of the
# generation and its addition.  Only many tries will find it there.
my @columns = map { "id$_" } 1 .. 16;
my $draws = join ', ', map { "leaf_next_id(tag) AS $_" } @columns;
my $falls = join ' OR ', map { "$columns[$_] <= $columns[$_ - 1]" } 1 .. $#columns;

$admin->sql(<<~"SQL");
	CREATE FUNCTION count_repeats(tag text) RETURNS bigint LANGUAGE plpgsql
	SET plan_cache_mode = force_custom_plan AS \$\$
	DECLARE
	    repeats bigint = 0;
	BEGIN
	    WHILE NOT pg_try_advisory_xact_lock_shared(1) LOOP
	        repeats = repeats + count(*) FROM (SELECT $draws FROM generate_series(1, 20000)) drawn WHERE $falls;
	    END LOOP;
	    RETURN repeats;
	END \$\$;
	SELECT leaf_create_tag(tag, 1, 1000000000) FROM unnest('{a, b, c}'::text[]) tag;
	SELECT pg_advisory_lock(1);
	SQL
my @drawers = map { $node->session->submit("SELECT count_repeats('$_')") } qw(a b c);
for (1 .. 80)
{
	wait_until(
		'a worker that has filled a buffer is terminated',
		sub {
			$admin->sql(<<~"SQL") =~ /t/;
				SELECT pg_terminate_backend(pid) FROM leaf_segments, $WORKER
				AND buffered > 0 AND last_refill_at > backend_start LIMIT 1
				SQL
		});
}
$admin->sql('SELECT pg_advisory_unlock(1)');
is_deeply([ map { $_->output } @drawers ], [ 0, 0, 0 ], 'a draw that is under way counts as used');

# A followed insert looks at the row and then at the buffer.  The IDs go back
# between the two: the worker is held in a constraint, and the insert behind a
# lock on the index.
$client->sql(<<~'SQL');
	CREATE FUNCTION pause(max_id bigint) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
	    WHILE max_id = 28 AND NOT pg_try_advisory_xact_lock_shared(2) LOOP
	        PERFORM pg_sleep(0.01);
	    END LOOP;
	    RETURN true;
	END $$;
	TRUNCATE leaf_alloc;
	ALTER TABLE leaf_alloc ADD CHECK (pause(max_id));

	SELECT leaf_create_tag('order');
	CREATE TABLE orders (id bigint DEFAULT leaf_next_id('order'));
	SELECT leaf_follow('orders', 'id');
	INSERT INTO orders SELECT FROM generate_series(1, 27);
	SQL
$admin->sql('SELECT pg_advisory_lock(2)');
configure($node, 'leaf.idle_timeout' => '100ms');
$node->wait_for("SELECT count(*) = 1 FROM $WORKER AND wait_event = 'PgSleep'");

$obstacle->submit('BEGIN; ALTER INDEX leaf_alloc_pkey SET TABLESPACE pg_default')->wait_until_blocked;
$client->submit('INSERT INTO orders VALUES (500)')->wait_until_blocked;
$admin->sql('SELECT pg_advisory_unlock(2)');
$obstacle->output;
$node->wait_for("SELECT count(*) = 0 FROM $WORKER AND state = 'active'");
$obstacle->sql('ROLLBACK');
$client->output;
cmp_ok($client->sql("SELECT $ORDER"), '>', 500, 'an insert that saw the IDs in neither place looks again');

done_testing();
