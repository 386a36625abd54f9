# A followed table without an index is scanned if its trigger is new, even if
# VACUUM has frozen the trigger's row.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');

for my $table (qw(unused used))
{
	$node->sql(<<~"SQL");
		SELECT leaf_create_tag('$table');
		CREATE TABLE $table (id bigint DEFAULT leaf_next_key('$table'), tenant integer DEFAULT 1) PARTITION BY LIST (tenant);
		CREATE TABLE ${table}_1 PARTITION OF $table FOR VALUES IN (1);
		CREATE TABLE ${table}_2 AS SELECT generate_series(2, 9000::bigint) AS id, 2 AS tenant;
		SELECT leaf_follow('$table', 'id');
		SQL
	insert($node, $table) if $table eq 'used';
	$node->sql("ALTER TABLE $table ATTACH PARTITION ${table}_2 FOR VALUES IN (2)");
}

$node->sql('VACUUM FREEZE pg_trigger, leaf_alloc');
is(insert($node, 'used'), 9001, 'a partition is read although its trigger has been frozen');
is(insert($node, 'unused'), 9001, 'even if the tag has no buffer');

done_testing();
