# Whatever becomes of the transactions that draw them, the committed numbers of
# each counter are exactly 1 to n, here and on every kind of copy.

use strict;
use warnings FATAL => 'all';

use IPC::Run;
use LeafTest;
use LeafTest::Fleet qw(configure freeze thaw);
use PostgreSQL::Test::Utils;
use Test::More;

my $TABLE = 'CREATE TABLE invoices (tenant integer, number bigint, request text UNIQUE, PRIMARY KEY (tenant, number))';

# The standby checks each change of a page against the primary's image of it.
my $node = start_node('main', allows_streaming => 'logical', conf => <<~'CONF');
	max_prepared_transactions = 10
	wal_consistency_checking = heap
	CONF
$node->sql(<<~"SQL");
	$TABLE;
	CREATE TRIGGER number BEFORE INSERT ON invoices
	    FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(number, 'invoice', tenant);
	CREATE PUBLICATION books FOR TABLE invoices, leaf_counter;
	SQL
my $standby = $node->start_standby('standby');
my $subscriber = start_node('subscriber');
$subscriber->sql("$TABLE; CREATE SUBSCRIPTION books CONNECTION '@{[ $node->connstr ]} dbname=postgres' PUBLICATION books");
$subscriber->wait_for("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");

sub is_gapless
{
	my ($server, $name, %connection) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is($server->sql(<<~'SQL', %connection), 't', $name);
		SELECT bool_and(numbers IS NOT DISTINCT FROM
		                (SELECT array_agg(n) FROM generate_series(1, last_number) n))
		FROM (SELECT tenant::text AS scope, array_agg(number ORDER BY number) AS numbers
		      FROM invoices GROUP BY 1) stored
		FULL JOIN leaf_counter USING (scope)
		SQL
}

sub insert
{
	my ($tenant, $rows) = @_;
	return "INSERT INTO invoices SELECT $tenant FROM generate_series(1, $rows)";
}

sub upsert
{
	my ($tenant, $action) = @_;
	return "INSERT INTO invoices SELECT $tenant, NULL, $tenant || '-' || n FROM generate_series(:request, :request + 2) n "
	  . "ON CONFLICT (request) DO $action";
}

sub catch_up
{
	my $lsn = $node->lsn('flush');

	$node->wait_for_catchup($_, 'replay', $lsn) for qw(standby books);
	return;
}

# New tenants keep coming, so that clients also race for first numbers.
my $script = $node->basedir . '/load.sql';
append_to_file($script, <<~"SQL");
	\\set fate random(1, 4)
	\\set rows random(1, 3)
	\\set request random(1, 12)
	SELECT txid_current() / 40 AS tenant \\gset
	BEGIN;
	SAVEPOINT early;
	${\ upsert(':tenant', 'UPDATE SET request = excluded.request')};
	${\ insert(':tenant', ':rows')};
	\\if random(0, 1)
		ROLLBACK TO early;
	\\endif
	${\ insert(':tenant', ':rows')};
	SAVEPOINT late;
	${\ insert(':tenant', ':rows')};
	${\ upsert(':tenant', 'NOTHING')};
	\\if random(0, 1)
		ROLLBACK TO late;
	\\endif
	\\if :fate = 1
		COMMIT;
	\\elif :fate = 2
		ROLLBACK;
	\\else
		PREPARE TRANSACTION 'client :client_id';
		\\if :fate = 3
			COMMIT PREPARED 'client :client_id';
		\\else
			ROLLBACK PREPARED 'client :client_id';
		\\endif
	\\endif
	SQL
my @pgbench = (qw(pgbench --no-vacuum --client=6 --file), $script, $node->connstr('postgres'));

command_ok([ @pgbench, '--transactions=80' ], 'concurrent draws meet no error');
is_gapless($node, 'commits, rollbacks, savepoints, upserts and prepared transactions leave no gap');

# Crash under load, and with a prepared transaction that has drawn in bulk.
$node->sql("BEGIN; ${\ insert(-1, 50)}; PREPARE TRANSACTION 'bulk'");
my $before = $node->sql('SELECT count(*) FROM invoices');
my $load = IPC::Run::start([ @pgbench, '--time=600' ], '>&', \my $ignored);
$node->wait_for("SELECT count(*) > $before + 200 FROM invoices");
$node->crash_restart;
$load->finish;

my $waiter = $node->session->submit(insert(-1, 1) . ' RETURNING number');
$waiter->wait_until_blocked;
$node->sql(q{SELECT format('COMMIT PREPARED %L', gid) FROM pg_prepared_xacts \gexec});
is($waiter->output, 51, 'a prepared transaction keeps its counter over a crash');
is_gapless($node, 'a crash leaves no gap');

