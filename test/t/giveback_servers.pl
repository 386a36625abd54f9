# Giving back where other databases take part: standbys and subscribers, and
# stripes, nodes and allocators, which give nothing back.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use PostgreSQL::Test::Utils;
use Test::More;

my $server = start_allocator('main', allows_streaming => 'logical', conf => <<~'CONF');
	leaf.resident_workers = 8
	max_worker_processes = 16
	CONF

sub draw
{
	my ($where, $db, $count, $tag) = (@_, 'order');
	return $where->sql("SELECT max(leaf_next_id('$tag')) FROM generate_series(1, $count)", db => $db);
}

# "postgres" has a node from the start, "late" gets its first after drawing, and
# "copy" is restored from a dump of the former.
my $create = "SELECT leaf_create_tag('order')";
$server->sql("$create, leaf_create_tag('own')");
add_database($server, 'branch', 'leaf.allocator' => address($server));
add_database($server, 'stripe', 'leaf.id_increment' => 10, 'leaf.id_offset' => 1)->sql($create);
add_database($server, $_)->sql("$create, leaf_grant_node('node')") for qw(alone late);
add_database($server, 'newcomer', 'leaf.allocator' => address($server, dbname => 'late'));

draw($server, $_, 27) for qw(branch stripe alone late);
is(draw($server, 'newcomer', 1), 1001, "a first node's segment lies above the allocator's own");

my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
$server->sql('CREATE DATABASE copy');
system_or_bail('pg_dump', "--file=$dump", $server->connstr('postgres'));
system_or_bail(qw(psql --no-psqlrc --quiet), "--file=$dump", $server->connstr('copy'));

$server->restart;
is(draw($server, 'alone', 1), 28, 'a database that has served no node gives back');
is(draw($server, 'stripe', 1), 10_001, 'a stripe does not');
is(draw($server, 'branch', 1), 1001, 'nor does a node');
is(draw($server, 'late', 1), 2001, 'nor an allocator whose first node came late');

draw($server, $_, 27, 'own') for qw(postgres copy);
$server->restart;
is(draw($server, 'postgres', 1, 'own'), 1001, 'an allocator remembers that it is one');
is(draw($server, 'copy', 1, 'own'), 1001, 'and so does its dump');

# A database that may have served nodes gives no IDs back.
my $served = add_database($server, 'served');
my $serve = "SELECT leaf_serve_range('order', true, 10, 0, 0, 60000)";

system_or_bail('pg_dump', '--data-only', "--file=$dump", $server->connstr('served'));
$served->sql("$create; $serve");
$served->sql("\\i $dump");

add_database($server, 'lone')->sql("SELECT leaf_create_tag('order', 11)");

$server->sql("SELECT $ORDER", db => $_) for qw(served lone);
$server->restart;

my $only_max_id = 'SELECT max_id FROM leaf_alloc';
is($server->sql($only_max_id, db => 'lone'), 12, 'a database by itself gives back');
is($server->sql($only_max_id, db => 'served'), 1011, 'an allocator does not, even if a dump from before its first node is loaded');

# Logical replication
my %alone = (db => 'alone');
my $subscriber = start_node('subscriber');
my $source = $server->connstr('alone');
my $max_id = "SELECT max_id FROM leaf_alloc WHERE biz_tag = 'sent'";

sub catch_up
{
	$server->wait_for_catchup('tags', 'replay', $server->lsn('write'));
	return;
}

$server->sql(<<~'SQL', %alone);
	SELECT leaf_create_tag(tag) FROM unnest('{sent, level, below}'::text[]) tag;
	CREATE PUBLICATION tags FOR TABLE leaf_alloc;
	SQL
$subscriber->sql("CREATE SUBSCRIPTION tags CONNECTION \$\$$source\$\$ PUBLICATION tags");
$subscriber->wait_for("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");

draw($server, 'alone', 27, 'sent');
$server->restart;
is($server->sql($max_id, %alone), 28, 'a publisher gives back');
catch_up();
is($subscriber->sql($max_id), 1001, 'its subscriber stays above');
draw($server, 'alone', 1, 'sent');
catch_up();
is($subscriber->sql($max_id), 1028, 'and follows the next reservation');

# These reservations leave the subscriber's max_id as it is.
draw($subscriber, 'postgres', 27, $_) for qw(level below);
$server->sql("SELECT leaf_reserve('level', 1000), leaf_reserve('below', 500)", %alone);
catch_up();
$subscriber->restart;
is(draw($subscriber, 'postgres', 1, $_), 1001, "a subscriber gives back nothing that its publisher has reserved ($_)")
  for qw(level below);
$subscriber->sql('DROP SUBSCRIPTION tags');

# A switchover, to a standby that is synchronous and to one that is not
my $primary = $subscriber;
for my $synchronous ('', '*')
{
	my $standby = $primary->start_standby('standby' . length $synchronous, conf => 'leaf.failover_skip = 0');

	configure($primary, synchronous_standby_names => $synchronous);
	$primary->wait_for("SELECT state = 'streaming' FROM pg_stat_replication");
	my $last = draw($primary, 'postgres', 150);
	$primary->wait_for("SELECT next_segment IS NOT NULL FROM leaf_segments WHERE biz_tag = 'order'");
	$primary->stop;
	$standby->promote;
	is(draw($standby, 'postgres', 1), $last + 1, "a switchover leaves no gap (standby names '$synchronous')");
	$primary = $standby;
}

# Nothing goes back if the database is shared by the settings of the connection
# that drew, or by those of the worker, which can differ; or by a lease alone.
my $node = start_node('changing');

# The max_id of a new tag after a draw, a change of settings and a restart
sub max_id_after
{
	my ($tag, $options, %settings) = @_;

	$node->sql("SELECT leaf_create_tag('$tag'); SELECT leaf_next_id('$tag')", options => $options);
	configure($node, %settings) if %settings;
	$node->restart;
	return $node->sql("SELECT max_id FROM leaf_alloc WHERE biz_tag = '$tag'");
}

is(max_id_after('alone', ''), 2, 'a database by itself gives back');
cmp_ok(max_id_after('connection', '-c leaf.id_increment=10 -c leaf.id_offset=1'),
	'>', 9991, 'what a connection drew as a stripe stays reserved');
is(max_id_after('stripe', '', 'leaf.id_increment' => 10, 'leaf.id_offset' => 1),
	1001, 'so does what was drawn before the database became one');

configure($node, 'leaf.id_increment' => 1, 'leaf.id_offset' => 0);
is(max_id_after('node', '', 'leaf.allocator' => address($node, dbname => 'template1')),
	1001, 'or a node');

configure($node, 'leaf.allocator' => '');
$node->sql("CREATE ROLE node LOGIN; SELECT leaf_grant_node('node')");
add_database($node, 'branch', 'leaf.allocator' => address($node))->sql("SELECT $SNOWFLAKE");
is(max_id_after('allocator', ''), 1001, 'a lease is enough to make it an allocator');

done_testing();
