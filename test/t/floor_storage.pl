# A node that can write keeps its floors in leaf_floor, until it is told to forget.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $node = start_member('node', address($allocator));
my $floors = 'SELECT biz_tag, floor_id FROM leaf_floor ORDER BY 1';
my $restart = "SELECT leaf_restart_tag('order', 1)";
my $behind = qr/tag "order" is behind/;

# IDs are meant to repeat here, so they stay out of the ledger.
my $draw = "SELECT $ORDER";

$allocator->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100), ('other', 10, 10)");
$node->sql("$draw, leaf_next_id('other')");
is($node->sql($floors), "order|101\nother|11", 'a segment raises the floor');
$node->sql("BEGIN READ ONLY; SELECT leaf_reserve('order', 50); ROLLBACK");
is($node->sql($floors), "order|151\nother|11", 'so does a block, in a transaction that writes nothing');
is($node->sql('SELECT count(*) FROM leaf_alloc'), 0, 'a floor is not a tag');

$allocator->sql($restart);
$node->crash_restart;
fails_with($node->attempt($draw), '55000', $behind, 'the floor outlasts a crash');

$node->sql("CREATE ROLE clerk LOGIN IN ROLE pg_read_all_data; CREATE DATABASE restored STRATEGY file_copy");
$node->sql($node->sql("\\! pg_dump --username=clerk --dbname=\"${\ $node->connstr('postgres')}\""),
	db => 'restored');
fails_with($node->attempt($draw, db => 'restored'), '55000', $behind, "and an ordinary role's dump");

my $other = add_database($allocator, 'other');
$other->sql("SELECT leaf_grant_node('node'), leaf_create_tag('order')");
fails_with($node->attempt("SET leaf.allocator = '${\ address($allocator, dbname => 'other')}'; $draw"),
	'55000', $behind, 'it holds for another allocator');
$node->sql('ALTER SEQUENCE leaf_node RESTART; ALTER SEQUENCE leaf_node_copy RESTART', db => 'restored');
fails_with($node->attempt("SET leaf.allocator = ''; SELECT leaf_create_tag('order'); $draw", db => 'restored'),
	'55000', $behind, "and for the database's own tag");
is($node->sql("SET leaf.allocator = ''; $restart \\g /dev/null\n$draw", db => 'restored'),
	1, 'until that is restarted');

# Forgetting
my $forget = "SELECT leaf_forget_tag('order')";
my $client = $node->session;
fails_with($node->attempt($forget, user => 'clerk'), '42501', qr/permission denied/, 'not everyone may forget');
fails_with($client->attempt("BEGIN; $forget; ROLLBACK; $draw"), '55000', $behind, 'a rollback keeps the floor');
$node->sql($forget);
is($node->sql($floors), 'other|11', 'leaf_forget_tag drops one floor');
is($client->sql($draw), 1, 'and an open connection follows the restarted tag');

$allocator->sql($restart);
$node->sql($forget);
is($client->sql($draw), 1, 'it drops the buffered IDs too, which the allocator would grant again');

# Writing a floor
my $locker = $node->session;
$locker->sql('BEGIN; LOCK leaf_floor IN EXCLUSIVE MODE');
my $reserve = "SELECT upper(leaf_reserve('order', 100))";
is($client->sql($reserve), 201, 'a lock on leaf_floor holds up no reservation');
$locker->sql('COMMIT');
$node->wait_for("SELECT floor_id > 101 FROM leaf_floor WHERE biz_tag = 'order'");
is($node->sql($floors), "order|201\nother|11", 'whose floor is written afterwards');

my $standby = $node->start_standby('standby');
my $before = $node->sql($floors);
ok($standby->sql($draw), 'a standby draws, though it cannot write a floor');
is($node->sql($floors), $before, "and leaves its primary's alone");
$standby->stop;

configure($node, synchronous_standby_names => 'standby');
my $end = $node->sql($reserve);
like($node->sql($floors), qr/^order\|$end$/m, 'a floor is written without waiting for a standby');

done_testing();
