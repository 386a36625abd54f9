# Followed columns on a subscriber and on a node.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use LeafTest::Keys;
use Test::More;

my $source = start_allocator('source', allows_streaming => 'logical');
my $target = start_node('target');

sub publish
{
	my ($ids) = @_;

	$source->sql("INSERT INTO orders $ids");
	$source->wait_for_catchup('shop', 'replay', $source->lsn('write'));
	return;
}

subtest 'a subscriber' => sub {
	followed_table($_, 'orders') for $source, $target;
	$source->sql('INSERT INTO orders SELECT generate_series(1, 5000); CREATE PUBLICATION shop FOR TABLE orders');
	$target->sql("CREATE SUBSCRIPTION shop CONNECTION '@{[ $source->connstr ]} dbname=postgres' PUBLICATION shop");
	$target->wait_for("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");

	my $session = $target->session;
	my $draw = sub { $session->sql("SELECT leaf_next_id('orders')") };
	my $versions = 'SELECT (ctid::text::point)[1] FROM leaf_alloc';
	is($draw->(), 5001, 'follows the first copy');

	my $before = $target->sql($versions);
	publish('SELECT g * 10000000::bigint FROM generate_series(1, 50) g');
	is($target->sql($versions) - $before, 1, 'writes once for a transaction');
	is($draw->(), 500000001, 'and follows it');

	$target->sql('ALTER TABLE orders DISABLE TRIGGER ALL; ALTER TABLE orders ENABLE TRIGGER ALL');
	$draw->();
	publish('VALUES (600000000)');
	is($draw->(), 600000001, 'also when its trigger no longer fires for the subscription');
	publish('VALUES (700000000)');
	$target->sql('DROP SUBSCRIPTION shop');
	is($draw->(), 700000001, 'up to the last row');
};

subtest 'a node' => sub {
	$source->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('item', 1000, 1000)");
	my $node = add_database($target, 'shard', 'leaf.allocator' => address($source));
	my $reserved = "SELECT max_id FROM leaf_alloc WHERE biz_tag = 'item'";

	$node->sql("CREATE TABLE item (id bigint DEFAULT leaf_next_key('item')); SELECT leaf_follow('item', 'id')");
	is(insert($node, 'item'), 1, 'draws from the allocator');
	$node->sql('INSERT INTO item VALUES (50)');
	is(insert($node, 'item'), 51, 'skips within its buffers');
	is($node->sql('SELECT lastval()'), 51, 'sets lastval()');
	$node->sql('INSERT INTO item VALUES (9000000)');
	cmp_ok($source->sql($reserved), '<', 9000000, 'and leaves the allocator alone');

	my $unknown = "CREATE TABLE novel (id bigint DEFAULT leaf_next_key('public.novel.id')); INSERT INTO novel DEFAULT VALUES";
	fails_with($node->attempt($unknown), '42704', qr/not created unasked/, 'no tag appears on a node');
	fails_with($source->attempt($unknown), '42704', qr/not created unasked/, 'nor on an allocator');
};

done_testing();
