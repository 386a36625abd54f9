# An allocator that fails over to an asynchronous standby repeats neither the
# segments nor the leases that the standby never heard of.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $primary = start_allocator('primary', conf => 'leaf.worker_lease = 1h');
my $standby = $primary->start_standby('standby', clock => 1);
my $address = address([ $primary, $standby ]);
my $server = start_member('node', $address, clock => 1);
my $narrow = "snowflake_next_id('javascript')";

sub narrow_worker_of
{
	my ($client) = @_;
	return $client->sql("SELECT worker_id FROM snowflake_decode(${\ take($client, $narrow)}, 'javascript')");
}

$primary->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100)");
my $known = $server->session;
take($known, $_) for $ORDER, $SNOWFLAKE;
$primary->wait_for_catchup($standby, 'replay', $primary->lsn('write'));
$standby->stop;

my $lost = add_database($server, 'lost');
take($lost, $ORDER, 1000);
is(worker_of(take($lost, $SNOWFLAKE)), 2, 'a lease is granted that the standby does not get');

$primary->stop('immediate');
$standby->start;
$standby->promote;

my ($wide_node, $narrow_node, $late) = map { add_database($server, $_) } qw(wide narrow late);
is(take($wide_node, $ORDER), 101 + 1600, 'the first node to ask gets IDs above the lost ones');
take($_, $ORDER, 1000) for $known, $lost;

is(worker_of(take($wide_node, $SNOWFLAKE)), 1023, 'new leases come from the top');
is(narrow_worker_of($narrow_node), 15, 'of the IDs that fit the layout');

$_->set_clock(20 * 60) for $standby, $server;
my $end = $known->sql('SELECT leased_until FROM snowflake_status');
take($_, $SNOWFLAKE) for $known, $lost;
$server->wait_for("SELECT leased_until > '$end'::timestamptz + '10min' FROM snowflake_status", db => $_)
  for qw(postgres lost);
is(worker_of(take($known, $SNOWFLAKE)), 1, 'a lease that survived is renewed as it was');
is($lost->sql('SELECT worker_id, leased_until FROM snowflake_status'),
	$standby->sql("SELECT worker_id, leased_until FROM leaf_worker WHERE node LIKE '%/lost'"),
	'the holder of a lost one gets a lease that the allocator knows');

# A second failover loses the leases from the top.
my $third = $standby->start_standby('third', clock => 1);
$third->set_clock(20 * 60);
$third->promote;
my $next = add_database($server, 'next', 'leaf.allocator' => address($third));
my $middle = worker_of(take($next, $SNOWFLAKE));
ok($middle > 400 && $middle < 600, "on the next timeline they come from the middle: $middle");
$third->stop;

$standby->restart;
cmp_ok(worker_of(take($late, $SNOWFLAKE)), '>', 1000, 'a restart of the allocator does not end the precaution');

$server->restart;
$_->set_clock(65 * 60) for $standby, $server;
cmp_ok(worker_of(take($server, $SNOWFLAKE)), '<=', 2, 'one leaf.worker_lease later, the lowest ID is leased again');

nothing_repeated();
$_->stop for $server, $standby;

# After a fork, an ended lease is not resumed: the lost history may have passed its ID on.
$primary = start_allocator('brief', clock => 1, conf => 'leaf.worker_lease = 10min');
$standby = $primary->start_standby('successor', clock => 1, conf => 'leaf.worker_lease = 1h');
$server = start_member('idle', address([ $primary, $standby ]), clock => 1);

is(worker_of(take($server, $SNOWFLAKE)), 1, 'a node leases an ID, and falls idle');
$primary->wait_for_catchup($standby, 'replay', $primary->lsn('write'));
$standby->stop;

$_->set_clock(11 * 60) for $primary, $standby, $server;
my $heir = add_database($server, 'heir');
is(worker_of(take($heir, $SNOWFLAKE)), 1, 'another gets that ID, of which the standby does not hear');

$primary->stop('immediate');
$standby->start;
$standby->promote;
is(worker_of(take($server, $SNOWFLAKE)), 1023, 'the first node wakes after the failover, and gets another');
is(worker_of(take($heir, $SNOWFLAKE)), 1, 'while the second goes on');

done_testing();
