# An idle buffer stays for as long as it has the only copy of a node's floor.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $node = start_member('node', address($allocator), conf => 'leaf.idle_timeout = 100ms');
my $holder = $node->session;

$allocator->sql("INSERT INTO leaf_alloc (biz_tag) VALUES ('order'), ('witness')");

$node->sql("SELECT $ORDER");
$holder->sql('BEGIN; SELECT FROM leaf_floor FOR UPDATE');
$node->sql("SELECT leaf_reserve('order', 4000)");

# A tag that falls idle later shows by leaving that the first has had its turn.
$node->sql("SELECT leaf_next_id('witness')");
$node->wait_for("SELECT count(*) = 0 FROM leaf_buffers() WHERE biz_tag = 'witness'");
is($node->sql('SELECT biz_tag FROM leaf_buffers()'), 'order', 'a buffer stays while its row of leaf_floor is locked');

$holder->sql('COMMIT');
$node->wait_for('SELECT count(*) = 0 FROM leaf_buffers()');
is($node->sql("SELECT floor_id FROM leaf_floor WHERE biz_tag = 'order'"), 5001, 'and leaves when the floor is stored');

# Here the witness is a draw that fails, whose buffer has an error and no floor.
my $standby = $node->start_standby('standby');
my $nowhere = address($allocator, dbname => 'missing');
$standby->sql("SELECT $ORDER");
times_out($standby->session, "SET leaf.allocator = '$nowhere'; SELECT leaf_next_id('witness')",
	qr/could not connect/, 'a standby fails to draw from another tag');
$standby->wait_for("SELECT count(*) = 0 FROM leaf_buffers() WHERE biz_tag = 'witness'");
is($standby->sql('SELECT biz_tag FROM leaf_buffers()'), 'order', 'and keeps the buffer whose floor it cannot store');

# What becomes of the floors that a node has gathered as a standby.
my $buffers = "SELECT string_agg(biz_tag, ' ' ORDER BY biz_tag) FROM leaf_segments";

$allocator->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('passed', 100, 100)");
$standby->sql("SELECT leaf_next_id('passed')");
$node->sql("SELECT leaf_next_id('passed')");
wait_until('an idle buffer is freed', sub { $standby->sql($buffers) ne 'order passed' });
is($standby->sql($buffers), 'order', "an idle buffer stays only while its floor is above the primary's");

configure($standby, 'leaf.idle_timeout' => '1h');
$standby->promote;
$standby->restart;
$allocator->sql("SELECT leaf_restart_tag('order', 1)");
fails_with($standby->attempt("SELECT $ORDER"), '55000', qr/is behind/, 'after a promotion, its own floors last');

done_testing();
