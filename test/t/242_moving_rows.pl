# An update can move a row to where a search for the highest ID has already been.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main');
my ($reader, $writer) = ($node->session, $node->session);

for (
	[ 'a sync', 'synced', "SELECT leaf_sync('synced')", 3 ],
	[ 'a tag that appears', 'appeared', "SELECT leaf_next_key('appeared')", 4 ])
{
	my ($name, $table, $search, $expected) = @$_;

	$node->sql(<<~"SQL");
		CREATE TABLE $table (id bigint DEFAULT leaf_next_key('$table'), state text) PARTITION BY LIST (state);
		CREATE TABLE ${table}_done PARTITION OF $table FOR VALUES IN ('done');
		CREATE TABLE ${table}_open PARTITION OF $table FOR VALUES IN ('open');
		INSERT INTO $table VALUES (1, 'done'), (2, 'open');
		SQL

	$writer->sql("BEGIN; LOCK ${table}_open");
	$reader->submit($search)->wait_until_blocked;
	$writer->sql("UPDATE $table SET state = 'done'; COMMIT");
	$reader->output;
	is($node->sql("SELECT leaf_next_id('$table')"), $expected, "$name counts a row that moves meanwhile");
}

done_testing();
