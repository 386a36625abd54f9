# Nothing but use makes a segment grow, and nothing starves a draw.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

# No worker stays, so at times no process at all has a database's state in use.
my $server = start_allocator('main', conf => 'leaf.resident_workers = 0');
my $admin = add_database($server, 'shop');
my %shop = (db => 'shop');

for my $edit (
	"BEGIN; SELECT leaf_advance_tag('order', 0); ROLLBACK",
	'UPDATE leaf_alloc SET cache = 3 - cache',
	'VACUUM FULL leaf_alloc')
{
	$admin->sql("TRUNCATE leaf_alloc; SELECT leaf_create_tag('order')");
	$admin->sql("SELECT $ORDER; $edit") for 1 .. 14;
	is($admin->sql("SELECT $ORDER"), 14_001, "14 discards cost 14 steps: $edit");
}

$admin->sql("TRUNCATE leaf_alloc; SELECT leaf_create_tag('order')");
is($admin->sql(<<~"SQL"), 14_001, 'the same goes for private segments');
	BEGIN;
	@{[ "SELECT leaf_advance_tag('order', 0), $ORDER \\g /dev/null\n" x 14 ]}
	SELECT leaf_advance_tag('order', 0) \\g /dev/null
	SELECT $ORDER;
	COMMIT;
	SQL
$admin->quit;

# These change the database's row in pg_database.
$server->sql("SELECT leaf_create_tag('order')");
add_database($server, 'branch', 'leaf.allocator' => address($server))->quit;
for my $db (qw(shop branch))
{
	my $last = $server->sql("SELECT $ORDER", db => $db);

	for my $change ("GRANT TEMP ON DATABASE $db TO node", "ALTER DATABASE $db CONNECTION LIMIT 50")
	{
		$server->wait_for_no_worker;
		$server->sql($change);
		is($server->sql("SELECT $ORDER", db => $db), ++$last, "$change skips no ID");
	}
}
$server->sql("SELECT leaf_restart_tag('order', 1)");
fails_with($server->attempt("SELECT leaf_reserve('order', 1)", db => 'branch'),
	'55000', qr/is behind/, 'and the node still has its floor');

# Editors take a tag's row again the moment that they commit.
$admin = $server->session(%shop);
$admin->sql(<<~'SQL');
	CREATE PROCEDURE keep_editing(tag text) LANGUAGE plpgsql AS $$
	BEGIN
	    WHILE NOT pg_try_advisory_xact_lock_shared(1) LOOP
	        UPDATE leaf_alloc SET description = clock_timestamp() WHERE biz_tag = tag;
	        PERFORM pg_sleep(0.02);
	        COMMIT;
	    END LOOP;
	END $$;
	SQL
for my $count (1, 3)
{
	my $tag = "edited by $count";

	$admin->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('$tag', 1, 1); SELECT pg_advisory_lock(1)");
	my @editors = map { $server->session(%shop)->submit("CALL keep_editing('$tag')") } 1 .. $count;
	$editors[0]->wait_until_blocked('PgSleep');

	my $result = $admin->attempt(<<~"SQL");
		SET statement_timeout = '20s';
		SELECT max(leaf_next_id('$tag')) FROM generate_series(1, 5);
		SQL
	is($result->{err} || $result->{out}, 5, "draws get their turn among $count editors");
	$admin->sql('SELECT pg_advisory_unlock(1)');
	is($_->result->{err}, '', 'which go on undisturbed') for @editors;
}

# Two transactions in a row put the worker in the row's queue, behind a third.
my @holders = map { $server->session(%shop) } 1 .. 3;
my $lock = "BEGIN; SELECT FROM leaf_alloc WHERE biz_tag = 'queued' FOR UPDATE";
my $drawer = $server->session(%shop);
$admin->sql("SELECT leaf_create_tag('queued')");
$holders[0]->sql($lock);
$drawer->submit("SELECT leaf_next_id('queued')");
for my $next (1, 2)
{
	$holders[$next]->submit($lock)->wait_until_blocked;
	$drawer->wait_until_blocked;
	$holders[ $next - 1 ]->sql('COMMIT');
	$holders[$next]->output;
	last if $drawer->is_done;
}
is($admin->attempt("SELECT leaf_reserve('order', 1)")->{err}, '', 'a contended row delays no other tag for long');
$_->sql('COMMIT') for @holders;
is($drawer->output, 1, 'and its draw is served in the end');

done_testing();
