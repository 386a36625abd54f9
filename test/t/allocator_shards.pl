# Three shards and a standby on one allocator, and a table partitioned over the
# shards with postgres_fdw.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $coordinator = start_allocator('coordinator');
my @shards = map { start_member("shard$_", address($coordinator)) } 0 .. 2;
my $columns = "id bigint NOT NULL DEFAULT $ORDER, flake bigint DEFAULT $SNOWFLAKE, region int";

$coordinator->sql(<<~"SQL");
	INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 10, 80);
	CREATE EXTENSION postgres_fdw;
	CREATE TABLE orders ($columns) PARTITION BY HASH (id);
	SQL
for my $n (0 .. 2)
{
	$shards[$n]->sql("CREATE TABLE orders ($columns, PRIMARY KEY (id))");
	$coordinator->sql(<<~"SQL");
		CREATE SERVER shard$n FOREIGN DATA WRAPPER postgres_fdw
			OPTIONS (host '${\ $shards[$n]->host}', port '${\ $shards[$n]->port}', dbname 'postgres', batch_size '100');
		CREATE USER MAPPING FOR CURRENT_USER SERVER shard$n;
		CREATE FOREIGN TABLE orders$n PARTITION OF orders FOR VALUES WITH (MODULUS 3, REMAINDER $n)
			SERVER shard$n OPTIONS (table_name 'orders');
		SQL
}

# Where a default is evaluated.  The coordinator's worker ID is 0.
$coordinator->sql('INSERT INTO orders (region) SELECT 0 FROM generate_series(1, 300)');
is($coordinator->sql('SELECT count(DISTINCT tableoid), max((snowflake_decode(flake)).worker_id) FROM orders'),
	'3|0', 'rows inserted through the coordinator get their IDs there, and are routed by them');
is($_->sql('SELECT count(*) FROM leaf_segments'), 0, $_->name . ' has drawn nothing') for @shards;

$coordinator->sql(<<~'SQL');
	CREATE FOREIGN TABLE no_default (id bigint, region int) SERVER shard0 OPTIONS (table_name 'orders');
	CREATE FOREIGN TABLE no_column (region int) SERVER shard0 OPTIONS (table_name 'orders');
	SQL
fails_with($coordinator->attempt('INSERT INTO no_default (region) VALUES (1)'),
	'23502', qr/null value in column "id"/, 'a foreign table without the default sends a null');
$coordinator->sql('INSERT INTO no_column VALUES (1)');
is(worker_of($shards[0]->sql('SELECT flake FROM orders WHERE region = 1')),
	1, 'one without the column leaves the default to the shard');

# Everybody at once
my $standby = $shards[0]->start_standby('standby', conf => $FEEDBACK);
my @servers = ($coordinator, @shards, $standby);
my @loads = map { start_load($_, $ORDER, $SNOWFLAKE) } @servers;
my @writers = map { $_->session } $coordinator, @shards;

$_->submit('INSERT INTO orders (region) SELECT 2 FROM generate_series(1, 5000)') for @writers;
take($standby, $ORDER, 5000);
take_block($_, 100), take($_, $SNOWFLAKE, 5000) for @servers;
$_->output for @writers;
all_rising($_, "a client's IDs rise") for map { finish_load($_) } @loads;

is(scalar(() = record($ORDER, split /\n/, $coordinator->sql('SELECT id FROM orders'))),
	20_301, 'the shards have every row');
record($SNOWFLAKE, split /\n/, $coordinator->sql('SELECT flake FROM orders'));
is($coordinator->sql('SELECT count(*) FROM leaf_worker'), 4, 'each node has one lease');

nothing_repeated();
done_testing();
