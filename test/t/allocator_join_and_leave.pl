# The procedures of docs/joining-and-leaving.md for joining and leaving an allocator,
# and what stops a node that strays from them.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Docs;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $node = start_node('node');
my $address = address($allocator);
my $max_id = "SELECT max_id FROM leaf_alloc WHERE biz_tag = 'order'";
my $behind = qr/tag "order" is behind.*has changed.*reconnect.*leaf_advance_tag\('order', \d+\)/s;

$node->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100)");
take($node, $ORDER, 205);
take($node, $SNOWFLAKE, 100);

# Joining an allocator that is behind.  The restart leaves only the local row.
$allocator->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100)");
$node->restart;
my $hasty = $node->session;
$hasty->sql("SET leaf.allocator = '$address'");
fails_with($hasty->attempt("SELECT $_"), '55000', $behind, "an allocator below the local tag refuses $_")
  for $ORDER, $ORDER, "leaf_reserve('order', 1000)";
is($allocator->sql($max_id), 1, 'without advancing');

# Joining.  Connections that predate ALTER DATABASE keep drawing locally.
my $old = $node->session;
take($old, $ORDER);
my $start = $node->sql($max_id) + 1_000_000;
$allocator->sql("SELECT leaf_advance_tag('order', $start)");
$node->sql("ALTER DATABASE postgres SET leaf.allocator = '$address'");
cmp_ok(take($old, $ORDER, 300), '<', $start, 'an old connection goes on below the headroom');

my $new = $node->session;
is(take($new, $ORDER), $start, 'a new one does not get the local buffers');
fails_with($old->attempt("SELECT $_"), '55000', $behind, "the old one is then refused $_")
  for $ORDER, "leaf_reserve('order', 10)";
is(take($new, $ORDER), $start + 1, 'which does not disturb the new one');
fails_with($old->attempt("BEGIN; SELECT FROM leaf_alloc FOR UPDATE; SELECT $ORDER; ROLLBACK"),
	'55000', $behind, 'holding the local row is no way around');
is_deeply([ map { worker_of(take($_, $SNOWFLAKE, 100)) } $old, $new ],
	[ 0, 1 ], 'each keeps its own kind of worker ID');

# Leaving without advancing the local tag
fails_with($node->attempt("SET leaf.allocator = ''; SELECT $ORDER"),
	'55000', $behind, 'a node cannot just drop its allocator');

# Leaving.  Once the local tag is ahead, the allocator gives this node no more.
take($new, $ORDER, 500);
$allocator->sql("INSERT INTO leaf_worker VALUES (900, 'node', 'infinity')");
$start = $allocator->sql($max_id) + 1_000_000;
$node->sql(<<~"SQL");
	SET leaf.allocator = '';
	SELECT leaf_create_tag('order', if_not_exists => true);
	SELECT leaf_advance_tag('order', $start);
	SQL
fails_with($new->attempt("SELECT $ORDER"), '55000', $behind, 'connections that still name the allocator are refused');

$node->sql(<<~'SQL');
	ALTER DATABASE postgres SET leaf.worker_id = 900;
	ALTER DATABASE postgres RESET leaf.allocator;
	SQL
is(take($node, $ORDER), $start, 'new ones draw locally');
fails_with($new->attempt("SELECT $ORDER"), '55000', $behind, 'from buffers that the old ones do not get');
take($new, $SNOWFLAKE, 100);

$allocator->stop;
$node->restart;
cmp_ok(take($node, $ORDER, 500), '>', $start, 'the node no longer needs the allocator');
is(worker_of(take($node, $SNOWFLAKE, 100)), 900, 'for either kind of ID');

nothing_repeated();

# A database that has left its allocator does not make one of that allocator's
# tags unasked: other nodes have IDs above those in its own tables.
my $tag = 'public.orders.id';

$allocator->start;
$allocator->sql("SELECT leaf_create_tag('$tag')");
add_database($allocator, 'branch', 'leaf.allocator' => address($allocator))->sql(<<~"SQL");
	CREATE TABLE orders (id bigint DEFAULT leaf_next_key('$tag'));
	INSERT INTO orders DEFAULT VALUES;
	INSERT INTO orders VALUES (1000);
	SQL
is($allocator->sql("SELECT leaf_next_id('$tag')"), 1001, "the next ID above the node's is used elsewhere");

$allocator->sql('ALTER DATABASE branch RESET leaf.allocator');
$allocator->restart;
fails_with($allocator->attempt('INSERT INTO orders DEFAULT VALUES', db => 'branch'),
	'42704', qr/Other databases may have IDs/, 'a tag that has a floor does not appear');

# The manual's SQL for leaving an allocator, and for one that has no node left.
my ($copy) = doc_section('joining-and-leaving', 'Leaving') =~ /^ +```sql\n(.*?)^ +```/ms;
my ($remove) = doc_examples('joining-and-leaving', 'Leaving');
my ($unmark) = doc_examples('upgrading', 'Former allocators');

$allocator = start_allocator('dissolved');
$node = start_member('last', address($allocator));
my $draws = "SELECT $ORDER, leaf_next_scoped_id('invoice', 'it''s')";

$allocator->sql("SELECT leaf_grant_admin('node'), leaf_create_tag('order'), leaf_create_tag('invoice', step => 10)");
$node->sql($draws);
$node->sql($allocator->sql($copy));
configure($node, 'leaf.allocator' => '');
is($node->sql($draws), '1001001|1000011', 'tags and scopes go on above the headroom');
is($node->sql("SELECT leaf_next_scoped_id('invoice', 'new'); SELECT step FROM leaf_alloc WHERE biz_tag = 'invoice:new'"),
	"1\n10", "a new scope starts at 1, with its parent's step");

is($allocator->attempt($remove)->{err}, '', 'the login can be removed');
fails_with($allocator->attempt('SELECT leaf_rewind()'), '55000', qr/./, 'the allocator is still shared');
is($allocator->attempt("$unmark SELECT leaf_rewind()")->{err}, '', 'until the mark is cleared');

done_testing();
