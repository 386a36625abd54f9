# A followed table without an index is scanned if its trigger is newer than the
# tag's row.  Giving back writes that row, and must not take the sign away.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');

# Draws the ID 1, and then attaches a partition with a series of IDs.
sub attach_after_draw
{
	my ($table, $key, $ids) = @_;

	$node->sql(<<~"SQL");
		SELECT leaf_create_tag('$table');
		CREATE TABLE $table (tenant integer DEFAULT 1, id bigint DEFAULT leaf_next_key('$table'), PRIMARY KEY ($key))
			PARTITION BY LIST (tenant);
		CREATE TABLE ${table}_1 PARTITION OF $table FOR VALUES IN (1);
		CREATE TABLE ${table}_2 (LIKE $table);
		INSERT INTO ${table}_2 SELECT 2, generate_series($ids);
		SELECT leaf_follow('$table', 'id');
		SQL
	insert($node, $table);
	$node->sql("ALTER TABLE $table ATTACH PARTITION ${table}_2 FOR VALUES IN (2)");
	return;
}

attach_after_draw('small', 'tenant, id', '2, 2000');
attach_after_draw('large', 'tenant, id', '2, 9000');
attach_after_draw('indexed', 'id, tenant', '-9000, 0');
attach_after_draw('behind', 'tenant, id', '-9, 0');
attach_after_draw('within', 'tenant, id', '2, 20');
attach_after_draw('synced', 'tenant, id', '-9000, 3');
insert($node, 'synced');
$node->restart;
is(insert($node, 'small'), 2001, 'a partition that came before a restart is read after it');
is(insert($node, 'large'), 9001, 'whatever its size');
is(insert($node, 'indexed'), 2, 'a tag gives back if an index shows that it is ahead');
is(insert($node, 'behind'), 2, 'or a short scan');
is(insert($node, 'synced'), 5, 'or if a draw has read the partition');
is(insert($node, 'within'), 21, 'it gives back only what lies above the IDs that it finds');

attach_after_draw('idle', 'tenant, id', '2, 5000');
$node->append_conf('postgresql.conf', 'leaf.idle_timeout = 1s');
$node->reload;
$node->wait_for("SELECT count(*) = 0 FROM leaf_buffers()");
is(insert($node, 'idle'), 5001, 'one that came before the tag fell idle is read too');

done_testing();
