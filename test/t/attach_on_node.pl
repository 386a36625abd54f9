# On a node of an allocator, attach creates or advances the tag there if the
# node's login may, and else only checks it.  Detach, sync and rewind are refused.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $node = start_member('node', address($allocator));

$node->sql(<<~'SQL');
	CREATE TABLE orders (id bigserial PRIMARY KEY);
	INSERT INTO orders VALUES (50);
	SELECT setval('orders_id_seq', 90000);
	SQL
my $attach = "SELECT leaf_attach('orders', 'id', tag => 'order')";

fails_with($node->attempt($attach), '42704', qr/"order"/, 'a plain node cannot create the tag');

$allocator->sql("SELECT leaf_create_tag('order', 100)");
fails_with(
	$node->attempt($attach), '55000',
	qr/leaf_advance_tag\('order', 90001\) on the allocator/,
	'a tag behind the old sequence is refused');
is($node->sql("SELECT pg_get_serial_sequence('orders', 'id')"),
	'public.orders_id_seq', 'the column keeps its sequence');

# The refused attempt has left low IDs in the node's buffers.
$allocator->sql("SELECT leaf_advance_tag('order', 90001)");
is($node->sql($attach), 'order', 'following the hint is enough');
cmp_ok($node->sql('INSERT INTO orders DEFAULT VALUES RETURNING id'),
	'>', 90000, 'the next ID is above the old sequence');
is($node->sql($attach), 'order', 'attach can be run again');

$node->sql('INSERT INTO orders DEFAULT VALUES');
is($node->sql('SELECT percent_used IS NOT NULL FROM leaf_columns'),
	't', 'leaf_columns measures by the buffers');

fails_with($node->attempt("SELECT $_"), '55000', qr/allocator|node/, "$_ is refused")
  for "leaf_detach('orders', 'id')", 'leaf_detach_all()', 'leaf_sync()', 'leaf_rewind()';
fails_with($allocator->attempt('SELECT leaf_rewind()'), '55000', qr/served a node/, 'the allocator cannot rewind either');

# Two shards run the same migration, with a login that administers tags.
$allocator->sql("SELECT leaf_grant_admin('node')");
my @shards = ($node->session, add_database($node, 'other'));
my $attach_all = 'SELECT biz_tag, outcome FROM leaf_attach_all(dry_run => %s)';
my $tags = "SELECT biz_tag, max_step FROM leaf_alloc WHERE biz_tag <> 'order'";

$_->sql('CREATE TABLE notes (id smallserial)') for @shards;
$shards[1]->sql('INSERT INTO notes VALUES (7000)');
is($shards[0]->sql(sprintf $attach_all, 'true'), 'public.notes.id|attached', 'a node has a dry run');
is($allocator->sql($tags), '', 'which creates no tag');

is($shards[0]->sql(sprintf $attach_all, 'false'), 'public.notes.id|attached', 'the first shard attaches');
is($allocator->sql($tags), 'public.notes.id|16', 'and creates the tag on the allocator, sized for the column');
is($shards[1]->sql(sprintf $attach_all, 'false'), 'public.notes.id|attached', 'the second shard attaches');
cmp_ok($shards[1]->sql('INSERT INTO notes DEFAULT VALUES RETURNING id'), '>', 7000, 'and advances it');
all_unique([ map { split /\n/, $_->sql('INSERT INTO notes SELECT FROM generate_series(1, 40) RETURNING id') } @shards ],
	'the shards share no key');

$node->sql('CREATE ROLE stranger LOGIN');
fails_with($node->attempt("SELECT leaf_next_id('public.notes.id')", user => 'stranger'),
	'42501', qr/notes/, 'the tag is closed on the node');

$node->sql('INSERT INTO orders VALUES (5000000)');
$node->sql($attach);
cmp_ok($node->sql('INSERT INTO orders DEFAULT VALUES RETURNING id'),
	'>', 5_000_000, 'a tag that the node has drawn from is advanced too');

$_->sql('CREATE TABLE grown (id serial PRIMARY KEY)') for $allocator, $node;
$allocator->sql('INSERT INTO grown SELECT FROM generate_series(1, 5000)');
cmp_ok($node->sql("SELECT FROM leaf_attach('grown', 'id'); INSERT INTO grown DEFAULT VALUES RETURNING id"),
	'>', 5000 + 2**24, "a node that attaches first leaves room above the allocator's sequence");

$allocator->sql("SELECT leaf_drop_tag('order')");
fails_with($node->attempt($attach), '42704', qr/"order"/, 'but is not created again');
is($node->sql('SELECT count(*) FROM leaf_alloc'), 0, 'no local tag appears');

done_testing();
