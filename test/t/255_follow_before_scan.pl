# leaf_follow() can write the tag's row, which must not hide that another table of
# that tag is yet to be scanned.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');

partitioned_table($node, 'orders');
$node->sql(attach_partition('orders'));
$node->sql(<<~'SQL');
	CREATE TABLE quotes (id bigint DEFAULT leaf_next_key('orders'));
	INSERT INTO quotes VALUES (50);
	SELECT leaf_follow('quotes', 'id');
	SQL
$node->crash_restart;
cmp_ok(insert($node, 'orders'), '>', 9000, 'a partition is read although following another table has since advanced the tag');

done_testing();
