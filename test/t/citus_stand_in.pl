# leaf's side of Citus, against stand-ins for its catalogs.  Citus itself is for
# "make test-citus".

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $coordinator = start_node('coordinator');
my $worker = start_node('worker', conf => "citus.node_conninfo = 'application_name=from_citus'");
my ($host, $port) = ($coordinator->host, $coordinator->port);

# Citus invalidates a catalog when it changes a row, as ALTER TABLE does here.
sub edit_catalog
{
	my ($node, $catalog, $sql) = @_;

	$node->sql("SET allow_system_table_mods = on; $sql; ALTER TABLE $catalog SET (fillfactor = 100)");
	return;
}

sub install_stand_ins
{
	my ($node, $group) = @_;

	$node->sql(<<~"SQL");
		SET allow_system_table_mods = on;
		INSERT INTO pg_extension VALUES (9999, 'citus', 10, 11, false, 'stand-in');
		CREATE TABLE pg_catalog.pg_dist_local_group AS SELECT $group AS groupid;
		CREATE TABLE pg_catalog.pg_dist_node (nodeid integer, groupid integer, nodename text, nodeport integer, noderole text);
		CREATE TABLE pg_catalog.pg_dist_authinfo (nodeid integer, rolename name, authinfo text);
		CREATE TABLE pg_catalog.pg_dist_partition (logicalrelid regclass);
		CREATE TABLE pg_catalog.pg_dist_shard (logicalrelid regclass, shardid bigint);
		CREATE TABLE sent_to_workers (command text);
		CREATE FUNCTION pg_catalog.run_command_on_workers(command text, OUT success boolean, OUT result text) LANGUAGE sql
			AS 'INSERT INTO public.sent_to_workers VALUES (command) RETURNING true, command';
		CREATE ROLE shop LOGIN;
		CREATE ROLE keeper LOGIN;
		SQL
	return;
}

my $client = $worker->session;
$client->sql("SELECT leaf_create_tag('order'); SELECT $ORDER, $SNOWFLAKE");
install_stand_ins($coordinator, 0);
install_stand_ins($worker, 1);
$coordinator->sql(<<~'SQL');
	SELECT leaf_create_tag('order', 5000), leaf_create_tag('ticket');
	CREATE TABLE orders (id bigserial);
	CREATE TABLE orders_102008 (id bigint DEFAULT leaf_next_id('order'));
	CREATE TABLE orders_2030 (LIKE orders_102008 INCLUDING DEFAULTS);
	INSERT INTO pg_dist_shard VALUES ('orders', 102008);
	SQL
edit_catalog($_, 'pg_dist_node', "INSERT INTO pg_dist_node VALUES (1, 1, 'worker', 5432, 'primary')") for $coordinator, $worker;

fails_with($client->attempt("SELECT $_"), '55000', qr/citus_set_coordinator_host/, "without its coordinator a worker refuses $_")
  for $ORDER, $SNOWFLAKE;
is($_->sql('SELECT check_name, severity FROM leaf_health'), 'no_allocator|critical', 'leaf_health tells on the ' . $_->name)
  for $coordinator, $worker;
fails_with($coordinator->attempt('SELECT leaf_rewind()'), '55000', qr/shares/, 'a coordinator is shared before it has served');
is($coordinator->sql('SELECT relation FROM leaf_columns'), 'orders_2030', 'views omit shards, and no other table');

edit_catalog($_, 'pg_dist_node',
	"INSERT INTO pg_dist_node VALUES (2, 0, '$host', 1, 'secondary'), (3, 0, '$host', $port, 'primary')")
  for $coordinator, $worker;
is(take($client, $ORDER), 5000, "an open connection draws from the coordinator's tag");
is($coordinator->sql("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'from_citus'"),
	1, 'with the options of citus.node_conninfo');
$client->sql('SET leaf.worker_id = 0');
for my $expression ($ORDER, $SNOWFLAKE, "leaf_next_scoped_id('ticket', 1)")
{
	take($_, $expression, 3000) for $coordinator, $client;
}
isnt(worker_of(take($client, $SNOWFLAKE)), 0, 'a worker leases its ID, whatever is set');
is($_->sql('SELECT * FROM leaf_health'), '', 'the ' . $_->name . ' is healthy') for $coordinator, $worker;

