# A worker stays for its database, and is in nobody's way.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $node = start_node('main', extension => 0, conf => <<~'CONF');
	max_worker_processes = 2
	max_logical_replication_workers = 0
	CONF
my $admin = $node->session;
my $workers = "FROM pg_stat_activity WHERE backend_type = 'leaf worker'";

sub draw
{
	my ($db) = @_;
	return $node->sql("SELECT $ORDER", db => $db);
}

# Waits for so many workers, all older than one that is not resident ever gets
# without requests, and returns their databases.
sub residents
{
	my ($count) = @_;

	$node->wait_for("SELECT count(*) = $count AND coalesce(max(backend_start) < now() - '0.6s'::interval, true) $workers");
	return $admin->sql("SELECT string_agg(datname, ' ' ORDER BY datname) $workers");
}

add_database($node, $_)->sql("SELECT leaf_create_tag('order')") for qw(first second third);

draw('first');
is(residents(1), 'first', 'a worker stays with its buffers');
my $resident = $admin->sql("SELECT pid $workers");
$node->sql("SELECT leaf_create_tag('new'); SELECT leaf_next_id('new')", db => 'first');
is($admin->sql("SELECT pid $workers"), $resident, "and serves a new tag's first draw");

draw('second');
like(residents(1), qr/^(?:first|second)$/, 'by default only one stays');

configure($node, 'leaf.resident_workers' => 2);
$node->sql("SELECT leaf_advance_tag('order', 0); SELECT $ORDER", db => $_) for qw(first second);
is(residents(2), 'first second', 'leaf.resident_workers lets more stay');
is(draw('third'), 1, 'they yield a slot that another database needs');
is($node->sql("SELECT max_id, $ORDER FROM leaf_alloc WHERE biz_tag = 'order'", db => $_),
	'2001|1002', "$_ keeps its buffers")
  for qw(first second);

configure($node, 'leaf.resident_workers' => 0);
is(residents(0), '', 'at 0 they all leave');
configure($node, 'leaf.resident_workers' => 1);

# Parallel queries take every slot that is free.
my $client = $node->session(db => 'first');
$client->sql(<<~'SQL');
	SELECT leaf_advance_tag('order', 0);
	SELECT leaf_next_id('order'), pg_advisory_lock(1);

	-- Waits if it runs in a parallel worker
	CREATE FUNCTION occupy_slot(leader integer) RETURNS void PARALLEL SAFE LANGUAGE plpgsql AS $$
	BEGIN
	    PERFORM pg_advisory_xact_lock_shared(1) WHERE pg_backend_pid() <> leader;
	END $$;
	SQL
configure($node, 'leaf.idle_timeout' => 1);
$node->wait_for('SELECT count(*) = 0 FROM leaf_buffers()', db => 'first');
configure($node, 'leaf.idle_timeout' => 0);
is(residents(1), 'first', 'a worker stays when all its tags are idle');
my $force = $node->pg_version >= 16 ? 'debug_parallel_query' : 'force_parallel_mode';
my @hogs = map { $node->session(db => 'first', options => "-c $force=on") } 1 .. 2;
$hogs[0]->submit('SELECT occupy_slot(' . $hogs[0]->pid . ')');
$node->wait_for("SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'parallel worker' AND wait_event = 'advisory'");
$hogs[1]->sql('SELECT occupy_slot(' . $hogs[1]->pid . ')');
is($client->attempt("SELECT count($ORDER) FROM generate_series(1, 5000)")->{out},
	5000, 'parallel queries do not starve refills');
$client->quit;
$hogs[0]->output;
undef @hogs;

# PostgreSQL waits five seconds for a database's backends, and then gives up.
$admin->sql("SET allow_in_place_tablespaces = on; CREATE TABLESPACE spare LOCATION ''; SET statement_timeout = '3s'");
my $db = 'first';
for (
	[ 'CREATE DATABASE clone TEMPLATE first STRATEGY file_copy', 'first' ],
	[ 'ALTER DATABASE first RENAME TO renamed', 'renamed' ],
	['ALTER DATABASE renamed SET TABLESPACE spare'],
	['DROP DATABASE renamed'])
{
	my ($command, $then) = @$_;
	my $last = $node->sql("SELECT FROM leaf_advance_tag('order', 0); SELECT $ORDER", db => $db);

	is(residents(1), $db, "$db has a resident worker");
	is($admin->attempt($command)->{err}, '', "which makes way for $command");
	is(draw($db = $then), $last + 1, 'and leaves the buffers in place') if $then;
}

$node->sql("SELECT $ORDER", db => 'clone');
is(residents(1), 'clone', "another database's worker takes its place");
$node->sql('TRUNCATE leaf_alloc', db => 'clone');
$node->sql("SELECT FROM leaf_advance_tag('order', 0); SELECT $ORDER", db => 'second');
is(residents(1), 'second', 'one without buffers gives its place to one that has some');
$node->sql('DROP EXTENSION leaf', db => 'second');
is(residents(0), '', 'and none stays without the extension');

# A resident worker that has made way leaves no gap at the next shutdown.
$node->restart;

# One that is not resident never gets this old without requests.
sub wait_for_resident
{
	my ($db) = @_;
	return $node->wait_for("SELECT array_agg(datname) = '{$db}' AND max(backend_start) < now() - '0.6s'::interval $workers");
}

add_database($node, $_)->sql("SELECT leaf_create_tag('order')") for qw(shop other);

draw('shop');
wait_for_resident('shop');
$node->sql('CREATE DATABASE twin TEMPLATE shop');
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
my $hog = $node->session(options => "-c $force=on")->submit('SELECT occupy_slot()');
$node->wait_for("SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'parallel worker' AND wait_event = 'advisory'");

draw('other');
wait_for_resident('other');
$gate->quit;
$hog->output;
ok(eval { wait_for_resident('shop'); 1 }, 'a worker that has yielded its slot returns when one is free');
$node->restart;
is(draw('shop'), 3, 'and gives back');

is(draw('twin'), 2, "the template's copy has no gap either");

done_testing();
