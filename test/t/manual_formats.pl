# The manual's recipes for UUIDs, public IDs and back-fills.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Docs;
use Test::More;

my $node = start_node('main');
my $session = $node->session;

like($session->sql(doc_examples('formats', 'UUIDv7')), qr/^[-0-9a-f]{14}7.*\nhello$/, 'a UUID is found by its time');

for my $heading ('Order numbers of eight digits', 'ULID and TypeID', 'A public ID in a URL', 'Base 32')
{
	my ($example) = doc_examples('formats', $heading);
	my $promised = join "\n", map { split /, / } $example =~ /-- (.*)/g;

	like($session->sql($example), qr/^\Q$promised\E\z/m, "$heading: the results are as shown");
}

$session->sql("DELETE FROM leaf_alloc");
$session->sql((doc_examples('formats', 'Order numbers of eight digits'))[1]);
is($session->sql("SELECT leaf_next_id('order_number')"), 3, 'a lost tag is restored above the scrambled numbers');

my ($sonyflake) = doc_section('snowflake', 'Layouts') =~ /Sonyflake 2.*? \| `epoch=\S+ (.*)`/;
is($session->sql("SELECT 'epoch=2014-09-01Z $sonyflake'::snowflake_layout"), 'sonyflake', 'Sonyflake is spelled out right');

like($session->sql("EXPLAIN EXECUTE page('inv_123stfcy8wk38')"), qr/Index Cond: \(id = '1'/, 'the lookup uses the index');

$node->sql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
my $accented = "SELECT leaf_scramble(1, 'cl' || chr(233))";
is($node->sql("CREATE EXTENSION leaf; $accented", db => 'latin'),
	$session->sql($accented), "a key does not depend on the database's encoding");

# More equal times than a millisecond holds, with neighbors for them to spill into.
$session->sql(<<~'SQL');
	CREATE TABLE posts (id serial PRIMARY KEY, created_at timestamptz);
	INSERT INTO posts (created_at)
	SELECT at FROM generate_series(1, 5000),
	    unnest('{2020-01-01Z, 2020-01-01 00:00:00.001Z, 1999-01-01Z}'::timestamptz[]) at;
	INSERT INTO posts (created_at) VALUES (NULL), ('2016-11-01Z'), ('2021-01-01 00:00:00.1234Z');
	CREATE TABLE live AS SELECT snowflake_next_id() AS id FROM generate_series(1, 5000);
	INSERT INTO posts (created_at) SELECT snowflake_timestamp(id) FROM live;
	SQL
$session->sql(doc_examples('snowflake', 'IDs for old rows'));
is($session->sql(<<~'SQL'), '20003|t|t|0', 'a back-fill is unique, in order, on time and apart from live draws');
	SELECT count(DISTINCT snowflake),
	       array_agg(id ORDER BY snowflake) = array_agg(id ORDER BY created_at NULLS FIRST, id),
	       bool_and(snowflake_timestamp(snowflake) - date_trunc('ms', greatest(created_at, '2016-11-01Z'))
	                BETWEEN '0' AND '2 ms'),
	       count(*) FILTER (WHERE snowflake IN (TABLE live))
	FROM posts
	SQL

done_testing();
