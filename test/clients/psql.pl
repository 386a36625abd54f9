# After leaf_attach_all, partial dumps and loads with their own IDs need no repair.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest;
use LeafTest::Docs;
use Shop;
use Test::More;

my ($clone) = doc_examples('clients', 'A schema for each tenant');
my $node = empty_shop('main');
my $keeper = $node->session(db => 'shop', user => 'keeper');

# Returns the keys of a new author, book and genre.
sub add_book
{
	my ($database) = @_;

	return $node->sql(<<~'SQL', db => $database, user => 'clerk');
		INSERT INTO authors DEFAULT VALUES RETURNING id AS author \gset
		INSERT INTO books (author_id) VALUES (:author) RETURNING id AS book \gset
		INSERT INTO genres DEFAULT VALUES RETURNING id AS genre \gset
		INSERT INTO book_genres VALUES (:book, :genre) RETURNING :author, *
		SQL
}

# Pipes pg_dump into psql, both as the database's owner.
sub copy_to
{
	my ($database, @options) = @_;

	output_of(qw(pg_dump -U keeper -f dump.sql), @options, $node->connstr('shop'));
	output_of(qw(psql -X -U keeper -v ON_ERROR_STOP=1 -f dump.sql), $node->connstr($database));
	return;
}

$keeper->sql($_) for $BOOKS, with_segments(doc_examples('clients', 'Clients')),
  'GRANT SELECT, INSERT ON authors, books, genres, book_genres TO clerk',
  map { "CREATE DATABASE $_" } qw(schema_only data_only tables_only);
is(add_book('shop'), '1|1|1', 'a role with only SELECT and INSERT draws keys');

new_project(
	'authors.csv' => "2,buffered\n900000,far ahead\n7,out of order\n",
	'books.csv' => join('', map { "$_,7\n" } 2 .. 20_000));
$node->sql(<<~'SQL', db => 'shop', user => 'clerk');
	\copy authors FROM 'authors.csv' (FORMAT csv)
	\copy books FROM 'books.csv' (FORMAT csv)
	SQL
is(add_book('shop'), '900001|20001|2', 'keys pass those that COPY brings');

copy_to($_, '--schema-only') for qw(schema_only data_only);
is(add_book('schema_only'), '1|1|1', 'a schema-only dump takes inserts');

copy_to('data_only', '--data-only');
my @keys = split /\|/, add_book('data_only');
my @drawn = split /\|/, add_book('shop');
is(scalar(grep { $keys[$_] > $drawn[$_] } 0 .. 2),
	3, 'a data-only dump goes on above what the source has buffered');

$node->sql('CREATE SCHEMA leaf; CREATE EXTENSION leaf SCHEMA leaf', db => 'tables_only', user => 'keeper');
copy_to('tables_only', map { "--table=$_" } qw(authors books genres book_genres));
is(add_book('tables_only'), '900003|20003|4', 'a dump of tables goes on above their rows');

for my $database (qw(schema_only data_only tables_only))
{
	$node->sql('INSERT INTO authors (id) VALUES (5000000)', db => $database, user => 'clerk');
	like(add_book($database), qr/^5000001\|/, "$database is still followed");
}

$keeper->sql("CREATE SCHEMA template; CREATE SCHEMA acme; CREATE TABLE template.orders (id bigserial); SELECT leaf.leaf_attach_all()");
$keeper->sql($clone);
is($keeper->sql("SELECT biz_tag FROM leaf.leaf_columns WHERE relation = 'acme.orders'::regclass"), 'acme.orders.id', 'a tenant gets a tag');
is($keeper->sql('INSERT INTO acme.orders VALUES (70000)' . ";\nINSERT INTO acme.orders DEFAULT VALUES RETURNING id"), 70001, 'which is followed');
is($keeper->sql('INSERT INTO template.orders DEFAULT VALUES RETURNING id'), 1, "and is not the template's");

done_testing();
