# pg_upgrade carries leaf to a newer PostgreSQL, on which no ID comes again
# although its clock is behind.

use strict;
use warnings FATAL => 'all';

use lib 'test/release';

use LeafTest;
use LeafTest::Shop;
use PostgreSQL::Test::Utils;
use Release;
use Test::More;

my %shop = (db => 'shop', user => 'keeper');

# The two clusters must agree on checksums, and initdb's default has changed.
my @checksums = (extra => ['--data-checksums']);
my $old = start_node('old', @checksums, running('released'));
my $new = LeafTest::Node->new('new');
$new->init(@checksums, clock => 1, conf => "leaf.max_clock_rollback = '1d'");

# The database "postgres" stays at the last release.
$old->sql(<<~'SQL');
	CREATE TABLE customers (id serial PRIMARY KEY);
	SELECT leaf_attach_all();
	INSERT INTO customers VALUES (499);
	SQL
switch_build($old, 'old');

$old->sql(<<~'SQL');
	CREATE ROLE keeper LOGIN;
	CREATE ROLE node LOGIN;
	CREATE DATABASE shop OWNER keeper;
	ALTER DATABASE shop SET leaf.worker_id = 9;
	SQL
$old->sql(<<~'SQL', %shop);
	CREATE EXTENSION leaf;
	SELECT leaf_grant_node('node');
	INSERT INTO leaf_worker VALUES (3, 'elsewhere', 'infinity');
	CREATE TABLE layouts AS SELECT make_snowflake_layout('2020-02-02 02:02:02+00', 42, 9, 12);
	SQL
open_shop($old, %shop);
place_orders($old, 1000, %shop);
my $highest = draw_unstored($old, 1000, %shop);
$old->sql("SELECT leaf_create_tag('invoice'); SELECT leaf_next_id('invoice') FROM generate_series(1, 27)", %shop);
$old->restart;

my $contents = <<~'SQL';
	SELECT * FROM leaf_alloc;
	SELECT * FROM leaf_worker;
	SELECT * FROM layouts;
	SELECT last_value FROM leaf_horizon;
	SELECT relation, column_name, generator, biz_tag FROM leaf_columns ORDER BY column_name;
	SELECT extconfig::regclass[], extcondition FROM pg_extension WHERE extname = 'leaf';
	SELECT tgname, tgenabled FROM pg_trigger WHERE tgrelid = 'leaf_alloc'::regclass ORDER BY 1;
	SELECT proname, has_function_privilege('node', oid, 'EXECUTE') FROM pg_proc WHERE proname ~ '^leaf_' ORDER BY 1;
	SQL
my $before = $old->sql($contents, %shop);
note 'upgrading from ', $old->sql('SHOW server_version');
$old->stop;

command_ok(
	[
		'pg_upgrade', '--no-sync',
		"--old-bindir=$ENV{LEAF_OLD_BINDIR}",
		'--old-datadir=' . $old->data_dir,
		'--new-datadir=' . $new->data_dir,
		'--old-port=' . $old->port,
		'--new-port=' . $new->port,
		'--socketdir=' . $new->host
	],
	'pg_upgrade succeeds');

$new->set_clock(-3600);
$new->start;
is($new->sql($contents, %shop), $before, 'tags, horizon, layouts, triggers and grants arrive');
is($new->sql("SELECT leaf_next_id('invoice')", %shop), 28, 'the upgrade leaves no gap');
goes_on_after($new, $highest, 'IDs go on above those that were rolled back', %shop);
is($new->sql('SELECT worker_id FROM snowflake_status', %shop), 9, 'the database keeps its worker ID');
is($new->sql("SELECT leaf_advance_tag('order', 1000000); SELECT leaf_next_id('order')", %shop),
	"\n1000000", "the owner's edits take effect");

command_like(
	[ 'pg_dump', '--username=keeper', $new->connstr('shop') ],
	qr/^COPY public\.leaf_alloc /m,
	'a later dump has the tags');
is($new->attempt('DROP TABLE orders, layouts; DROP EXTENSION leaf', db => 'shop')->{err},
	'', 'the extension can be dropped');

my $insert = 'INSERT INTO customers DEFAULT VALUES RETURNING id';
my $id = $new->sql($insert);
cmp_ok($id, '>', 499, "inserts go on under the last release's catalog");
update_leaf($new);
cmp_ok($new->sql($insert), '>', $id, 'which can be updated afterwards');

done_testing();
