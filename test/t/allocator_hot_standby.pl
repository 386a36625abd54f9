# A hot standby draws through an allocator, and keeps the promise when promoted.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $primary = start_allocator('primary', conf => 'leaf.worker_id = 1');
$primary->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100)");
my $standby = $primary->start_standby('standby', conf => $FEEDBACK);

fails_with($standby->attempt("SELECT $_"), '25006', qr/read-only/, "without an allocator, $_ is refused")
  for $ORDER, $SNOWFLAKE, "leaf_reserve('order', 5)";

times_out(
	$standby,
	"SET leaf.allocator = '${\ address($standby, target_session_attrs => 'any')}'; SELECT $ORDER",
	qr/this standby itself/,
	'a standby is not its own allocator');
times_out(
	$primary,
	"SET leaf.allocator = '${\ address($standby)}'; SELECT $ORDER",
	qr/hot standby mode/,
	"nor anyone else's");

# The primary as the allocator
configure($standby, 'leaf.allocator' => address([ $primary, $standby ]));
my $client = $standby->session;
my @loads = map { start_load($_, $ORDER, $SNOWFLAKE) } $primary, $standby;
all_rising([ take($client, $ORDER, 1000) ], 'the standby draws segment IDs');
is(scalar(() = take_block($client, 500)), 500, 'and blocks');
is(worker_of(take($client, $SNOWFLAKE, 5000)), 2, 'and snowflake IDs, not with the worker ID that it inherited');
is($client->sql('SELECT worker_id_source FROM snowflake_status'), 'allocator', 'but with a lease');
is(worker_of(take($primary, $SNOWFLAKE, 5000)), 1, 'while the primary uses the setting');
fails_with($client->attempt("SELECT leaf_create_tag('new')"), '25006', qr/read-only/, 'it administers nothing');
finish_load(shift @loads);

# A standby of a node that has a fixed worker ID.  The allocator does not know
# of that ID, but the standby does.
my $node = start_member('node', address($primary), conf => 'leaf.worker_id = 3');
my $replica = $node->start_standby('replica');
is_deeply([ map { worker_of(take($_, $SNOWFLAKE, 5000)) } $node, $replica ],
	[ 3, 4 ], "a node's standby never leases the node's ID");
take($_, $ORDER, 150) for $node, $replica;
$node->stop;
$replica->promote;
is(worker_of(take($replica, $SNOWFLAKE, 5000)), 3, 'promoted, it takes that ID over');
all_rising([ take($replica, $ORDER, 500) ], 'and is still a node');
$replica->stop;

# Promotion, with a connection open and a statement running
my $last = take($primary, $SNOWFLAKE, 5000);
$primary->stop;
$standby->wait_for('SELECT pg_last_wal_replay_lsn() >= pg_last_wal_receive_lsn()');
my $max_id = $client->sql('SELECT max_id FROM leaf_alloc');
$standby->promote;
cmp_ok(take($client, $ORDER), '>=', $max_id, "the promoted standby gives up what it had buffered");
my $first = take($client, $SNOWFLAKE);
is(worker_of($first), 1, 'an open connection moves to the configured worker ID');
cmp_ok($first, '>', $last, "above the old primary's IDs");
$client->sql("SELECT leaf_advance_tag('order', 1000000)");
cmp_ok(take($client, $ORDER, 500), '>', 1_000_000, 'it administers its tags');
all_rising($_, 'a running statement draws right through the promotion') for finish_load(shift @loads);

# An asynchronous standby that has missed its own grants, and does not skip
my $laggard = $standby->start_standby('laggard', conf => 'leaf.failover_skip = 0');
configure($laggard, primary_conninfo => '', 'leaf.allocator' => address([ $standby, $laggard ]));
$laggard->wait_for('SELECT count(*) = 0 FROM pg_stat_wal_receiver');
take($laggard, $ORDER, 5);
$standby->stop;
$laggard->promote;
fails_with($laggard->attempt("SELECT $ORDER"), '55000', qr/is behind.*leaf_advance_tag/s,
	'promoted behind the IDs that it has drawn, a standby refuses');

nothing_repeated();
done_testing();
