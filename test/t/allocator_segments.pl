# Segments and blocks from an allocator that is up.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $server = start_member('node', address($allocator));
my $admin = $allocator->session;
my $busy = $server->session;
my $quiet = add_database($server, 'quiet');
my $prefetched = 'SELECT next_segment IS NOT NULL FROM leaf_segments';

$admin->sql("SELECT leaf_create_tag('order', step => 100)");
is(take($busy, $ORDER), 1, 'a node draws from the first segment');
is(take($quiet, $ORDER), 101, 'another gets the second');
is(take($admin, $ORDER), 201, 'the allocator draws beside its nodes');
is($admin->sql('SELECT max_id FROM leaf_alloc'), 301, 'all three are reserved on the allocator');
is($busy->sql('SELECT count(*) FROM leaf_alloc'), 0, 'the node needs no row');
is($busy->sql("SELECT leaf_last_id('order')"), 1, 'leaf_last_id works on a node');
is($busy->sql('SELECT biz_tag, current_segment, buffered FROM leaf_segments'),
	'order|[1,101)|99', 'leaf_segments shows the buffer');

is_deeply([ take_block($busy, 5000) ], [ 301 .. 5300 ], 'a block comes from the allocator');
fails_with($busy->attempt("SELECT leaf_reserve('order', 9223372036854775807)"),
	'2200H', qr/exhausted/, 'a block that does not fit is refused');

$busy->sql('BEGIN READ ONLY');
is(take($busy, $ORDER), 2, 'a read-only transaction may draw');
is(scalar(() = take_block($busy, 3)), 3, 'and reserve');
is(worker_of(take($busy, $SNOWFLAKE)), 1, 'and draw a snowflake ID');
$busy->sql('ROLLBACK');

take($busy, $ORDER, 20);
$server->wait_for($prefetched);
take($busy, $ORDER, 85);
is($busy->sql('SELECT stalls FROM leaf_segments'), 1, 'the second segment is fetched ahead');

all_rising([ take($busy, $ORDER, 20_000) ], 'IDs rise across segments');
cmp_ok($busy->sql('SELECT step FROM leaf_segments'), '>=', 12_800, 'a busy node gets larger segments');
take($quiet, $ORDER, 20);
$server->wait_for($prefetched, db => 'quiet');
is($quiet->sql('SELECT step FROM leaf_segments'), 100, 'a quiet one keeps the smallest');
is($admin->sql('SELECT step FROM leaf_alloc'), 100, 'and the row keeps its step');

# Edits reach a node with its next segment.
$admin->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('edited', 100, 100)");
my $edited = "leaf_next_id('edited')";
take($busy, $edited);
$admin->sql("SELECT leaf_advance_tag('edited', 7000)");
is(take($busy, $edited, 99), 100, 'an advance leaves the buffer alone');
$server->wait_for("$prefetched WHERE biz_tag = 'edited'");
is(take($busy, $edited), 7000, 'and shows in the next segment');
$admin->sql("SELECT leaf_drop_tag('edited')");
is(take($busy, $edited, 99), 7099, 'a dropped tag lasts as long as the buffer');
fails_with($busy->attempt("SELECT $edited"), '42704', qr/on the allocator, tag "edited"/, 'and no longer');

fails_with($busy->attempt("SELECT $_"), '55000', qr/uses an allocator/, "$_ is refused on a node")
  for "leaf_create_tag('new')", "leaf_drop_tag('order')", "leaf_advance_tag('order', 1)",
  "leaf_restart_tag('order', 1)";

my $strange = q{$$o'r"d\\\\er, $1 é$$};
$admin->sql("SELECT leaf_create_tag($strange, 42)");
is($busy->sql("SELECT leaf_next_id($strange)"), 42, 'a tag travels as text');

# One locked tag delays no other, even while the node is asking for it.
$admin->sql("SELECT leaf_create_tag('locked'), leaf_create_tag('free', step => 1)");
$admin->sql("BEGIN; SELECT leaf_advance_tag('locked', 500)");
my $locked = "SELECT leaf_next_id('locked')";
times_out($server, $locked, qr/on the allocator, another transaction holds/, 'a locked tag is named as the cause');

my $waiter = $server->session->submit($locked);
$waiter->wait_until_blocked('Extension');
is(take($busy, "leaf_next_id('free')", 100), 100, 'another tag is refilled meanwhile');
$busy->sql("SELECT pg_cancel_backend(${\ $waiter->pid})");
fails_with($waiter->result, '57014', qr/canceling/, 'the wait can be canceled');

$waiter->submit($locked)->wait_until_blocked('Extension');
$admin->sql('COMMIT');
is($waiter->output, 500, 'the waiter goes on after the commit, and sees the edit');

nothing_repeated();
done_testing();
