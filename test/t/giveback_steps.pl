# Giving back is held up at each of its steps.  There it meets a crash, a
# shutdown, or clients that need the IDs which are on their way back.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $node = start_node('main', conf => "leaf.idle_timeout = 1s\nsynchronous_commit = local");

# A constraint is checked before the row is written, and an index after.
$node->sql(<<~'SQL');
	CREATE FUNCTION pause(step integer, max_id bigint) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
	    WHILE max_id = 28 AND NOT pg_try_advisory_xact_lock_shared(step) LOOP
	        PERFORM pg_sleep(0.01);
	    END LOOP;
	    RETURN true;
	END $$;
	ALTER TABLE leaf_alloc ADD CHECK (pause(1, max_id));
	CREATE INDEX ON leaf_alloc (pause(2, max_id));

	CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT leaf_next_id('order'));
	SELECT leaf_follow('orders', 'id');
	SQL

my ($gate, $client);

sub draw_27
{
	($gate, $client) = map { $node->session } 1 .. 2;
	$client->sql(<<~'SQL');
		TRUNCATE leaf_alloc, orders;
		SELECT leaf_create_tag('order');
		SELECT count(leaf_next_id('order')) FROM generate_series(1, 27);
		SQL
	return;
}

sub pause_at
{
	my ($step) = @_;

	draw_27();
	$gate->sql("SELECT pg_advisory_lock($step)");
	$node->wait_for("SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'leaf worker' AND wait_event = 'PgSleep'");
	return;
}

# Starts a query, and lets the worker go on once that has ended or is waiting.
sub meet
{
	my ($query) = @_;
	my $waits = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type IN ('Lock', 'Extension') AND pid = " . $client->pid;

	$client->submit($query);
	wait_until('the query ends or waits', sub { $client->is_done || $gate->sql($waits) });
	$gate->sql('SELECT pg_advisory_unlock_all()');
	return $client->output;
}

for my $step (1, 2)
{
	pause_at($step);
	$gate->sql('CHECKPOINT');
	$node->crash_restart;
	is($node->sql("SELECT $ORDER"), 1001, "a crash at step $step leaves the gap");
}

draw_27();
$node->wait_for('SELECT max_id = 28 FROM leaf_alloc');
is($client->sql("SELECT $ORDER"), 28, 'an ID that was given back is drawn');
$node->crash_restart;
cmp_ok($node->sql("SELECT $ORDER"), '>', 28, 'and stays used through a crash');

pause_at(1);
is(meet("SELECT $ORDER") . ' ' . $gate->sql("SELECT $ORDER"), '28 29', 'a draw in between waits for its ID');

pause_at(2);
meet('INSERT INTO orders VALUES (500)');
cmp_ok($gate->sql("SELECT $ORDER"), '>', 500, 'a followed insert in between counts');

# A draw would read a followed column, and so make up for the sync.
$node->sql("SELECT leaf_follow('orders', 'id', false)");
pause_at(2);
$client->sql('INSERT INTO orders VALUES (500)');
meet('SELECT leaf_sync()');
cmp_ok($gate->sql("SELECT $ORDER"), '>', 500, 'so does a sync');

# No standby of this name ever connects.
for my $idle ('1h', '1s')
{
	configure($node, synchronous_standby_names => '', 'leaf.idle_timeout' => '1h');
	draw_27();
	configure($node, synchronous_standby_names => 'absent', 'leaf.idle_timeout' => $idle);
	$node->wait_for('SELECT max_id = 28 FROM leaf_alloc') if $idle eq '1s';

	local $ENV{PGCTLTIMEOUT} = 30;
	ok($node->stop('fast', fail_ok => 1), "a shutdown waits for no standby (idle after $idle)");
	$node->append_conf('postgresql.conf', "synchronous_standby_names = ''");
	$node->start;
	is($node->sql("SELECT $ORDER"), 28, 'and leaves no gap');
}

done_testing();
