# What becomes of the floors that a node has gathered as a standby.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $node = start_member('node', address($allocator));
my $standby = $node->start_standby('standby', conf => 'leaf.idle_timeout = 100ms');
my $buffers = "SELECT string_agg(biz_tag, ' ' ORDER BY biz_tag) FROM leaf_segments";

$allocator->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100), ('passed', 100, 100)");
$standby->sql("SELECT $ORDER, leaf_next_id('passed')");
$node->sql("SELECT leaf_next_id('passed')");
wait_until('an idle buffer is freed', sub { $standby->sql($buffers) ne 'order passed' });
is($standby->sql($buffers), 'order', "an idle buffer stays only while its floor is above the primary's");

configure($standby, 'leaf.idle_timeout' => '1h');
$standby->promote;
$standby->restart;
$allocator->sql("SELECT leaf_restart_tag('order', 1)");
fails_with($standby->attempt("SELECT $ORDER"), '55000', qr/is behind/, 'after a promotion, its own floors last');

done_testing();
