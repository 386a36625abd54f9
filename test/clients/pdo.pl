# PDO's lastInsertId() returns the key of the last insert, whatever made it.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest;
use LeafTest::Docs;
use Shop;
use Test::More;

my $add_author = <<~'PHP';
	function add_author(PDO $db, string $name): int
	{
	    $db->prepare('INSERT INTO authors (name) VALUES (?)')->execute([$name]);
	    return $db->lastInsertId();
	}
	PHP
my $node = empty_shop('main');
my $keeper = $node->session(db => 'shop', user => 'keeper');

$keeper->sql($_) for $BOOKS, with_segments(doc_examples('clients', 'Clients')), <<~'SQL';
	CREATE TABLE visits (id serial PRIMARY KEY);
	INSERT INTO books (id) VALUES (500);
	INSERT INTO genres (id) VALUES (70);
	GRANT SELECT, INSERT ON authors, books, genres, book_genres, visits TO clerk;
	GRANT USAGE ON visits_id_seq TO clerk;
	SQL

sub php
{
	my ($code, $emulate) = @_;
	local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);

	return output_of('php', '-r', <<~"PHP");
		$add_author
		\$db = new PDO('pgsql:dbname=shop', 'clerk', null, [PDO::ATTR_EMULATE_PREPARES => $emulate]);
		$code
		PHP
}

my $add_book = <<~'PHP';
	$db->beginTransaction();
	$db->exec('INSERT INTO visits DEFAULT VALUES');
	$visit = $db->lastInsertId();
	$author = add_author($db, 'Ann');
	$db->prepare('INSERT INTO books (author_id) VALUES (?)')->execute([$author]);
	$book = $db->lastInsertId();
	$db->commit();
	$db->exec('INSERT INTO genres DEFAULT VALUES');
	$genre = $db->lastInsertId();
	$db->exec("INSERT INTO book_genres VALUES ($book, $genre)");
	echo "$visit $author $book $genre ", $db->lastInsertId();
	$db->exec('INSERT INTO visits DEFAULT VALUES');
	echo ' ', $db->lastInsertId();
	PHP

is(php($add_book, 'false'), '1 1 501 71 71 2', 'each table gives its own key, beside one on a sequence');
is(php($add_book, 'true'), '3 2 502 72 72 4', 'also with emulated prepares');

$keeper->sql("SELECT leaf.leaf_attach('authors', 'id', 'snowflake'); SELECT leaf.leaf_follow('authors', 'id')");
my $key = php('echo add_author($db, "Sue");', 'false');
is($key, $keeper->sql("SELECT id FROM authors WHERE name = 'Sue' AND id > 2 ^ 53"), 'and a snowflake ID');

done_testing();
