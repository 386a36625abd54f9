# leaf_follow() can write the tag's row, which must not hide that another table of
# that tag is yet to be scanned.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');

$node->sql(<<~'SQL');
	SELECT leaf_create_tag('shared');
	CREATE TABLE orders (id bigint DEFAULT leaf_next_key('shared'), tenant integer DEFAULT 1) PARTITION BY LIST (tenant);
	CREATE TABLE orders_1 PARTITION OF orders FOR VALUES IN (1);
	CREATE TABLE orders_2 AS SELECT generate_series(2, 9000::bigint) AS id, 2 AS tenant;
	SELECT leaf_follow('orders', 'id');
	ALTER TABLE orders ATTACH PARTITION orders_2 FOR VALUES IN (2);
	CREATE TABLE quotes (id bigint DEFAULT leaf_next_key('shared'));
	INSERT INTO quotes VALUES (50);
	SELECT leaf_follow('quotes', 'id');
	SQL
$node->crash_restart;
cmp_ok(insert($node, 'orders'), '>', 9000, 'a partition is read although following another table has since advanced the tag');

done_testing();
