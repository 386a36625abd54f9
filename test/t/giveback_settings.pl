# Nothing goes back if the database is shared by the settings of the connection
# that drew, or by those of the worker, which can differ; or by a lease alone.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $node = start_node('main');

# The max_id of a new tag after a draw, a change of settings and a restart
sub max_id_after
{
	my ($tag, $options, %settings) = @_;

	$node->sql("SELECT leaf_create_tag('$tag'); SELECT leaf_next_id('$tag')", options => $options);
	configure($node, %settings) if %settings;
	$node->restart;
	return $node->sql("SELECT max_id FROM leaf_alloc WHERE biz_tag = '$tag'");
}

is(max_id_after('alone', ''), 2, 'a database by itself gives back');
cmp_ok(max_id_after('connection', '-c leaf.id_increment=10 -c leaf.id_offset=1'),
	'>', 9991, 'what a connection drew as a stripe stays reserved');
is(max_id_after('stripe', '', 'leaf.id_increment' => 10, 'leaf.id_offset' => 1),
	1001, 'so does what was drawn before the database became one');

configure($node, 'leaf.id_increment' => 1, 'leaf.id_offset' => 0);
is(max_id_after('node', '', 'leaf.allocator' => address($node, dbname => 'template1')),
	1001, 'or a node');

configure($node, 'leaf.allocator' => '');
$node->sql("CREATE ROLE node LOGIN; SELECT leaf_grant_node('node')");
add_database($node, 'branch', 'leaf.allocator' => address($node))->sql("SELECT $SNOWFLAKE");
is(max_id_after('allocator', ''), 1001, 'a lease is enough to make it an allocator');

done_testing();
