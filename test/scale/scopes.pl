# The last of very many scopes cost no more than the first, and the shared memory
# of idle ones is used again.  SCOPES is how many there are.

use strict;
use warnings FATAL => 'all';

BEGIN { $ENV{PG_TEST_TIMEOUT_DEFAULT} //= 3600 }

use LeafTest;
use LeafTest::Fleet qw(configure);
use LeafTest::Memory;
use Test::More;
use Time::HiRes qw(time);

my $PARTS = 5;
my $part_size = int(($ENV{SCOPES} || 50_000) / $PARTS);

my $node = start_node('main', conf => MEASURABLE . <<~'CONF');
	autovacuum = off
	shared_buffers = 256MB
	leaf.idle_timeout = 0
	CONF

$node->sql(<<~'SQL');
	CREATE ROLE clerk LOGIN IN ROLE pg_read_all_stats;
	SELECT leaf_create_tag('order'), leaf_grant_tag('order', 'clerk');
	SQL
my $session = $node->session(user => 'clerk');

# Draws once from each scope of a part, and returns how many gave this ID.
sub draw_part
{
	my ($part, $expected) = @_;
	my $began = time;
	my $count = $session->sql(<<~"SQL");
		SELECT count(*) FROM generate_series(1, $part_size) n
		WHERE leaf_next_scoped_id('order', $part * $part_size + n) = $expected
		SQL

	diag sprintf 'ID %d of %d scopes, part %d: %.0f us each', $expected, $part_size, $part, (time - $began) * 1e6 / $part_size;
	return $count;
}

# A worker reports its statistics when it leaves.
sub pages_read
{
	$session->sql('SELECT pg_stat_force_next_flush()');
	$node->sql("SELECT pg_terminate_backend(pid, 600000) FROM pg_stat_activity WHERE backend_type = 'leaf worker'");
	return $node->sql(<<~'SQL');
		SELECT sum(heap_blks_read + heap_blks_hit + idx_blks_read + idx_blks_hit)
		FROM pg_statio_user_tables WHERE relname LIKE 'leaf\_%'
		SQL
}

my (@pages, @bytes);
for my $part (1 .. $PARTS)
{
	my ($pages, $bytes) = (pages_read(), shared_memory($node));

	is(draw_part($part, 1), $part_size, "part $part: every new scope starts at 1");
	push @pages, (pages_read() - $pages) / $part_size;
	push @bytes, (shared_memory($node) - $bytes) / $part_size;
	diag sprintf 'for each: %.1f pages read, %.0f bytes of shared memory', $pages[-1], $bytes[-1];
}

# The margins are for another level of the indexes, and hash tables that double.
cmp_ok($pages[-1], '<', 1.5 * $pages[0], 'work grows linearly');
cmp_ok($bytes[-1], '<', 1.5 * $bytes[0], 'shared memory grows linearly');
cmp_ok(backend_memory($session), '<', 32 * 1024 * 1024, 'the backend does not remember them all');

# The draw brings a worker back.
configure($node, 'leaf.idle_timeout' => '1s');
$session->sql("SELECT leaf_next_id('order')");
$node->wait_for('SELECT pg_sleep(1) IS NOT NULL AND NOT EXISTS (SELECT FROM leaf_buffers())');
configure($node, 'leaf.idle_timeout' => 0);

my $full = shared_memory($node);
is(draw_part(0, 1), $part_size, 'more scopes come when the others are idle');
is(draw_part(1, 2), $part_size, 'idle ones come back without a gap');
my $growth = shared_memory($node) - $full;
diag "shared memory has grown by $growth bytes, from $full";

# Without reuse it would be two parts' worth.  It is not zero, because names may
# move to pages that were allocated before but never written.
cmp_ok($growth, '<', $bytes[0] * $part_size, 'in memory that is used again');

my $began = time;
my $scopes = ($PARTS + 1) * $part_size;
is($node->sql("WITH old AS (DELETE FROM leaf_alloc WHERE biz_tag <> 'order' RETURNING 1) SELECT count(*) FROM old"),
	$scopes, 'one statement removes them all');
diag sprintf 'removing %d scopes: %.0f us each', $scopes, (time - $began) * 1e6 / $scopes;

done_testing();
