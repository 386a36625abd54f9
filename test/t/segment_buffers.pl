# The two buffers, the prefetch, and the rule for a segment's size.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet qw(add_database);
use Test::More;

my $node = start_node('main', clock => 1);
my $session = $node->session;

sub draw
{
	my ($tag, $count) = @_;
	return $session->sql(
		"SELECT max(leaf_next_id('$tag')) FROM generate_series(1, $count)");
}

# Columns of leaf_segments, once the worker has served all requests and left
sub settled
{
	my ($tag, $columns) = @_;

	$session->sql("SELECT leaf_reserve('barrier', 1)");
	$node->wait_for_no_worker;
	return $session->sql(
		"SELECT $columns FROM leaf_segments WHERE biz_tag = '$tag'");
}

my $buffers =
  'max_id, next_id, buffered, current_segment, next_segment, refills, stalls';

$session->sql("SELECT leaf_create_tag('order'), leaf_create_tag('barrier')");
draw('order', 100);
is(settled('order', $buffers),
	'1001|101|900|[1,1001)||1|1',
	'nothing is fetched ahead at 10%');

draw('order', 1);
is(settled('order', $buffers),
	'2001|102|1899|[1,1001)|[1001,2001)|2|1',
	'one more ID starts the prefetch');

is(draw('order', 999), 1100, 'draws go on into the next segment');
is(settled('order', $buffers),
	'2001|1101|900|[1001,2001)||2|1',
	'with no stall, and no prefetch before 10% of that');

# A prefetch that meets a lock is given up, and tried again later.
my $holder = $node->session;
$holder->sql("BEGIN; SELECT FROM leaf_alloc WHERE biz_tag = 'order' FOR UPDATE");
is(draw('order', 1), 1101, 'a draw does not wait for its prefetch');
is(settled('order', 'refills'), 2, 'nor does the worker wait for the lock');
$holder->sql('COMMIT');
draw('order', 101);
is(settled('order', 'next_segment, stalls'),
	'[2001,4001)|1',
	'a tenth of a segment later, the prefetch succeeds');

# Lets minutes pass, draws until a segment is reserved, and returns its size.
my $minutes_passed = 0;

sub size_after
{
	my ($minutes) = @_;

	$node->set_clock(60 * ($minutes_passed += $minutes));
	my ($refills, $until_prefetch) = split /\|/, $session->sql(<<~'SQL');
		SELECT refills, coalesce(lower(coalesce(next_segment, current_segment)) + step / 10 + 1 - next_id, 1)
		FROM leaf_segments WHERE biz_tag = 'sized'
		SQL

	draw('sized', $until_prefetch);
	return wait_until('the segment arrives', sub { $session->sql(<<~"SQL") });
		SELECT step FROM leaf_segments, coalesce(next_segment, current_segment) latest
		WHERE biz_tag = 'sized' AND refills = $refills + 1 AND step = upper(latest) - lower(latest)
		SQL
}

# The unit test has the exact limits; these leave minutes for a slow machine.
sub sizes_after
{
	return join ' ', map { size_after($_) } @_;
}

$session->sql(
	"INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('sized', 100, 1000)"
);
is(sizes_after(0, 0), '100 100', "the first two segments have the row's step");
is(sizes_after(0, 10, 0), '200 400 800', 'within 15 minutes the size doubles');
is(sizes_after(0), '800', 'unless that would pass max_step');
is(sizes_after(31), '400', 'after 30 minutes it halves');
is(sizes_after(16, 25), '400 400', 'in between it stays');
is(sizes_after(31, 600, 31), '200 100 100', 'it is never below the step');

$session->sql(
	"UPDATE leaf_alloc SET step = 3000 WHERE biz_tag = 'sized'");
is(sizes_after(0, 0, 31),
	'3000 3000 3000', 'with max_step below step, it is fixed');

$session->sql(<<~'SQL');
	UPDATE leaf_alloc SET step = 100, max_step = 100000 WHERE biz_tag = 'sized';
	ALTER SYSTEM SET leaf.segment_duration = '2h';
	SELECT pg_reload_conf();
	SQL
$node->wait_for("SELECT current_setting('leaf.segment_duration') = '2h'");
settled('sized', 'step');
is(sizes_after(100, 200, 300),
	'6000 6000 3000', 'leaf.segment_duration sets the pace');

# A statement draws from its own tag, however like the last statement's it is.
$session = add_database($node, 'similar_tags');
my %next = (order => 1000, orders => 2000, older => 3000);

$session->sql("SELECT leaf_create_tag('$_', $next{$_})") for keys %next;
$session->sql('CREATE TABLE names AS SELECT biz_tag FROM leaf_alloc');

my @tags = qw(order order orders orders order older order);
my %statements = (
	'a constant' => "SELECT leaf_next_id('%s')",
	'a column' => "SELECT leaf_next_id(biz_tag) FROM names WHERE biz_tag = '%s'");

for my $kind (sort keys %statements)
{
	is_deeply(
		[ map { $session->sql(sprintf $statements{$kind}, $_) } @tags ],
		[ map { $next{$_}++ } @tags ],
		"with the tag in $kind");
}

done_testing();