catch_up();
is_gapless($standby, 'a standby has the same counters');
fails_with($standby->attempt("SELECT leaf_next_number('invoice')"), '25006', qr/read-only/, 'but cannot draw');
is_gapless($subscriber, 'a subscriber has the same counters');

# Each update of one row in one transaction costs a subscriber more than the last.
$node->sql("SELECT pg_create_logical_replication_slot('changes', 'pgoutput'); " . insert(-1, 500));
is($node->sql(<<~'SQL'), 2, 'a bulk insert publishes two updates of its counter');
	SELECT count(*) FROM pg_logical_slot_get_binary_changes('changes', NULL, NULL,
	    'proto_version', '1', 'publication_names', 'books') WHERE get_byte(data, 0) = ascii('U')
	SQL

$node->sql('ALTER TABLE leaf_counter REPLICA IDENTITY FULL; ' . insert(-1, 5));
catch_up();
is_gapless($subscriber, 'it follows when it finds rows by all their columns');
$node->sql('ALTER TABLE leaf_counter REPLICA IDENTITY DEFAULT');

$node->sql('CREATE DATABASE restored');
run_log([ 'pg_dump', '--no-publications', $node->connstr('postgres') ],
	'|', [ qw(psql --no-psqlrc --quiet --set=ON_ERROR_STOP=1), $node->connstr('restored') ])
  or BAIL_OUT('could not restore the dump');
$node->sql(insert(-1, 2), db => 'restored');
is_gapless($node, 'a restored dump goes on counting', db => 'restored');

SKIP:
{
	skip 'pg_repack is not installed for this server', 1
	  unless $node->sql("SELECT 1 FROM pg_available_extensions WHERE name = 'pg_repack'");
	my ($old, $output) = ($node->session(db => 'restored'), '');

	# pg_repack has copied the table when it waits for older transactions.
	$old->sql('CREATE EXTENSION pg_repack; BEGIN; SELECT pg_current_xact_id()');
	my $repack = IPC::Run::start([ 'pg_repack', '--host', $node->host, '--port', $node->port, '--table=leaf_counter', 'restored' ],
		'&>', \$output);
	$repack->pump until $output =~ /Waiting for/;
	$node->sql(join(';', 'BEGIN', insert(-1, 5), insert(-2, 1), 'SAVEPOINT s', insert(-2, 1), 'COMMIT'), db => 'restored');
	$old->sql('COMMIT');
	$repack->finish or die "pg_repack failed: $output\n";
	is_gapless($node, 'pg_repack loses no number', db => 'restored');
}

SKIP:
{
	skip 'REPACK is new in 19', 1 if $node->pg_version < 19;
	my ($drawer, $repacker) = map { $node->session(db => 'restored') } 1, 2;

	# It has copied the table when it waits for the readers, and decodes the rest.
	$drawer->sql('BEGIN; LOCK leaf_counter IN ACCESS SHARE MODE');
	$repacker->submit('REPACK (CONCURRENTLY) leaf_counter');
	$node->wait_for("SELECT count(*) = 1 FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND NOT granted");
	$drawer->sql(join ';', insert(-1, 5), insert(-3, 5), 'SAVEPOINT s', insert(-3, 5), 'COMMIT');
	$repacker->output;
	is_gapless($node, 'REPACK CONCURRENTLY loses no number', db => 'restored');
}

# A subscriber's own counters are merged, even after a tool has had its triggers off.
$subscriber->sql(<<~'SQL');
	ALTER TABLE leaf_counter DISABLE TRIGGER ALL;
	ALTER TABLE leaf_counter ENABLE TRIGGER ALL;
	SELECT leaf_next_number('trial', n) FROM generate_series(1, 2) n, generate_series(1, 5);
	SQL
$node->sql("SELECT leaf_next_number('trial', n) FROM generate_series(1, 2) n, generate_series(1, 4 * n)");
catch_up();
is($subscriber->sql("SELECT last_number FROM leaf_counter WHERE biz_tag = 'trial' ORDER BY scope"),
	"5\n8", 'a subscriber keeps the greater number');

configure($node, synchronous_standby_names => 'standby');
$node->wait_for("SELECT count(*) = 1 FROM pg_stat_replication WHERE sync_state = 'sync'");
freeze($standby);
$waiter->submit("BEGIN; ${\ insert(-1, 1)}; SET LOCAL synchronous_commit = off; COMMIT");
$waiter->wait_until_blocked('SyncRep');
thaw($standby);
is($waiter->result->{err}, '', 'a commit waits for the synchronous standby, whatever it has set');

done_testing();
