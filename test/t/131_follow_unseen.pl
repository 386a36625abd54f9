# Rows that a following trigger did not see are made up for by the next draw.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', conf => 'autovacuum = off');
my ($one, $other) = ($node->session, $node->session);

$other->sql("SELECT leaf_create_tag('earlier'); SELECT leaf_next_id('earlier')");
followed_table($one, 'users');
is(insert($other, 'users'), 1, 'a connection that drew before the column was followed');

$one->sql(unseen('users', 100));
is(insert($other, 'users'), 101, 'syncs after the triggers were disabled');
$one->sql(unseen('users', 200));
is(insert($node, 'users'), 201, 'so does a new connection');
$one->sql(unseen('users', 300));
is($one->sql("SELECT leaf_next_id('users')"), 301, 'and a draw outside the table');

$one->sql('BEGIN; ALTER TABLE users DISABLE TRIGGER ALL');
is(insert($one, 'users'), 302, 'a draw while they are disabled');
$one->sql('INSERT INTO users VALUES (400); ALTER TABLE users ENABLE TRIGGER ALL');
is(insert($one, 'users'), 401, 'does not use up the sync, even in one transaction');
$one->sql('COMMIT');

$one->sql(unseen('users', 50000));
$one->sql('BEGIN; SELECT FROM leaf_alloc FOR UPDATE');
is(insert($one, 'users'), 50001, 'a transaction that holds the tag syncs for itself');
$one->sql('ROLLBACK');
is(insert($one, 'users'), 50001, 'and again after its rollback');

# A lock shows whether a draw reads the table.
sub draws_without_reading
{
	my $holder = $node->session;

	$holder->sql('BEGIN; LOCK users');
	my $result = $node->attempt("SET lock_timeout = 100; SELECT leaf_next_id('users')");
	$holder->sql('COMMIT');
	return $result->{sqlstate} ne '55P03';
}
insert($node, 'users');
ok(draws_without_reading(), 'one sync serves all connections');

$one->sql(unseen('users', 900000));
$node->restart;
is(insert($node, 'users'), 900001, 'a restart does not lose the need for one');

$node->sql("SELECT leaf_follow('users', 'id'); SELECT leaf_advance_tag('users', 1000000)");
insert($node, 'users');
$node->restart;
ok(draws_without_reading(), 'nor does it cause one, once the column has been read');

subtest 'dumps' => sub {
	my $dump = $node->basedir . '/dump.sql';
	my $restore = sub {
		my ($db, $prepare, @options) = @_;

		$node->sql("CREATE DATABASE $db");
		$node->sql($prepare, db => $db) if $prepare;
		system_or_bail('pg_dump', @options, '--file', $dump, $node->connstr('postgres'));
		system_or_bail(qw(psql -qX -v ON_ERROR_STOP=1 --file), $dump, $node->connstr($db));
		return $node->session(db => $db);
	};

	$node->sql(<<~'SQL');
		SELECT leaf_create_tag('moved');
		CREATE TABLE moved (gone int, pk int DEFAULT leaf_next_key('moved'));
		SELECT leaf_follow('moved', 'pk');
		ALTER TABLE moved DROP gone;
		ALTER TABLE moved RENAME pk TO id;
		INSERT INTO moved VALUES (7000);
		SQL
	my $whole = $restore->('whole');
	$whole->sql('INSERT INTO moved VALUES (60000)');
	is(insert($whole, 'moved'), 60001, 'following survives, with a renamed and renumbered column');

	my $schema = $restore->('bare', '', '--schema-only');
	$schema->sql('INSERT INTO moved VALUES (9)');
	is($schema->sql('SELECT count(*) FROM leaf_alloc'), 0, 'a missing tag is left alone');
	is(insert($schema, 'moved'), 10, 'until its first draw');

	my $table = $restore->('single', "CREATE EXTENSION leaf; SELECT leaf_create_tag('moved')", '--table=moved');
	is(insert($table, 'moved'), 7001, 'one table, restored where its tag is behind');
};

done_testing();
