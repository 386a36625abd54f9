# A followed table without an index is scanned if its trigger is newer than the
# tag's row.  Skipping past an inserted ID writes that row, and must not take the
# sign away.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');

# Attaches a partition with the IDs from 2 to 9000.
sub attach_partition
{
	my ($table) = @_;

	$node->sql(<<~"SQL");
		SELECT leaf_create_tag('$table');
		CREATE TABLE $table (id bigint DEFAULT leaf_next_key('$table'), tenant integer DEFAULT 1) PARTITION BY LIST (tenant);
		CREATE TABLE ${table}_1 PARTITION OF $table FOR VALUES IN (1);
		CREATE TABLE ${table}_2 AS SELECT generate_series(2, 9000::bigint) AS id, 2 AS tenant;
		SELECT leaf_follow('$table', 'id');
		SQL
	insert($node, $table) if $table ne 'unused';
	$node->sql("ALTER TABLE $table ATTACH PARTITION ${table}_2 FOR VALUES IN (2)");
	return;
}

attach_partition($_) for qw(unused used);
$node->sql("INSERT INTO $_ VALUES (5000)") for qw(unused used);
is(insert($node, 'unused'), 9001, 'a partition is read although an insert has since advanced the tag');
$node->restart;
is(insert($node, 'used'), 9001, 'even after a restart');

done_testing();
