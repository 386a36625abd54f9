# leaf_join() and leaf_leave() while clients draw, and when they are killed.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');

# WAL is written late, so that a crash loses what nobody has flushed on purpose.
my $node = start_node('node', conf => "leaf.refill_timeout = 0\nwal_writer_delay = 10s\nautovacuum = off");
my $join = "SELECT * FROM leaf_join('${\ address($allocator)}')";
my $leave = 'SELECT * FROM leaf_leave()';
my $quiet = 'SET client_min_messages = error';
my $create = 'INSERT INTO leaf_alloc (biz_tag, step, max_step)';

$allocator->sql("SELECT leaf_grant_admin('node')");

# Under load.  Tiny segments keep requests in flight all the time.
$node->sql(<<~"SQL");
	$create VALUES ('order', 3, 3), ('ticket', 3, 3);
	CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT $ORDER, event bigint UNIQUE DEFAULT $SNOWFLAKE,
		scope bigint, ticket bigint, UNIQUE (scope, ticket));
	SQL
my $admin = $node->session;
my @writers = map { $node->session } 1, 2;

$admin->sql("$quiet; SELECT pg_advisory_lock(0)");
$_->submit(<<~'SQL') for @writers;
	DO $$ DECLARE scope bigint; BEGIN
		WHILE NOT pg_try_advisory_xact_lock_shared(0) LOOP
			scope := floor(extract(epoch FROM now()) * 10);
			INSERT INTO orders (scope, ticket) VALUES (scope, leaf_next_scoped_id('ticket', scope));
			COMMIT;
		END LOOP;
	END $$
	SQL
my $load = start_load($node, $ORDER, $SNOWFLAKE);

sub let_clients_draw
{
	my $count = 'SELECT count(*) FROM orders';
	my $before = $admin->sql($count);

	wait_until('the writers have gone on', sub { $admin->sql($count) > $before + 20 || grep { $_->is_done } @writers });
	return;
}

for my $call (($join, $leave) x 8, $join)
{
	let_clients_draw();
	$admin->sql($call);
}
my $local = 'SELECT sum(max_id) FROM leaf_alloc';
my $at_join = $admin->sql($local);
for (1 .. 5)
{
	take($allocator, $_, 20) for $ORDER, $SNOWFLAKE;
	let_clients_draw();
}
my (undef, $events) = finish_load($load);
$admin->sql('SELECT pg_advisory_unlock(0)');

is($_->result->{err}, '', 'a writer has seen no error') for @writers;
is($admin->sql($local), $at_join, 'nothing is reserved here after a join');
isnt(worker_of($events->[-1]), 0, 'a statement that was running has taken up the lease');
record($ORDER, split /\n/, $admin->sql('SELECT id FROM orders'));
record($SNOWFLAKE, split /\n/, $admin->sql('SELECT event FROM orders'));

# Runs the call until it waits for the lock, and ends it there.
sub interrupt
{
	my ($db, $call, $holder, $lock, $how) = @_;
	my $caller = $node->session(db => $db);
	my $pid = $caller->pid;
	my $waiter = $holder->pid;

	$holder->sql("BEGIN; $lock");
	$caller->submit($call);
	wait_until("the call waits for $lock",
		sub { $holder->sql("SELECT count(*) FROM pg_locks WHERE NOT granted AND $waiter = ANY (pg_blocking_pids(pid))") });
	return $node->crash_restart if $how eq 'crash';

	$node->sql($how eq 'cancel' ? "SELECT pg_cancel_backend($pid)" : "SELECT pg_terminate_backend($pid, 60000)");
	$caller->result;
	$holder->sql('ROLLBACK');
	return;
}

my $reading = 'LOCK stored';
my $stopping = 'LOCK leaf_alloc IN ROW EXCLUSIVE MODE';
my $setting = 'LOCK pg_db_role_setting IN SHARE MODE';
my $stray = qr/marked as a node/;
my $round = 0;

# The tags need two queries, and the one to draw from is in the first.
for ([ $reading, 'terminate' ], [ $stopping, 'cancel' ], [ 'sending', 'terminate' ], [ $setting, 'cancel' ], [ $setting, 'crash' ])
{
	my ($lock, $how) = @$_;
	my $db = 'shard' . ++$round;
	my $draw = "leaf_next_id('$db a')";
	my $client = add_database($node, $db);
	my $name = "join, $how at $lock";

	$client->sql(<<~"SQL");
		$create SELECT '$db ' || tag, 10, 10 FROM unnest('{a,z}' || ARRAY(SELECT 'b' || generate_series(1, 250))) tag;
		CREATE TABLE stored (id bigint DEFAULT $draw);
		SQL
	take($client, $draw, 25);
	$allocator->sql("SELECT leaf_create_tag('$db z')");
	interrupt($db, $join,
		$lock eq 'sending' ? ($allocator->session, "SELECT FROM leaf_alloc WHERE biz_tag = '$db z' FOR UPDATE")
		: ($node->session(db => $db), $lock), $how);
	$client = $node->session(db => $db) if $how eq 'crash';

	if ($lock eq $reading || $lock eq $stopping)
	{
		is($allocator->sql("SELECT count(*) FROM leaf_alloc WHERE biz_tag = '$db a'"), 0, "$name: the allocator is untouched");
		take($client, $draw, 25);
	}
	else
	{
		fails_with($client->attempt("SELECT $draw FROM generate_series(1, 25)"), '55000', $stray, "$name: draws are refused");
	}
	unlike($node->sql($join, db => $db), qr/overlaps/, "$name: another call finishes it");
	take($_, $draw, 25) for $client, $allocator, $client;
}

# A leave that is killed changes nothing.
for ([ $reading, 'cancel' ], [ $stopping, 'terminate' ], [ $setting, 'terminate' ], [ $setting, 'crash' ])
{
	my ($lock, $how) = @$_;
	my $client = $node->session(db => 'shard1');
	my $draw = "leaf_next_id('shard1 a')";

	take($client, $draw);
	interrupt('shard1', $leave, $node->session(db => 'shard1'), $lock, $how);
	$client = $node->session(db => 'shard1') if $how eq 'crash';
	take($_, $draw, 25) for $allocator, $client, $allocator;
	is($client->sql('SELECT last_value FROM leaf_node'), 1, "leave, $how at $lock: the database is still a node");
}

nothing_repeated();
done_testing();
