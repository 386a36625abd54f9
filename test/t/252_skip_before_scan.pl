# A followed table without an index is scanned if its trigger is newer than the
# tag's row.  An edit writes that row, as does skipping past an inserted ID, and
# neither must take the sign away.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');

partitioned_table($node, $_) for qw(unused used);
insert($node, 'used');
$node->sql(attach_partition($_)) for qw(unused used);
$node->sql("INSERT INTO $_ VALUES (5000)") for qw(unused used);
is(insert($node, 'unused'), 9001, 'a partition is read although an insert has since advanced the tag');
$node->restart;
is(insert($node, 'used'), 9001, 'even after a restart');

partitioned_table($node, 'edited');
insert($node, 'edited');
$node->sql(attach_partition('edited'));
$node->restart;
$node->sql("UPDATE leaf_alloc SET description = 'idle' WHERE biz_tag = 'edited'");
is(insert($node, 'edited'), 9001, 'a partition is read although the tag has since been edited');

# The buffer is older than the trigger, and its IDs end above the partition's.
$node->sql(<<~'SQL');
	SELECT leaf_create_tag('buffered', step => 100000);
	CREATE TABLE buffered (id bigint DEFAULT leaf_next_key('buffered'), tenant integer DEFAULT 1) PARTITION BY LIST (tenant);
	CREATE TABLE buffered_1 PARTITION OF buffered FOR VALUES IN (1);
	INSERT INTO buffered DEFAULT VALUES;
	SELECT leaf_follow('buffered', 'id');
	CREATE TABLE buffered_2 AS SELECT generate_series(2, 9000::bigint) AS id, 2 AS tenant;
	ALTER TABLE buffered ATTACH PARTITION buffered_2 FOR VALUES IN (2);
	UPDATE leaf_alloc SET description = 'in use' WHERE biz_tag = 'buffered';
	SQL
cmp_ok(insert($node, 'buffered'), '>', 9000, 'even if its IDs are buffered');

done_testing();
