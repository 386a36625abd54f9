# The worker's life: its one slot, its surroundings, and its exit.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

# Commits are slow, so that two clients can keep a worker from ever being idle.
my $node = start_node('main', conf => <<~'CONF');
	max_worker_processes = 1
	leaf.resident_workers = 0
	max_logical_replication_workers = 0
	fsync = on
	commit_delay = 50000
	commit_siblings = 0
	CONF

# The worker's library is found without the path; from 18, no extension's is.
if ($node->pg_version < 18)
{
	$node->append_conf('postgresql.conf', "dynamic_library_path = '/nowhere'");
	$node->reload;
}
my $admin = $node->session;

$admin->sql(<<~'SQL');
	INSERT INTO leaf_alloc (biz_tag, step, max_step)
	VALUES ('full', 100, 100), ('empty', 100, 100), ('held', 100, 100), ('busy', 1, 1);
	SELECT leaf_next_id('full');

	-- Waits if it runs in a parallel worker
	CREATE FUNCTION occupy_slot(leader integer) RETURNS void PARALLEL SAFE LANGUAGE plpgsql AS $$
	BEGIN
	    PERFORM pg_advisory_xact_lock_shared(1) WHERE pg_backend_pid() <> leader;
	END $$;
	SQL

# The idle worker leaves, and a parallel query takes the slot.
my $hog = $node->session;
my $force_parallel =
  $node->pg_version >= 16 ? 'debug_parallel_query' : 'force_parallel_mode';
$admin->sql('SELECT pg_advisory_lock(1)');
my $occupy = "SET $force_parallel = on; SELECT occupy_slot(" . $hog->pid . ')';
$hog->submit($occupy);
wait_until(
	'a parallel worker has the slot',
	sub {
		if ($hog->is_done)
		{
			$hog->output;
			$hog->submit($occupy);
		}
		$admin->sql(<<~'SQL');
			SELECT pid FROM pg_stat_activity
			WHERE backend_type = 'parallel worker' AND wait_event = 'advisory'
			SQL
	});

my $drawer = $node->session(options => '-c leaf.refill_timeout=50ms');
for my $call ("leaf_next_id('empty')", "leaf_reserve('empty', 1)")
{
	fails_with(
		$drawer->attempt("SELECT $call"),
		'53000',
		qr/no background worker slot is free.*Increase max_worker_processes/s,
		"with no free slot, $call times out and says why");
}
is($admin->sql(<<~'SQL'), '1|t|no background worker slot is free', 'leaf_segments tells of it');
	SELECT stalls, stall_time > '0', last_error FROM leaf_segments WHERE biz_tag = 'empty'
	SQL
is($drawer->sql("SELECT max(leaf_next_id('full')) FROM generate_series(2, 100)"),
	100,
	'buffered IDs need no slot');
is($drawer->sql("BEGIN; LOCK leaf_alloc; SELECT leaf_next_id('held'); COMMIT"),
	1, 'nor does a transaction that holds the lock');

$drawer->sql('SET leaf.refill_timeout = 0');
$drawer->submit("SELECT leaf_next_id('empty'), leaf_next_id('full')")
  ->wait_until_blocked('Extension');
$admin->sql('SELECT pg_advisory_unlock(1)');
$hog->output;
is($drawer->output, '1|101', 'a waiting draw gets the slot when it comes free');

# One database keeps its worker busy without a pause; another still gets a turn.
$admin->sql('CREATE DATABASE other');
$node->sql("CREATE EXTENSION leaf; SELECT leaf_create_tag('busy', 7000)",
	db => 'other');
$admin->sql('SELECT pg_advisory_lock(1)');
my @busy = map {
	$node->session(options => '-c leaf.refill_timeout=0')->submit(<<~'SQL')
		DO $$ BEGIN
		    WHILE NOT pg_try_advisory_xact_lock_shared(1) LOOP
		        PERFORM leaf_next_id('busy');
		    END LOOP;
		END $$
		SQL
} 1 .. 2;
$node->wait_for("SELECT refills > 10 FROM leaf_segments WHERE biz_tag = 'busy'");
is($node->sql(
		"SELECT leaf_next_id('busy')",
		db => 'other',
		options => '-c leaf.refill_timeout=0'),
	7000,
	'databases share a slot, but not their tags');

# Workers die in the middle of their work.
for (1 .. 5)
{
	wait_until(
		'a worker is terminated',
		sub {
			$admin->sql(<<~'SQL') =~ /t/;
				SELECT pg_terminate_backend(pid) FROM pg_stat_activity
				WHERE backend_type = 'leaf worker' AND datname = 'postgres' AND state IS NOT NULL
				SQL
		});
}
$admin->sql('SELECT pg_advisory_unlock(1)');
is($_->result->{err}, '', 'a busy client notices neither that nor dying workers')
  for @busy;

# The worker inherits the database's settings, and must not heed them.
$node->sql(<<~'SQL', db => 'other');
	CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
	CREATE TRIGGER refuse BEFORE UPDATE ON leaf_alloc FOR EACH ROW EXECUTE FUNCTION refuse();
	CREATE TRIGGER refuse_after AFTER UPDATE ON leaf_alloc EXECUTE FUNCTION refuse();
	SQL
$drawer = $node->session(db => 'other');
$admin->sql(<<~'SQL');
	ALTER DATABASE other SET default_transaction_read_only = on;
	ALTER DATABASE other SET default_transaction_isolation = serializable;
	ALTER DATABASE other SET search_path = nowhere;
	ALTER DATABASE other SET statement_timeout = 1;
	ALTER DATABASE other SET lock_timeout = 1;
	ALTER DATABASE other SET idle_session_timeout = 1;
	ALTER DATABASE other ALLOW_CONNECTIONS false;
	SQL
$node->wait_for("SELECT count(*) = 0 FROM pg_stat_activity WHERE datname = 'other' AND backend_type = 'leaf worker'");
is($drawer->sql("SELECT count(leaf_next_id('busy')) FROM generate_series(1, 5000)"),
	5000, "the database's settings and triggers do not stop refills");

undef $_ for $admin, $drawer, $hog, @busy;
$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
fails_with(
	$node->attempt(
		"SELECT leaf_next_id('full')", options => '-c leaf.refill_timeout=0'),
	'53000',
	qr/max_worker_processes is 0/,
	'with no slots at all, a draw does not wait');
$node->sql('CREATE TABLE unserved (id serial)');
fails_with($node->attempt("SELECT $_"), '53000', qr/no background worker/, "and $_ is refused")
  for "leaf_attach('unserved', 'id')", 'leaf_attach_all()';

$node->append_conf('postgresql.conf', <<~'CONF');
	max_worker_processes = 1
	shared_preload_libraries = '$libdir/leaf'
	CONF
$node->restart;
is($node->sql("SELECT leaf_next_id('held')"), 101, 'preloading works too');

done_testing();
