# A node uses a grant only once the allocator has flushed it and its synchronous
# standby has it.  A reply that is lost leaves a gap.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator', conf => "wal_writer_delay = 10s\nautovacuum = off");
my $address = address($allocator);
my $node = start_member('node', $address);

$allocator->sql(<<~'SQL');
	INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100);
	ALTER ROLE node SET synchronous_commit = off;
	ALTER ROLE node SET default_transaction_isolation = serializable;
	ALTER DATABASE postgres SET synchronous_commit = off;
	SQL

take($node, $ORDER);
take_block($node, 10);
take($node, $SNOWFLAKE);
$allocator->crash_restart;
is($allocator->sql('SELECT max_id FROM leaf_alloc'), 111, 'a segment and a block survive a crash');
is($allocator->sql('SELECT worker_id FROM leaf_worker'), 1, 'so does a lease');

my $standby = $allocator->start_standby('standby');
configure($allocator, synchronous_standby_names => 'standby');
$allocator->wait_for("SELECT sync_state = 'sync' FROM pg_stat_replication");

my $admin = $allocator->session;
my $client = $node->session;
my $unleased = add_database($node, 'unleased');

sub process
{
	my ($condition) = @_;
	return wait_until("a process has $condition",
		sub { $admin->sql("SELECT pid FROM pg_stat_activity WHERE $condition") });
}

# Submits a query and holds its grant up at the standby, which stays frozen.
# Returns the allocator's worker, and the backend that serves the node.
sub hold_up
{
	my ($session, $sql) = @_;

	freeze($standby);
	$session->submit($sql);
	return process("wait_event = 'SyncRep'"),
	  process("usename = 'node' AND state = 'active' AND wait_event_type = 'Extension'");
}

sub max_id { return $admin->sql('SELECT max_id FROM leaf_alloc'); }

# Returns the start of the block that the client has been waiting for.
sub block_received
{
	my ($start) = $client->output =~ /(\d+)/;
	return (record($ORDER, $start .. $start + 9))[0];
}

my $reserve = "SELECT leaf_reserve('order', 10)";

my $next = max_id();
my ($worker, $backend) = hold_up($client, $reserve);
$admin->sql("SELECT pg_cancel_backend($worker)");
is(process("wait_event = 'SyncRep'"), $worker, "a cancel does not end the worker's wait for the standby");
ok(!$client->is_done, 'and the node has no block yet');
thaw($standby);
is(block_received(), $next, 'it gets the block once the standby has it');

for my $loss (
	[ 'its backend is canceled' => sub { $admin->sql("SELECT pg_cancel_backend($backend)") } ],
	[ 'its backend is terminated' => sub { $admin->sql("SELECT pg_terminate_backend($backend)") } ],
	[ 'the worker is terminated' => sub { $admin->sql("SELECT pg_terminate_backend($worker)") } ])
{
	my ($name, $interrupt) = @$loss;

	$next = max_id();
	($worker, $backend) = hold_up($client, $reserve);
	$interrupt->();
	process("wait_event = 'SyncRep' AND pid <> $worker OR usename = 'node' AND pid <> $backend");
	ok(!$client->is_done, "$name: the node gets nothing while the standby is silent");
	thaw($standby);
	is(block_received(), $next + 10, "$name: the first reservation is a gap");
}

# The grant is complete, but the reply never comes.
my $impatient = address($allocator, connect_timeout => 2);
$_->sql("SET leaf.allocator = '$impatient'") for $client, $unleased;

$next = max_id();
($worker, $backend) = hold_up($client, $reserve);
freeze($backend);
thaw($standby);
cmp_ok(block_received(), '>=', $next + 10, 'at its deadline the node hangs up and asks again');
thaw($backend);
$allocator->wait_for("SELECT count(*) = 0 FROM pg_stat_activity WHERE pid = $backend");

($worker, $backend) = hold_up($unleased, "SELECT $SNOWFLAKE");
$admin->sql("SELECT pg_terminate_backend($backend)");
process("usename = 'node' AND pid <> $backend");
ok(!$unleased->is_done, 'a lease waits for the standby too');
thaw($standby);
is(worker_of(record($SNOWFLAKE, $unleased->output)), 2, 'asked for again, it is the same lease');
is($admin->sql('SELECT count(*) FROM leaf_worker'), 2, 'so a lost reply uses up no worker ID');

$admin->sql("SELECT leaf_create_tag('unbuffered')");
my $unbuffered = "leaf_next_id('unbuffered')";
$standby->stop;
$client->sql("SET leaf.allocator = '${\ address($allocator, connect_timeout => 1)}'");
times_out($client, "SELECT $unbuffered", qr/on the allocator, the synchronous standby has not confirmed.*synchronous_standby_names/s,
	'a standby that is down is named as the cause');
$standby->start;
ok(take($client, $unbuffered), 'the node recovers when it is back');

nothing_repeated();
done_testing();
