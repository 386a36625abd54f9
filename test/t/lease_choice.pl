# Which worker ID a node leases, and how leaf_worker protects it.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator', conf => 'leaf.worker_id = 2');
my $server = start_member('node', address($allocator));
my $admin = $allocator->session;
my $first = $server->session;
my ($second, $third) = map { add_database($server, $_) } qw(second third);
my $status = 'SELECT worker_id, worker_id_source FROM snowflake_status';

my $outdated = $allocator->session;
$outdated->sql('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');

is($first->sql($status), '|allocator', 'a node has no worker ID before it draws');
is(worker_of(take($first, $SNOWFLAKE)), 1, 'it leases the lowest');
is($first->sql($status), '1|allocator', 'snowflake_status shows it');
is($first->sql('SELECT leased_until FROM snowflake_status'),
	$admin->sql(<<~"SQL"), 'leaf_worker has the node and the same 30 minutes');
	SELECT leased_until FROM leaf_worker
	WHERE node LIKE '%:${\ $server->port}/postgres'
	  AND leased_until - leased_from BETWEEN '30min' AND '30min 1s'
	SQL

$admin->sql("INSERT INTO leaf_worker VALUES (3, 'a generator elsewhere', 'infinity')");
is(worker_of(take($second, $SNOWFLAKE)), 4, "the allocator's own ID and a kept one are skipped");
is(worker_of(take($admin, $SNOWFLAKE)), 2, 'the allocator draws with its own');

$third->sql('SET leaf.worker_id = 3');
is(worker_of(take($third, $SNOWFLAKE)), 3, 'a node with leaf.worker_id uses that');
is($admin->sql('SELECT count(*) FROM leaf_worker'), 3, 'and takes no lease');
$third->sql('RESET leaf.worker_id');

fails_with($admin->attempt($_), '55000', qr/running lease/, "refused: $_")
  for 'DELETE FROM leaf_worker WHERE worker_id = 1', 'TRUNCATE leaf_worker',
  map { "UPDATE leaf_worker SET $_ WHERE worker_id = 1" } 'leased_until = now()', 'worker_id = 9', 'token = 1';
fails_with($outdated->attempt('TRUNCATE leaf_worker; ROLLBACK'),
	'55000', qr/leaf_worker|lease/, 'so is a truncation whose snapshot is older than the leases');

like(
	$allocator->sql("\\! pg_dump --data-only --dbname=\"${\ $allocator->connstr('postgres')}\""),
	qr{^COPY public\.leaf_worker .*^1\t\S+/postgres\t}ms,
	'leaf_worker is dumped');

$admin->sql('BEGIN; LOCK leaf_worker IN ROW EXCLUSIVE MODE');
times_out($third, "SELECT $SNOWFLAKE", qr/lock on leaf_worker/, 'an open edit of leaf_worker holds up new leases');
$admin->sql('COMMIT');

# A narrow layout.  This one holds worker IDs up to 3, and all are taken.
my $narrow = "snowflake_next_id(make_snowflake_layout('2025-01-01 UTC', worker_bits => 2))";
times_out($second, "SELECT $narrow", qr/no worker ID from 1 to 3 is free/, 'a narrow layout runs out');
is(worker_of(take($second, $SNOWFLAKE)), 4, 'the wide lease stays in use');

$admin->sql('DELETE FROM leaf_worker WHERE worker_id = 3');
is(worker_of(take($second, $narrow)) & 3, 3, 'the node moves to an ID that fits once one is free');
take($_, $narrow, 5000), take($_, $SNOWFLAKE, 5000) for $first, $second;
is(worker_of(take($third, $SNOWFLAKE)), 5, 'its old ID stays taken until that lease ends');
fails_with(
	$third->attempt("SELECT snowflake_next_id(make_snowflake_layout('2025-01-01 UTC', worker_bits => 0))"),
	'22023', qr/too wide/, 'a layout without worker bits cannot be leased for');

$server->crash_restart;
is(worker_of(take($server, $SNOWFLAKE)), 6, 'a server takes a new lease at each start');

$admin->sql("INSERT INTO leaf_worker SELECT id, 'kept', 'infinity' FROM generate_series(7, 1022) id");
is(worker_of(take($server->session(db => 'second'), $SNOWFLAKE)), 1023, 'the last ID is 1023');
$third = $server->session(db => 'third');
times_out($third, "SELECT $SNOWFLAKE", qr/no worker ID from 1 to 1023 is free.*expires/s, 'then none is left');

$admin->sql("UPDATE leaf_worker SET leased_until = clock_timestamp() + '0.3s' WHERE worker_id = 500");

is(worker_of(take($third, $SNOWFLAKE)), 500, 'a waiting node gets the first to expire');

nothing_repeated();
done_testing();
