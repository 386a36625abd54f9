# Every generator, in every kind of table and insert, from every node, with no setting.

use strict;
use warnings FATAL => 'all';

use lib 'test/citus';

use Citus;
use LeafTest;
use LeafTest::Docs;
use Test::More;

my ($coordinator, @workers) = start_cluster();
my @nodes = ($coordinator, @workers);

$coordinator->sql((doc_examples('citus', 'Citus'))[0]);
$_->sql("INSERT INTO orders (tenant) SELECT g FROM generate_series(1, 100) g") for @nodes;
all_distinct($coordinator, 'orders', 'id', 300, "the manual's table takes rows from every node");

my $columns = <<~'SQL';
	tenant integer NOT NULL,
	segment integer DEFAULT leaf_next_id('segment'),
	key bigint DEFAULT leaf_next_key('key'),
	scoped bigint DEFAULT leaf_next_scoped_id('ticket', 'support'),
	snowflake bigint DEFAULT snowflake_next_id(),
	uuid uuid DEFAULT leaf_uuidv7()
	SQL
$coordinator->sql(<<~"SQL");
	SELECT leaf_create_tag(tag) FROM unnest('{segment,key,ticket}'::text[]) tag;
	CREATE TABLE source (tenant integer);
	SELECT create_distributed_table('source', 'tenant');
	INSERT INTO source SELECT generate_series(1, 3000);
	CREATE TABLE distributed ($columns);
	SELECT create_distributed_table('distributed', 'tenant', colocate_with => 'source');
	CREATE TABLE reference ($columns);
	SELECT create_reference_table('reference');
	CREATE SCHEMA acme;
	CREATE TABLE acme.tenant ($columns);
	SELECT citus_schema_distribute('acme');
	SQL
like($coordinator->sql('EXPLAIN INSERT INTO distributed (tenant) SELECT tenant FROM source'),
	qr/method: repartition/, 'the workers draw for INSERT ... SELECT');

my %inserts = (
	'one row' => [ 1, 'INSERT INTO %s (tenant) VALUES (1)' ],
	'several rows' => [ 3, 'INSERT INTO %s (tenant) VALUES (1), (2), (3)' ],
	'a prepared statement' => [ 8, 'PREPARE p AS INSERT INTO %s (tenant) VALUES ($1);' . join(';', map { "EXECUTE p($_)" } 1 .. 8) ],
	'COPY' => [ 2000, "COPY %s (tenant) FROM PROGRAM 'seq 2000'" ],
	'a local SELECT' => [ 2000, 'INSERT INTO %s (tenant) SELECT generate_series(1, 2000)' ],
	'a colocated SELECT' => [ 3000, 'INSERT INTO %s (tenant) SELECT tenant FROM source' ],
	'a repartitioned SELECT' => [ 3000, 'INSERT INTO %s (tenant) SELECT tenant + 1 FROM source' ],
	'a SELECT from itself' => [ 1, 'INSERT INTO %1$s (tenant) SELECT tenant FROM %1$s WHERE tenant = 1 LIMIT 1' ]);
my @tables = qw(distributed reference acme.tenant);
my $rows = 0;

for my $table (@tables)
{
	for my $kind (sort keys %inserts)
	{
		my ($count, $sql) = @{ $inserts{$kind} };

		is(join('', map { $_->attempt(sprintf $sql, $table)->{message} } @nodes), '', "$table takes $kind from every node");
		$rows += $count * @nodes;
	}
}

my $all = '(' . join(' UNION ALL ', map { "TABLE $_" } @tables) . ') rows';
all_distinct($coordinator, $all, $_, $rows, "no $_ repeats") for qw(segment key scoped snowflake uuid);
cmp_ok($coordinator->sql("SELECT max(segment) FROM $all"), '<', 4 * $rows, 'an integer key stays dense');

my $digest = 'SELECT md5(string_agg(reference::text, $$,$$ ORDER BY segment)) FROM reference';
is($_->sql($digest), $coordinator->sql($digest), "a reference table's copy has the same IDs") for @workers;

$coordinator->sql('LOAD $$leaf$$; ALTER DATABASE postgres SET leaf.worker_id = 7');
is($workers[0]->sql('SHOW leaf.worker_id'), 7, "Citus copies the database's worker ID");
all_unique([ map { $_->sql('SELECT worker_id FROM snowflake_decode(snowflake_next_id())') } @nodes ],
	'and yet each node has its own');

is($coordinator->sql("SELECT leaf_next_number('invoice')"), 1, 'the coordinator counts');
fails_with($workers[0]->attempt("SELECT leaf_next_number('invoice')"), '0A000', qr/Citus worker/, 'a worker does not');

is($_->sql('SELECT * FROM leaf_health'), '', $_->name . ' is healthy') for @nodes;

done_testing();
