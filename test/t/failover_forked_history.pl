# After a point-in-time recovery, or a failover to an asynchronous standby, no
# stored ID comes again.  leaf.failover_skip and another worker ID extend that to
# the IDs of the history that was lost.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Docs;
use LeafTest::Shop;
use Test::More;

my $primary = start_node('primary', has_archiving => 1, conf => 'leaf.worker_id = 1');
open_shop($primary);
place_orders($primary, 50);

my $standby = $primary->start_standby('standby', clock => 1);
my $stored = place_orders($primary, 200);
$primary->sql("SELECT pg_create_restore_point('fork')");
$primary->wait_for_catchup($standby, 'replay', $primary->lsn('write'));
$standby->stop;

my $lost = place_orders($primary, 5000);
my $segment = $primary->sql('SELECT pg_walfile_name(pg_switch_wal())');
$primary->wait_for("SELECT last_archived_wal >= '$segment' FROM pg_stat_archiver");
$primary->stop('immediate');

sub recovered
{
	my ($name) = @_;
	my $node = LeafTest::Node->new($name);

	$node->init_from_backup($primary, 'standby', has_restoring => 1, standby => 0);
	$node->append_conf('postgresql.conf', "recovery_target_name = 'fork'\nrecovery_target_action = promote");
	return $node;
}

sub start_fork
{
	my ($node, $conf) = @_;
	my $name = $node->name;

	# The clock is behind even the stored IDs.
	$node->append_conf('postgresql.conf', "archive_mode = off\nleaf.max_clock_rollback = '1d'\n$conf");
	$node->set_clock(-3600);
	$node->start;
	$node->promote if $node == $standby;
	$node->wait_for('SELECT NOT pg_is_in_recovery()');

	is($node->sql('SELECT count(*) FROM orders'), 250, "$name: the last orders are lost");
	goes_on_after($node, $stored, "$name: IDs go on above the stored ones");
	return $node;
}

my $unprepared = start_fork(recovered('unprepared'), 'leaf.failover_skip = 0');
cmp_ok($unprepared->sql("SELECT leaf_next_id('order')"), '<', $lost->[0], 'without the skip, lost IDs come again');
$unprepared->stop;

my ($settings) = doc_examples('replication', 'Point-in-time recovery');
for my $node (recovered('recovered'), $standby)
{
	my $name = start_fork($node, $settings)->name;

	cmp_ok($node->sql('SELECT max(id) FROM orders'), '>', $lost->[0], "$name: and above the lost ones, from the first");
	is($node->sql(<<~"SQL"), '1|3', "$name: snowflakes differ from lost ones in their worker ID");
		SELECT lost.worker_id, new.worker_id
		FROM snowflake_decode($lost->[1]) lost, snowflake_decode(snowflake_next_id()) new
		SQL
	$node->stop;
}

done_testing();
