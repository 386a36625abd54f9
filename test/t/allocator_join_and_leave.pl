# What stops a database that gets or loses leaf.allocator by hand.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $node = start_node('node');
my $address = address($allocator);
my $max_id = "SELECT max_id FROM leaf_alloc WHERE biz_tag = 'order'";
my $behind = qr/tag "order" is behind.*leaf_advance_tag\('order', \d+\)/s;

$_->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100)") for $allocator, $node;
take($node, $ORDER, 205);

# The restart leaves only the local row.
$node->restart;
my $new = $node->session;
$new->sql("SET leaf.allocator = '$address'");
fails_with($new->attempt("SELECT $_"), '55000', $behind, "an allocator below the local tag refuses $_")
  for $ORDER, $ORDER, "leaf_reserve('order', 1000)";
is($allocator->sql($max_id), 1, 'without advancing');

my $old = $node->session;
take($old, $ORDER);
my $start = $node->sql($max_id) + 1_000_000;
$allocator->sql("SELECT leaf_advance_tag('order', $start)");
cmp_ok(take($old, $ORDER, 300), '<', $start, 'a connection without the setting goes on by itself');

is(take($new, $ORDER), $start, 'one with it does not get the local buffers');
fails_with($old->attempt($_), '55000', qr/marked as a node/, "the other is then refused $_")
  for "SELECT $ORDER", "SELECT leaf_reserve('order', 10)", "SELECT $SNOWFLAKE",
  "BEGIN; SELECT FROM leaf_alloc FOR UPDATE; SELECT $ORDER; ROLLBACK";
is(take($new, $ORDER), $start + 1, 'which does not disturb the first');

# Without its mark, a node still has its floors.
$node->sql('ALTER SEQUENCE leaf_node RESTART; ALTER SEQUENCE leaf_node_copy RESTART');
fails_with($node->attempt("SELECT $ORDER"), '55000', $behind, 'the local tag is behind its floor');
$node->sql("CREATE TABLE orders (id bigint DEFAULT leaf_next_key('order')); DELETE FROM leaf_alloc");
fails_with($node->attempt('INSERT INTO orders DEFAULT VALUES'),
	'42704', qr/Other databases may have IDs/, 'and does not appear again unasked');

nothing_repeated();
done_testing();
