# Connections whose leaf.allocator strings reach one allocator share buffers and
# a lease.  Those that reach different allocators never do.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $node = start_member('node', address($allocator));

sub session_with
{
	my $session = $node->session;

	$session->sql("SET leaf.allocator = '${\ address(@_)}'");
	return $session;
}

$allocator->sql("SELECT leaf_create_tag('order')");
my $old = $node->session;
take($old, $ORDER);
my $worker_id = worker_of(take($old, $SNOWFLAKE));

$node->sql("ALTER DATABASE postgres SET leaf.allocator = '${\ address($allocator, keepalives_idle => 2)}'");
my $new = $node->session;
is_deeply([ map { scalar take($_, $ORDER) } ($new, $old) x 25 ],
	[ 2 .. 51 ], 'old and new connections take turns at one segment');
is($allocator->sql('SELECT max_id FROM leaf_alloc'), 1001, 'and reserve no other');

my $lease = 'SELECT worker_id, leased_until FROM leaf_worker';
my $before = $allocator->sql($lease);
is_deeply([ map { worker_of(take($_, $SNOWFLAKE)) } ($new, $old) x 5 ],
	[ ($worker_id) x 10 ], 'they have one worker ID');
is($allocator->sql($lease), $before, 'whose lease is not asked for again');

all_rising([ map { take($_, $ORDER, 700) } ($new, $old) x 5 ], 'IDs rise across both, and across segments');

times_out(session_with($allocator, user => 'nobody_at_all'),
	"SELECT $ORDER", qr/does not exist/, 'a string that reaches nothing gets no buffered ID');
my $last = take($old, $ORDER);
is(take($new, $ORDER), $last + 1, 'and disturbs no other');

my $next = take($old, $ORDER) + 1;
$allocator->stop;
is_deeply([ map { scalar take($_, $ORDER) } $new, $old ],
	[ $next, $next + 1 ], 'sharing goes on in an outage');
$allocator->start;

my $other = add_database($allocator, 'other');
$other->sql("SELECT leaf_grant_node('node'), leaf_create_tag('order', 5000000)");
is(take(session_with($allocator, dbname => 'other'), $ORDER),
	5_000_000, 'another database of that server is another allocator');
fails_with($old->attempt("SELECT $ORDER"), '55000', qr/is behind/, 'whose buffers the first one does not get');

for ('host=a,b port=1,2,3', 'host=a,b,c port=1,2', 'port=1,2', 'host=a,b hostaddr=127.0.0.1')
{
	fails_with($new->attempt("SET leaf.allocator = '$_'"), '22023', qr/lists of unequal length/, "$_ is refused");
}
is($node->attempt("LOAD 'leaf'; SET leaf.allocator = 'host=a,b port=1'")->{err}, '', 'one port serves all hosts');

SKIP:
{
	skip 'libpq balances from version 16 on', 1 if $node->pg_version < 16;

	# Both hosts are the allocator's, and tell apart by the error of a login that it lacks.
	my ($host, $port) = ($allocator->host, $allocator->port);
	my $session = $node->session(options => '-c leaf.refill_timeout=40');
	my ($attempt, %first);

	wait_until(
		'each host has been tried first',
		sub {
			$attempt++;
			$session->sql("SET leaf.allocator = 'host=$host,$host/. port=$port user=unknown_$attempt load_balance_hosts=random'");
			$first{$1} = 1 if $session->attempt("SELECT $ORDER")->{err} =~ m{on socket "(.*?)"};
			return keys %first == 2;
		});
	is(keys %first, 2, 'load_balance_hosts picks the first host at random');
}

nothing_repeated();
done_testing();
