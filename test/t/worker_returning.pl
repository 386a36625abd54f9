# A resident worker that has made way leaves no gap at the next shutdown.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $node = start_node('main', extension => 0, conf => <<~'CONF');
	max_worker_processes = 2
	max_logical_replication_workers = 0
	CONF
my $workers = "FROM pg_stat_activity WHERE backend_type = 'leaf worker'";

sub draw
{
	my ($db) = @_;
	return $node->sql("SELECT $ORDER", db => $db);
}

# One that is not resident never gets this old without requests.
sub wait_for_resident
{
	my ($db) = @_;
	return $node->wait_for("SELECT array_agg(datname) = '{$db}' AND max(backend_start) < now() - '0.6s'::interval $workers");
}

add_database($node, $_)->sql("SELECT leaf_create_tag('order')") for qw(shop other);

draw('shop');
wait_for_resident('shop');
$node->sql('CREATE DATABASE clone TEMPLATE shop');
$node->restart;
is(draw('shop'), 2, 'a template goes on without a gap');

# A parallel query takes the other slot, and keeps it until it is let go.
wait_for_resident('shop');
my $gate = $node->session;
$gate->sql(<<~'SQL');
	SELECT pg_advisory_lock(1);
	CREATE FUNCTION occupy_slot() RETURNS void PARALLEL SAFE LANGUAGE plpgsql AS
	    'BEGIN PERFORM pg_advisory_xact_lock_shared(1); END';
	SQL
my $force = $node->pg_version >= 16 ? 'debug_parallel_query' : 'force_parallel_mode';
my $hog = $node->session(options => "-c $force=on")->submit('SELECT occupy_slot()');
$node->wait_for("SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'parallel worker' AND wait_event = 'advisory'");

draw('other');
wait_for_resident('other');
$gate->quit;
$hog->output;
ok(eval { wait_for_resident('shop'); 1 }, 'a worker that has yielded its slot returns when one is free');
$node->restart;
is(draw('shop'), 3, 'and gives back');

is(draw('clone'), 2, "the template's copy has no gap either");

done_testing();
