# Draws that outrun a narrow sequence wait for the next millisecond.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main', conf => 'leaf.worker_id = 5');

for my $bits (1, 2, 4)
{
	my $layout = "'epoch=2024-01-01T00:00:00Z worker=10 sequence=$bits'";

	is($node->sql(<<~"SQL"), '500|{5}', "a $bits-bit sequence never spills into the worker ID");
		SELECT count(DISTINCT id), array_agg(DISTINCT (id >> $bits) & 1023)
		FROM (SELECT snowflake_next_id($layout) AS id FROM generate_series(1, 500)) drawn
		SQL
}

done_testing();
