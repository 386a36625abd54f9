# When shared memory cannot grow, new scopes fail, tags in use go on, and idle
# scopes make room.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet qw(configure);
use LeafTest::Memory;
use Test::More;

my $node = start_node('main', conf => MEASURABLE . 'leaf.idle_timeout = 0');
my $session = $node->session;
my $directory = $node->data_dir . '/pg_dynshmem';

# Long names fill the memory sooner.
sub draw_scopes
{
	my ($first, $last) = @_;
	return $session->attempt(<<~"SQL");
		SELECT count(leaf_next_scoped_id('order', rpad(n::text, 120, '𝄞'))) FROM generate_series($first, $last) n
		SQL
}

$session->sql(<<~'SQL');
	INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 10, 10);
	SELECT leaf_next_id('order'), leaf_next_scoped_id('order', 'busy');
	SQL

# Each further piece of shared memory would be a new file here.
chmod 0500, $directory or die "could not protect $directory: $!";

like(draw_scopes(1, 100_000)->{message}, qr/shared memory/, 'a new scope fails, and says why');
my $fitted = $node->sql("SELECT count(*) FROM leaf_segments WHERE next_id IS NOT NULL");
note "$fitted scopes have fitted";

for my $client ($session, $node->session)
{
	is($client->sql(<<~'SQL'), '100|100', 'tags in use go on, over many segments');
		SELECT count(DISTINCT leaf_next_id('order')), count(DISTINCT leaf_next_scoped_id('order', 'busy'))
		FROM generate_series(1, 100)
		SQL
}
is($session->sql("SELECT leaf_next_number('order', 'new')"), 1, 'gapless counters need none');

configure($node, 'leaf.idle_timeout' => '100ms');
$node->wait_for('SELECT count(*) = 0 FROM leaf_segments WHERE next_id IS NOT NULL');
is(draw_scopes(200_001, 200_100)->{out}, 100, 'new scopes get the memory of idle ones');
is($session->sql("SELECT leaf_next_scoped_id('order', 'busy')"), 202, 'which go on without a gap');

chmod 0700, $directory;

# What a connection remembers of the tags of scopes is bounded.
configure($node, 'leaf.idle_timeout' => 0);
$session = $node->session;

# A transaction that holds the table makes its scopes without the worker.
sub memory_after
{
	my ($first, $last) = @_;

	$session->sql("BEGIN; LOCK leaf_alloc; SELECT count(leaf_next_scoped_id('t', g)) FROM generate_series(${first}::bigint, $last) g; COMMIT");
	return $session->sql("SELECT total_bytes FROM pg_backend_memory_contexts WHERE name = 'leaf session tags'");
}

$session->sql("SELECT leaf_create_tag('t'), leaf_create_tag('plain', 7); SELECT leaf_next_id('plain')");
my $full = memory_after(10_001, 19_000);
is(memory_after(19_001, 30_000), $full, 'further scopes take no more memory');
is($session->sql("SELECT leaf_last_id('plain')"), 7, 'an ordinary tag is remembered');
cmp_ok($session->sql("SELECT leaf_next_scoped_id('t', 10001)"), '>', 1, 'a forgotten scope goes on');

done_testing();
