# COPY draws keys, and sync repairs what loads, cleaners and dumps leave behind.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest;
use LeafTest::Docs;
use PostgreSQL::Test::Utils;
use Shop;
use Test::More;

my ($node, $keeper) = open_shop();
my $folder = PostgreSQL::Test::Utils::tempdir;
my ($copy_notes) = doc_examples('clients', 'psql, COPY and dumps');
my ($sync, $copy_orders) = doc_examples('keys', 'Sync');
my $insert = 'INSERT INTO orders DEFAULT VALUES RETURNING id';

append_to_file("$folder/notes.csv", join '', map { "$_\n" } 1 .. 20_000);
append_to_file("$folder/orders.csv", "20001,taken\n900000,far ahead\n");

$node->sql("\\cd $folder\n$copy_notes", db => 'shop', user => 'clerk');
is(stored_ids($keeper, 'orders'), join("\n", 1 .. 20_000), "COPY draws in the file's order");

is($keeper->sql("\\cd $folder\n$copy_orders"), 'order|advanced', 'supplied IDs need a sync');
is($keeper->sql($insert), 900_001, 'and the next ID follows them');

$node->sql('CREATE DATABASE empty_shop OWNER keeper');
my $restored = $node->session(db => 'empty_shop', user => 'keeper');
output_of(qw(pg_dump --schema-only -U keeper -f), "$folder/schema.sql", $node->connstr('shop'));
$restored->sql("\\i $folder/schema.sql\nRESET search_path");

$keeper->sql('TRUNCATE orders, leaf_alloc RESTART IDENTITY');

for ([ $restored, 'a schema-only dump' ], [ $keeper, 'truncating every table' ])
{
	my ($session, $event) = @$_;

	fails_with($session->attempt($insert),
		'42704', qr/tag "order" does not exist/, "$event loses the tag");
	is($session->sql($sync), 'order|created', 'sync creates it');
	is($session->sql($insert), 1, 'and inserts work again');
}

done_testing();
