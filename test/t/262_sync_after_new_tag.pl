# A tag that is restarted or remade starts above its indexed, followed columns,
# also for connections that have drawn from it before.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');
my $number = 0;

for my $change (
	q{SELECT leaf_restart_tag('TAG', 1)},
	q{SELECT leaf_drop_tag('TAG'); SELECT leaf_create_tag('TAG')},
	q{DELETE FROM leaf_alloc WHERE biz_tag = 'TAG'; INSERT INTO leaf_alloc (biz_tag) VALUES ('TAG')},
	q{SELECT leaf_drop_tag('TAG'); SELECT leaf_create_tag('other'); UPDATE leaf_alloc SET biz_tag = 'TAG' WHERE biz_tag = 'other'})
{
	my $table = 'orders_' . ++$number;
	my $edit = $change =~ s/TAG/$table/gr;
	my ($session, $other) = map { $node->session } 1, 2;

	followed_table($node, $table);
	$node->sql("INSERT INTO $table VALUES (5000)");
	insert($session, $table) for 1 .. 3;
	$node->sql($edit);
	is(insert($session, $table), 5004, "draws resume above the rows after $change");

	$other->sql("BEGIN; $edit");
	$session->submit("INSERT INTO $table DEFAULT VALUES RETURNING id");
	$session->wait_until_blocked;
	$other->sql('COMMIT');
	is($session->output, 5005, '... as does one that waited for the edit');

	$other->sql("BEGIN; LOCK $table");
	$node->sql($edit);
	$other->sql('COMMIT');
	is(insert($session, $table), 5006, '... and one after an edit that found the table locked');
}

my ($session, $editor) = map { $node->session } 1, 2;

followed_table($node, 'owned');
$node->sql(q{CREATE ROLE app; ALTER TABLE owned OWNER TO app; SELECT leaf_grant_tag('owned', 'app')});
$node->sql('INSERT INTO owned VALUES (5000)');
$editor->sql(q{BEGIN; SELECT leaf_drop_tag('owned'); SELECT leaf_create_tag('owned'); SELECT leaf_grant_tag('owned', 'app')});
$session->submit('INSERT INTO owned DEFAULT VALUES RETURNING id');
$session->wait_until_blocked;
$editor->sql('COMMIT');
cmp_ok($session->output, '>', 5000, 'a table counts whose owner is granted the new tag in the same transaction');

$node->sql('DELETE FROM leaf_alloc');
$editor->sql("SET leaf.allocator = 'host=@{[ $node->basedir ]} port=@{[ $node->port ]} dbname=postgres'");
is($editor->sql(q{INSERT INTO leaf_alloc (biz_tag, max_id) VALUES ('orders_1', 10) RETURNING max_id}),
	10, "a node's row is left as it is, and needs no allocator");

done_testing();
