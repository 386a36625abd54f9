# Between the restart and the update.  On the last release's catalog, inserts go
# on and nothing new is refused; on the first release's, nothing is drawn.

use strict;
use warnings FATAL => 'all';

use lib 'test/release';

use LeafTest;
use LeafTest::Fleet;
use Release;
use Test::More;

my $first = start_node('first', running('first'));
$first->sql("SELECT leaf_create_tag('order', 500); CREATE TABLE orders (id bigint DEFAULT $ORDER)");
switch_build($first, 'new');

my $client = $first->session;
needs_update($client->attempt($_), "on the first release's catalog: $_")
  for "SELECT $ORDER", "SELECT $SNOWFLAKE", "SELECT snowflake_next_id('javascript')", "SELECT leaf_reserve('order', 5)",
  'INSERT INTO orders DEFAULT VALUES', "SELECT leaf_serve_range('order', false, 10, 0, 0, 1000)",
  "SELECT leaf_serve_lease('node', 1, 1023, -1, 0, 1000, 1000)";
update_leaf($first);
is($client->sql("SELECT $ORDER"), 500, 'the same connection draws after the update');
$first->stop;

my $server = start_node('main', running('released'), allows_streaming => 'logical');
my $tables = <<~'SQL';
	CREATE TABLE orders (id serial PRIMARY KEY, event bigint DEFAULT snowflake_next_id(), uuid uuid DEFAULT leaf_uuidv7());
	SELECT leaf_attach_all();
	SQL
my $insert = 'INSERT INTO orders DEFAULT VALUES RETURNING id';

$server->sql(<<~"SQL");
	$tables
	CREATE TABLE unindexed (id bigint DEFAULT leaf_next_key('public.unindexed.id'), filler text);
	SELECT leaf_create_tag('public.unindexed.id'), leaf_follow('unindexed', 'id');
	INSERT INTO unindexed SELECT generate_series(1, 50000), repeat('x', 100);
	SELECT leaf_drop_tag('public.unindexed.id'), leaf_create_tag('order');
	CREATE TABLE plain (id serial);
	CREATE TABLE attached (id serial);
	SELECT leaf_attach('attached', 'id');
	CREATE ROLE node LOGIN;
	SELECT leaf_grant_node('node');
	CREATE PUBLICATION shop FOR TABLE orders;
	SELECT pg_create_logical_replication_slot('shop', 'pgoutput');
	SQL
add_database($server, 'subscriber')->sql(<<~"SQL");
	$tables
	CREATE SUBSCRIPTION shop CONNECTION '@{[ $server->connstr ]} dbname=postgres' PUBLICATION shop
	WITH (create_slot = false, copy_data = false);
	SQL
add_database($server, 'lone')->sql($tables);
add_database($server, 'former_node', 'leaf.allocator' => address($server));
switch_build($server, 'new');

is($server->attempt("SELECT fmgr_c_validator(oid) FROM pg_proc WHERE probin ~ 'leaf'")->{err},
	'', "the library has every function of the last release's catalog, as pg_upgrade demands");

is($server->sql("INSERT INTO unindexed DEFAULT VALUES RETURNING id > 50000"), 't', 'a missing tag appears above its rows');
is($server->attempt("COPY orders (event) FROM PROGRAM 'seq 2'")->{err}, '', 'COPY draws');
is($server->sql("INSERT INTO orders VALUES (2100000000); $insert", db => 'lone'), 2100000001, 'a stray ID is not refused');
is($server->attempt($insert, db => 'subscriber')->{err}, '', "nor are a subscriber's draws");

take($server->session(db => 'former_node'), $ORDER, 10);
$server->sql('ALTER DATABASE former_node RESET leaf.allocator');
is($server->attempt("SELECT leaf_create_tag('own'), leaf_next_id('own'), $SNOWFLAKE", db => 'former_node')->{err},
	'', 'nor those of a node that has lost its allocator');

for my $sql (
	(map { "SELECT * FROM $_" } qw(leaf_segments leaf_columns leaf_health snowflake_status)),
	map { "SELECT * FROM $_" } "leaf_advance_tag('order', 5000)", "leaf_restart_tag('order', 9000)",
	"leaf_grant_tag('order', 'node')", "leaf_revoke_tag('order', 'node')",
	"leaf_grant_admin('node')", "leaf_revoke_admin('node')",
	"leaf_follow('attached', 'id')", 'leaf_sync()',
	"leaf_attach('plain', 'id')", 'leaf_attach_all()',
	"leaf_detach('attached', 'id')", 'leaf_detach_all()',
	'snowflake_reset_clock()')
{
	my $result = $server->attempt("BEGIN; $sql; ROLLBACK");

	$result->{sqlstate} ? needs_update($result, "$sql asks for the update") : pass("$sql works");
}

my $standby = $server->start_standby('standby');
my $highest = $server->sql($insert);
$server->wait_for_catchup($standby, 'replay', $server->lsn('flush'));
$server->stop;
$standby->promote;
cmp_ok($standby->sql($insert), '>', $highest, 'inserts go on after a failover');

done_testing();
