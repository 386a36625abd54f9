# Attach among the limits of a server: a narrow column and a crash, a renamed
# schema, other connections' changes, and a lock table that is too small.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Docs;
use Test::More;

my $node = start_node('main', conf => "max_connections = 10\nmax_locks_per_transaction = 10");

$node->sql(<<~'SQL');
	CREATE TABLE small (id smallserial);
	SELECT leaf_attach('small', 'id');
	INSERT INTO small SELECT FROM generate_series(1, 18000);
	SQL
$node->crash_restart;
my $after_crash = $node->sql('INSERT INTO small DEFAULT VALUES RETURNING id');
ok($after_crash > 18_000 && $after_crash <= 18_001 + 32, 'a crash costs a smallserial at most 0.1% of its range')
  or diag $after_crash;
is($node->sql("SET client_min_messages = warning; SELECT nextval(leaf_detach('small', 'id'))"),
	$after_crash + 1, 'it can be detached, and without a gap');

# This connection has looked for the tag's columns before the others appear.
my $syncer = $node->session;
$syncer->sql(<<~'SQL');
	CREATE DOMAIN key AS bigint;
	CREATE TABLE orders (id bigint DEFAULT leaf_next_id('order'));
	CREATE TABLE by_domain (id key);
	INSERT INTO by_domain VALUES (200);
	SELECT leaf_sync('orders');
	SQL
my $rewind = "SELECT next_id FROM leaf_rewind('orders')";
$node->sql('CREATE TABLE refunds (LIKE orders INCLUDING DEFAULTS); INSERT INTO refunds VALUES (100)');
is($syncer->sql($rewind), 101, "another connection's new table is found");
$node->sql("ALTER DOMAIN key SET DEFAULT leaf_next_id('order')");
is($syncer->sql($rewind), 201, "and so is its change of a domain's default");

SKIP:
{
	skip 'uuidv7() is new in PostgreSQL 18', 2 unless $node->sql("SELECT to_regprocedure('uuidv7()')");
	is($node->sql(<<~'SQL'), 'uuidv7', "PostgreSQL's uuidv7() is listed");
		CREATE TABLE tokens (id uuid DEFAULT uuidv7());
		SELECT generator FROM leaf_columns WHERE relation = 'tokens'::regclass;
		SQL
	like($node->attempt("SELECT leaf_attach('tokens', 'id', 'uuid')")->{err},
		qr/WARNING.*version 7/, 'and is not replaced without a warning');
}

$node->sql('CREATE DATABASE manual');
$node->sql('CREATE EXTENSION leaf', db => 'manual');
my @examples = map { doc_examples('keys', $_) } 'Existing tables', 'One column', 'Rewind';
is($node->attempt(join('', @examples), db => 'manual')->{sqlstate}, '', "the manual's examples run");

is($node->sql(<<~'SQL', db => 'manual'), "attached\n1\nt\n0\n1\ndetached", "all works once leaf's schema is renamed");
	ALTER SCHEMA public RENAME TO "New name";
	SET search_path = "New name";
	CREATE TABLE later (id serial);
	SELECT outcome FROM leaf_attach_all();
	INSERT INTO later DEFAULT VALUES RETURNING id;
	SELECT count(*) > 0 FROM leaf_columns;
	SELECT count(*) FROM leaf_sync();
	SELECT count(*) FROM leaf_rewind('later');
	SELECT outcome FROM leaf_detach_all() WHERE relation = 'later'::regclass;
	SQL

# Another connection leaves room for 100 locks.
$node->sql(join '', map { "CREATE SCHEMA s$_ CREATE TABLE t (a serial, b serial, c serial);" } 1 .. 25);
my $hog = $node->session;
$hog->attempt('SELECT pg_advisory_lock(n) FROM generate_series(1, 1000000) n');
$hog->sql('SELECT count(pg_advisory_unlock(n)) FROM generate_series(1, 100) n');

fails_with($node->attempt('SELECT leaf_attach_all()'),
	'53200', qr/max_locks_per_transaction to \d+, or pass one schema/, 'a full lock table gets advice');
is($node->sql("SELECT count(*) FROM leaf_attach_all('{s1}') WHERE outcome = 'attached'"),
	3, 'one schema at a time works');

done_testing();
