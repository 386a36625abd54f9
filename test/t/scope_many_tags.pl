# What a connection remembers of the tags of scopes is bounded.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $session = start_node('main')->session;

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
