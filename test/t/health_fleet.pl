# leaf_health on nodes, stripes and allocators.

use strict;
use warnings FATAL => 'all';

use IPC::Run;
use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator', clock => 1, allows_streaming => 'logical');
my $node = start_member('node', address($allocator), clock => 1, allows_streaming => 'logical');
my $client = $node->session;

sub health
{
	my ($server, $columns, %connection) = @_;

	$columns //= 'check_name, severity, subject';
	return $server->sql("SELECT $columns FROM leaf_health ORDER BY check_name, subject, problem", %connection);
}

sub becomes
{
	my ($server, $expected, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return ok(wait_until("leaf_health shows '$expected'", sub { health($server) eq $expected }), $name);
}

sub set_clocks
{
	my ($minutes) = @_;

	$_->set_clock($minutes * 60) for $allocator, $node;
	return;
}

# Standbys of an allocator
my $standby = $allocator->start_standby('standby');
$allocator->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100)");
$allocator->wait_for_catchup($standby, 'replay', $allocator->lsn('write'));
is(health($allocator), '', 'an asynchronous standby is fine for a database without nodes');
take($client, $_) for $ORDER, $SNOWFLAKE;
is(health($allocator), 'async_allocator|warning|postgres', 'but not once it has served one');
$allocator->sql('CREATE ROLE keeper LOGIN; ALTER DATABASE postgres OWNER TO keeper');
is(health($allocator, 'check_name', user => 'keeper'), 'async_allocator', 'its owner is told too');
is(health($standby), '', 'the standby has no complaint');

configure($allocator, synchronous_standby_names => 'standby');
becomes($allocator, '', 'a synchronous standby clears it');
configure($allocator, synchronous_standby_names => '');
$standby->stop;
becomes($allocator, '', 'so does having none');
$allocator->sql("SELECT pg_create_physical_replication_slot('away')");
is(health($allocator), 'async_allocator|warning|postgres', 'but not one that is away and has a slot');
$allocator->sql("SELECT pg_drop_replication_slot('away')");

my $archiver = IPC::Run::start(
	[ 'pg_receivewal', '--synchronous', '-d', $allocator->connstr, '-D', $allocator->archive_dir ]);
$allocator->wait_for('SELECT flush_lsn IS NOT NULL FROM pg_stat_replication');
is(health($allocator), '', 'a WAL archiver is no standby');
$archiver->kill_kill;

# Refills and leases
$client->attempt("SELECT leaf_next_id('typo')");
is(health($node), '', 'a node that draws is healthy, mistyped tags aside');
$allocator->stop;
take($client, $ORDER, 20);
becomes($node, 'refill_failing|warning|order', 'a failed refill shows before any draw fails');
like(health($node, 'problem, hint'), qr/connect\w* to the allocator.*they hold 79\b/, 'with the cause and the reserve');
take($client, $ORDER, 79);
is(health($node), 'refill_failing|critical|order', 'it is critical with no ID left');
$allocator->start;
take($client, $ORDER);
is(health($node), '', 'and cleared by a success');

$allocator->sql("SELECT leaf_create_tag(tag) FROM unnest('{quiet,behind,busy}'::text[]) tag");
$client->sql("INSERT INTO leaf_floor VALUES ('behind', 5)");
$client->attempt("SELECT leaf_next_id('behind')");
$allocator->stop;
times_out($client, "SELECT leaf_next_id('quiet')", qr/allocator/, 'a quiet tag meets an outage');
$allocator->start;
$client->sql("SELECT leaf_next_id('busy')");
is(health($node), 'refill_failing|critical|behind', "another tag's success clears an outage, but no tag's own failure");
$client->sql("SELECT leaf_forget_tag('behind')");

$allocator->stop;
set_clocks(15);
take($client, $SNOWFLAKE);
becomes($node, 'lease_failing|warning|worker ID', 'a failed renewal shows before any draw fails');
like(health($node, 'problem, hint'), qr/connect\w* to the allocator.*fail from \d{4}-/, 'with the cause and the end');
set_clocks(31);
is(health($node), 'lease_failing|critical|worker ID', 'it is critical once the lease has ended');
$allocator->start;
take($client, $SNOWFLAKE);
is(health($node), '', 'and cleared by a success');

freeze($allocator);
my $waiter = $node->session->submit("SELECT leaf_reserve('order', 1)");
$waiter->wait_until_blocked('Extension');
is(health($node), '', 'it answers while the allocator does not');
thaw($allocator);
$waiter->output;

# Columns
$allocator->sql("SELECT leaf_create_tag('ticket', 30000, step => 10)");
$client->sql("CREATE TABLE tickets (id smallint DEFAULT leaf_next_id('ticket')); INSERT INTO tickets DEFAULT VALUES");
is(health($node), 'nearly_full|critical|public.tickets.id', 'a node judges a column by its buffers');
$node->restart;
$client = $node->session;
is(health($node), 'nearly_full|critical|public.tickets.id', 'or by its floors');
$client->sql('DROP TABLE tickets');

my $tables = <<~'SQL';
	CREATE TABLE a (id serial) PARTITION BY HASH (id);
	CREATE TABLE a0 PARTITION OF a FOR VALUES WITH (MODULUS 1, REMAINDER 0);
	CREATE TABLE b (id bigint GENERATED ALWAYS AS IDENTITY);
	CREATE TEMPORARY TABLE scratch (id serial);
	CREATE TABLE member (id serial);
	ALTER EXTENSION plpgsql ADD TABLE member;
	SQL
my $stripe = add_database($allocator, 'stripe', 'leaf.allocator' => '', 'leaf.id_increment' => 2, 'leaf.id_offset' => 0);
$_->sql($tables) for $client, $stripe, $allocator;
is(health($client), "unattached_key|warning|public.a.id\nunattached_key|warning|public.b.id",
	'a node lists the columns that draw from sequences');
is(health($stripe), health($client), 'so does a stripe');
is(health($allocator), health($client), 'and an allocator');
configure($allocator, 'leaf.allocator' => address($allocator));
take($allocator, $ORDER);
is(health($allocator), health($client), 'even if it names itself');
is($node->sql('SET leaf.id_increment = 2; SELECT count(*) FROM leaf_health'), 2, 'settings that conflict do not stop the view');
$stripe->sql("SELECT leaf_attach('a', 'id')");
is(health($stripe, 'subject'), 'public.b.id', 'attaching clears it');
$_->sql('DROP TABLE a, b') for $client, $allocator;

# Publications
my $lacking = q{substring(problem FROM 'lacks (\w+)')};
$_->sql("CREATE TABLE orders (id bigint DEFAULT $ORDER); CREATE PUBLICATION shop FOR TABLE orders") for $node, $allocator;
is(health($node, $lacking), 'leaf_floor', "a node's publication needs the floors");
is(health($allocator, $lacking), "leaf_alloc\nleaf_worker", "an allocator's needs the tags and the leases");
$allocator->sql('ALTER PUBLICATION shop SET TABLE leaf_alloc');
is(health($allocator, $lacking), 'leaf_worker', 'even if it has no table of the application');

for my $tables ('TABLE leaf_alloc, leaf_worker', 'ALL TABLES')
{
	$allocator->sql("DROP PUBLICATION shop; CREATE PUBLICATION shop FOR $tables WITH (publish = 'insert')");
	is(health($allocator, $lacking), "leaf_alloc\nleaf_worker", "inserts alone do not carry them, FOR $tables");
}

done_testing();
