# The shared memory of dropped tags, extensions and databases is used again.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Memory;
use Test::More;

# Statistics would take dynamic shared memory too.
my $node = start_node('main', conf => MEASURABLE . 'track_counts = off');
my $round = 0;

# Buffers segments of 500 tags with long names, which no round has had before.
sub fill
{
	my ($db) = @_;

	$round++;
	$node->sql(<<~"SQL", db => $db);
		CREATE EXTENSION IF NOT EXISTS leaf;
		INSERT INTO leaf_alloc (biz_tag) SELECT rpad('$round.' || n, 128, '-') FROM generate_series(1, 500) n;
		SELECT count(leaf_next_id(biz_tag)) FROM leaf_alloc;
		SQL
	return;
}

$node->sql("SELECT leaf_create_tag('first'); SELECT leaf_next_id('first'); TRUNCATE leaf_alloc");
my $empty = shared_memory($node);
fill('postgres');
my $one_round = shared_memory($node) - $empty;
cmp_ok($one_round, '>', 500 * 128, 'tags take shared memory');

# Losing only the names, or only the rest, would add a round's worth.
sub is_reused
{
	my ($name, $cycle) = @_;

	$cycle->();
	my $before = shared_memory($node);
	$cycle->() for 1 .. 4;
	return cmp_ok(shared_memory($node) - $before, '<', $one_round / 2, $name);
}

for my $removal (
	'SELECT leaf_drop_tag(biz_tag) FROM leaf_alloc',
	'TRUNCATE leaf_alloc',
	'DROP EXTENSION leaf')
{
	is_reused("memory is reused after $removal", sub { $node->sql($removal); fill('postgres') });
}

# Copies of a template never run the install script, so only workers clean up.
$node->sql('CREATE EXTENSION leaf', db => 'template1');
for my $oid ('', 'OID 50000')
{
	is_reused(
		'memory is reused after DROP DATABASE' . ($oid && ', if the OID comes again'),
		sub {
			$node->sql("CREATE DATABASE brief STRATEGY file_copy $oid");
			fill('brief');
			$node->sql('DROP DATABASE brief');
		});
}

done_testing();
