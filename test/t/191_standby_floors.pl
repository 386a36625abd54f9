# What becomes of the floors that a node has gathered as a standby.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $node = start_member('node', address($allocator));
my $standby = $node->start_standby('standby');

$allocator->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100), ('passed', 100, 100)");
$standby->sql("SELECT $ORDER, leaf_next_id('passed')");

$standby->promote;
$standby->sql("SELECT leaf_reserve('passed', 1)");
$standby->restart;
$allocator->sql("SELECT leaf_restart_tag('order', 1)");
fails_with($standby->attempt("SELECT $ORDER"), '55000', qr/is behind/, 'after a promotion, its own floors last');

done_testing();
