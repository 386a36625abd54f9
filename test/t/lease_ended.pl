# After a fork, an ended lease is not resumed: the lost history may have passed its ID on.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $primary = start_allocator('primary', clock => 1, conf => 'leaf.worker_lease = 10min');
my $standby = $primary->start_standby('standby', clock => 1, conf => 'leaf.worker_lease = 1h');
my $server = start_member('node', address([ $primary, $standby ]), clock => 1);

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
