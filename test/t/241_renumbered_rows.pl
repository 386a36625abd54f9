# An index that is built after an update can lead to a row's old version, under
# the new version's key.  The old value must not end the search for the highest.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main', conf => 'autovacuum = off');

$node->sql(<<~'SQL');
	SELECT leaf_create_tag('party');
	CREATE TABLE customers (id bigint PRIMARY KEY DEFAULT leaf_next_id('party'));
	CREATE TABLE suppliers (id bigint DEFAULT leaf_next_id('party'));
	CREATE TABLE orders (id bigint DEFAULT leaf_next_key('public.orders.id'));
	INSERT INTO customers SELECT generate_series(1, 20);
	INSERT INTO suppliers SELECT generate_series(1, 10);
	INSERT INTO orders SELECT generate_series(1, 10);
	SQL

sub renumber
{
	my ($table) = @_;
	return "UPDATE $table SET id = id + 20; ALTER TABLE $table ADD PRIMARY KEY (id)";
}

$node->sql('BEGIN; ' . renumber('suppliers') . "; SELECT leaf_sync('suppliers'); COMMIT");
is(insert($node, 'customers'), 31, 'a sync clears the new values, though another table exceeds the old ones');

is($node->sql('BEGIN; ' . renumber('orders') . '; INSERT INTO orders DEFAULT VALUES RETURNING id; COMMIT'),
	31, 'so does a tag that appears');

done_testing();
