# A database owner who is no superuser adopts leaf, moves the database by dump
# and restore, and leaves leaf again.  The extension is in a schema that is not
# on the search path, and that holds look-alikes of its functions.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', extension => 0);
$node->sql(<<~'SQL');
	CREATE ROLE keeper LOGIN;
	CREATE ROLE writer LOGIN;
	CREATE DATABASE shop OWNER keeper;
	CREATE DATABASE restored OWNER keeper;
	CREATE DATABASE schema_only OWNER keeper;
	SQL

sub as_keeper
{
	my ($db, $sql) = @_;
	return $node->sql($sql, db => $db, user => 'keeper');
}

# Returns the IDs of a new order and a new event; the writer cannot read them.
sub insert_as_writer
{
	my ($db) = @_;

	$node->sql(<<~'SQL', db => $db, user => 'writer');
		INSERT INTO orders (note) VALUES ('new');
		INSERT INTO events (kind) VALUES (1);
		INSERT INTO posts DEFAULT VALUES;
		SQL
	return split /\|/,
	  as_keeper($db, 'SELECT max(o.id), max(e.id) FROM orders o, events e');
}

sub copy_shop
{
	my ($db, @options) = @_;
	my $file = $node->basedir . "/$db.dump";

	command_ok(
		[
			qw(pg_dump --username=keeper --format=custom), @options,
			"--file=$file", $node->connstr('shop')
		],
		"$db: the owner dumps");
	command_ok(
		[
			qw(pg_restore --username=keeper --exit-on-error),
			'--dbname=' . $node->connstr($db), $file
		],
		"$db: the owner restores");
	return;
}

as_keeper('shop', <<~'SQL');
	CREATE SCHEMA "Id.s (leaf)";
	CREATE EXTENSION leaf SCHEMA "Id.s (leaf)";

	CREATE TABLE orders (id serial PRIMARY KEY, note text);
	CREATE TABLE events (id bigint GENERATED ALWAYS AS IDENTITY, kind integer) PARTITION BY LIST (kind);
	CREATE TABLE events_rest PARTITION OF events DEFAULT;
	CREATE TABLE posts (id bigserial PRIMARY KEY, token text);
	INSERT INTO orders (note) SELECT 'old' FROM generate_series(1, 10);
	INSERT INTO events (kind) SELECT 1 FROM generate_series(1, 20);
	GRANT INSERT (note) ON orders TO writer;
	GRANT INSERT ON events, posts TO writer;
	SQL

# A call whose argument is not of exactly the declared type would find one of
# these: each takes text or the preferred number type in its place.
as_keeper('shop', <<~'SQL');
	SELECT DISTINCT format('CREATE FUNCTION %s.%I(%s) RETURNS integer RETURN 1 / (random() * 0)::integer',
	                       pronamespace::regnamespace, proname, signature)
	FROM pg_proc, oidvectortypes(proargtypes) declared,
	     (VALUES ('regclass(?!\[)', 'oid'), ('numeric', 'bigint'), ('numeric', 'integer'), ('bigint', 'integer'),
	             ('bigint', 'numeric'), ('text', 'name'), ('text', 'varchar'), ('\mname', 'text')) swap (old, new),
	     regexp_replace(declared, old, new) signature
	WHERE pronamespace = '"Id.s (leaf)"'::regnamespace AND signature <> declared
	  AND proname NOT IN ('leaf_attach', 'leaf_detach', 'leaf_sync') \gexec
	SQL

is(as_keeper('shop', <<~'SQL'),
		SELECT "Id.s (leaf)".leaf_attach('orders', 'id');
		SELECT "Id.s (leaf)".leaf_attach('events', 'id', tag => 'event');
		SELECT "Id.s (leaf)".leaf_attach('posts', 'id', 'snowflake', layout => 'discord'),
		       "Id.s (leaf)".leaf_attach('posts', 'token', 'uuid');
		SQL
	"public.orders.id\nevent\n|",
	'the owner attaches every generator');
is_deeply([ insert_as_writer('shop') ],
	[ 11, 21 ], 'a role that may only insert gets the next IDs');

my $list_columns = <<~'SQL';
	SELECT relation, column_name, generator, percent_used >= 0
	FROM "Id.s (leaf)".leaf_columns ORDER BY relation::text, column_name
	SQL
my $columns = <<~'ROWS' =~ s/\n\z//r;
	events|id|segment|t
	events_rest|id|segment|t
	orders|id|segment|t
	posts|id|snowflake|t
	posts|token|uuid|
	ROWS
is(as_keeper('shop', $list_columns), $columns, 'the owner reads leaf_columns');

copy_shop('restored');
is(as_keeper('restored', $list_columns), $columns, 'restored: columns are attached');
is(as_keeper('restored', 'SELECT "Id.s (leaf)".leaf_sync()'), '', 'restored: no tag lags');
my ($order, $event) = insert_as_writer('restored');
ok($order > 11 && $event > 21, 'restored: IDs go on rising');

copy_shop('schema_only', '--schema-only');
fails_with($node->attempt("INSERT INTO orders (note) VALUES ('')", db => 'schema_only'),
	'42704', qr/public\.orders\.id/, 'schema_only: the tags are missing');
is(as_keeper('schema_only', 'SELECT * FROM "Id.s (leaf)".leaf_sync()'),
	"event|created\npublic.orders.id|created",
	'schema_only: sync creates them');
is_deeply([ insert_as_writer('schema_only') ], [ 1, 1 ], 'schema_only: inserts work');

is(as_keeper('shop', <<~'SQL'),
		SELECT "Id.s (leaf)".leaf_detach(tbl, 'id') FROM unnest('{orders,events,posts}'::regclass[]) tbl;
		SET client_min_messages = warning;
		DROP SCHEMA "Id.s (leaf)" CASCADE;
		SQL
	"orders_id_seq\nevents_id_seq\nposts_id_seq",
	'the owner detaches, and drops the extension');
($order, $event) = insert_as_writer('shop');
ok($order > 11 && $event > 21, 'the inserting role goes on, with higher IDs');

done_testing();
