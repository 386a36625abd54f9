# A database that has left its allocator does not make one of that allocator's
# tags unasked: other nodes have IDs above those in its own tables.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $server = start_allocator('main');
my $tag = 'public.orders.id';

$server->sql("SELECT leaf_create_tag('$tag')");
add_database($server, 'branch', 'leaf.allocator' => address($server))->sql(<<~"SQL");
	CREATE TABLE orders (id bigint DEFAULT leaf_next_key('$tag'));
	INSERT INTO orders DEFAULT VALUES;
	INSERT INTO orders VALUES (1000);
	SQL
is($server->sql("SELECT leaf_next_id('$tag')"), 1001, "the next ID above the node's is used elsewhere");

$server->sql('ALTER DATABASE branch RESET leaf.allocator');
$server->restart;
fails_with($server->attempt('INSERT INTO orders DEFAULT VALUES', db => 'branch'),
	'42704', qr/Other databases may have IDs/, 'a tag that has a floor does not appear');

done_testing();
