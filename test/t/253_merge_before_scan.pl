# A followed table without an index is scanned if its trigger is newer than the
# tag's row.  A dump that merges into that row writes it, as does an edit that
# began before the trigger was there, and neither must take the sign away.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');

partitioned_table($node, $_) for qw(merged ahead waited);
$node->sql(attach_partition($_)) for qw(merged ahead);
$node->sql(<<~'SQL');
	SET check_function_bodies = off;
	SET row_security = off;
	INSERT INTO leaf_alloc (biz_tag, max_id) VALUES ('merged', 5), ('ahead', 20000);
	SQL
is(insert($node, 'merged'), 9001, 'a partition is read although a dump has since brought the tag');
is(insert($node, 'ahead'), 20000, 'a dump that is above the partition keeps its max_id');

# Runs a command while an edit waits for the tag's row.
sub during_edit
{
	my ($tag, $command) = @_;
	my ($holder, $editor) = ($node->session, $node->session);
	my $edit = "UPDATE leaf_alloc SET description = 'edited' WHERE biz_tag = '$tag'";

	$editor->sql($edit);
	$holder->sql("BEGIN; SELECT FROM leaf_alloc WHERE biz_tag = '$tag' FOR UPDATE");
	$editor->submit($edit)->wait_until_blocked;
	$node->sql($command);
	$holder->sql('COMMIT');
	$editor->output;
	return;
}

during_edit(waited => attach_partition('waited'));
is(insert($node, 'waited'), 9001, 'a partition is read that came while an edit waited for the row');

# A restore creates the trigger after the rows.
$node->sql(<<~'SQL');
	SELECT leaf_create_tag('restored');
	CREATE TABLE restored (id bigint DEFAULT leaf_next_key('restored'));
	SELECT leaf_follow('restored', 'id');
	SQL
my $trigger = $node->sql("SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = 'restored'::regclass");
$node->sql("SELECT leaf_follow('restored', 'id', false); INSERT INTO restored VALUES (9000)");
during_edit(restored => "$trigger; ALTER TABLE restored ENABLE ALWAYS TRIGGER leaf_follow_restored_id");
is(insert($node, 'restored'), 9001, "so is a table that got the tag's first trigger meanwhile");

done_testing();