fails_with($worker->attempt("SELECT leaf_next_number('invoice')"), '0A000', qr/Citus worker/, 'a worker does not count');
fails_with($worker->attempt("SELECT $_"), '55000', qr/on the coordinator/, "nor run $_")
  for 'leaf_sync()', "leaf_grant_tag('order', 'shop')";
$worker->sql("CREATE ROLE striped LOGIN; ALTER ROLE striped SET leaf.id_increment = 2; ALTER ROLE striped SET leaf.id_offset = 0");
fails_with($worker->attempt("SELECT $ORDER", user => 'striped'), '55000', qr/leaf.id_offset/, 'nor use a stripe that Citus may have copied');

$coordinator->sql("SELECT leaf_advance_tag('order', 1000000)");
$worker->sql($coordinator->sql('TABLE sent_to_workers'));
is(take($client, $ORDER), 1000000, "what the coordinator sends on an advance empties a worker's buffers");

# Grants
my $shop = $worker->session(user => 'shop');
my $closed = "SELECT leaf_next_id('closed')";

fails_with($shop->attempt($closed), '42704', qr/does not exist/, 'a tag is missing');
$coordinator->sql(<<~'SQL');
	SELECT leaf_create_tag('closed'), leaf_revoke_tag('closed', 'public');
	GRANT INSERT, UPDATE, DELETE ON leaf_alloc TO keeper;
	SQL
fails_with($shop->attempt($closed), '42501', qr/permission denied/, 'and then closed, before its first range');
is($worker->sql($closed, user => 'keeper'), 1, "the coordinator's administrator draws");
fails_with($shop->attempt("SELECT leaf_next_id('ticket:1')"), '42501', qr/permission denied/, 'a scope is closed');

$coordinator->sql("SELECT leaf_grant_tag('closed', 'shop'), leaf_grant_tag('ticket', 'shop')");
is($shop->sql($closed), 2, 'a grant counts at once');
like($shop->sql("SELECT leaf_next_id('ticket:1')"), qr/^\d+$/, "also that of a scope's parent");

$coordinator->sql("SELECT leaf_revoke_tag('closed', 'shop')");
$worker->sql("SELECT leaf_reserve('closed', 1)");
$worker->wait_for("SELECT count(*) = 0 FROM leaf_grant WHERE biz_tag = 'closed' AND grantee = 'shop'");
fails_with($shop->attempt($closed), '42501', qr/permission denied/, 'a revocation comes with the next range');

# Passwords
$coordinator->sql("ALTER ROLE CURRENT_USER PASSWORD 'secret'");
$coordinator->stop;
is($worker->sql($closed, user => 'keeper'), 3, 'buffers and grants outlast the coordinator');
unlink $coordinator->data_dir . '/pg_hba.conf';
$coordinator->append_conf('pg_hba.conf', 'local all all scram-sha-256');
$coordinator->start;
$worker->sql(<<~'SQL');
	INSERT INTO pg_dist_authinfo VALUES
		(3, 'shop', 'password=wrong'), (1, current_user, 'password=wrong'), (0, current_user, 'password=wrong');
	SQL
times_out($worker, "SELECT leaf_reserve('order', 1)", qr/password authentication failed/, 'a row for any node is used');
$worker->sql("INSERT INTO pg_dist_authinfo VALUES (3, current_user, 'password=secret')");
ok(take_block($worker, 1), 'unless there is one for the coordinator');

edit_catalog($worker, 'pg_dist_local_group', 'UPDATE pg_dist_local_group SET groupid = 0; DELETE FROM pg_dist_node');
fails_with($client->attempt("SELECT $ORDER"), '55000', qr/marked as a node/, 'a worker that loses its metadata does not go on by itself');

fails_with($worker->attempt("SET application_name = 'citus_internal gpid=1'; SELECT leaf_reserve('order', 1)"),
	'55000', qr/start_metadata_sync/, "to Citus's own connections it is still a worker");

nothing_repeated();
done_testing();
