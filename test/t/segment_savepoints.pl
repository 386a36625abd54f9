# IDs that a transaction drew under a lock that it still holds stay used,
# whatever the row was called at the time.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main', conf => 'max_prepared_transactions = 1');
my $session = $node->session;

sub rename_tag
{
	my ($old, $new) = @_;
	return "UPDATE leaf_alloc SET biz_tag = '$new' WHERE biz_tag = '$old';";
}

sub draw
{
	my ($tag, $count) = (@_, 1);
	return "SELECT leaf_next_id('$tag') FROM generate_series(1, $count);";
}

# Each draws only from the row that starts as "a", and ends with it called so.
my %cases = (
	'a rename' => rename_tag(a => 'b') . draw('b'),
	'draws on both sides of a rename' => draw('a', 15) . rename_tag(a => 'b') . draw('b', 15),
	'two renames' => rename_tag(a => 'b') . draw('b') . rename_tag(b => 'c') . draw('c'),
	'a rename and its reverse' => rename_tag(a => 'b') . draw('b') . rename_tag(b => 'a') . draw('a'),
	"another tag's name" => rename_tag(other => 'c') . rename_tag(a => 'other') . draw('other'),
	'a released savepoint' => 'SAVEPOINT t;' . rename_tag(a => 'b') . draw('b') . 'RELEASE t;',
	'a rename, then a delete' => rename_tag(a => 'b') . draw('b') . "SELECT FROM leaf_drop_tag('b');",
	'a block' => rename_tag(a => 'b') . "SELECT upper(leaf_reserve('b', 50)) - 1;",
	'more segments than are written one by one' => rename_tag(a => 'b') . draw('b', 12_000));

for my $name (sort keys %cases)
{
	for my $ending ('COMMIT', "PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'", draw('a') . 'COMMIT')
	{
		my @ids = grep { length } split /\n/, $session->sql(<<~"SQL");
			TRUNCATE leaf_alloc;
			INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('a', 10, 10), ('other', 10, 10);
			BEGIN;
			SELECT FROM leaf_alloc FOR UPDATE;
			SAVEPOINT s;
			$cases{$name}
			ROLLBACK TO s;
			$ending;
			@{[ draw('a') ]}
			SQL
		all_rising(\@ids, "$name, rolled back before $ending");
	}
}

# Past a number of reservations, a transaction writes max_id ahead of its needs.
for my $ending ('COMMIT', "PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'")
{
	is($session->sql(<<~"SQL"), "2500\n2501", "what was written ahead is no gap after $ending");
		BEGIN;
		TRUNCATE leaf_alloc;
		INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('a', 1, 1);
		SELECT max(leaf_next_id('a')) FROM generate_series(1, 2500);
		$ending;
		@{[ draw('a') ]}
		SQL
}

is($session->sql(<<~"SQL"), 't', 'the trimming does not undo an edit');
	BEGIN;
	LOCK leaf_alloc;
	SELECT max(leaf_next_id('a')) + 3 AS wanted FROM generate_series(1, 2500) \\gset
	SELECT leaf_advance_tag('a', :wanted) \\gset
	COMMIT;
	SELECT leaf_next_id('a') >= :wanted;
	SQL

done_testing();
