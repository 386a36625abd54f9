# A cluster that grows, asks for passwords, and loses its coordinator.

use strict;
use warnings FATAL => 'all';

use lib 'test/citus';

use Citus;
use LeafTest;
use LeafTest::Fleet;
use PostgreSQL::Test::Utils;
use Test::More;

my $coordinator = start_citus('coordinator');
my $owner = $coordinator->sql('SELECT current_user');
my $rows = 0;

sub insert_on
{
	my (@nodes) = @_;

	$_->sql('INSERT INTO orders (tenant) SELECT tenant FROM source') for @nodes;
	$rows += 1000 * @nodes;
	return;
}

sub hold_shards
{
	my ($value) = @_;

	$coordinator->sql("SELECT citus_set_node_property(nodename, nodeport, 'shouldhaveshards', $value) FROM pg_dist_node WHERE groupid = 0");
	return;
}

sub nothing_repeats
{
	my ($name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	all_distinct($coordinator, 'orders', $_, $rows, "no $_ repeats $name") for qw(id event);
	return;
}

$coordinator->sql('CREATE EXTENSION leaf');
is($coordinator->sql(<<~'SQL'), 100, 'a single node draws in the transaction that first distributes a table');
	BEGIN;
	SET LOCAL citus.enable_local_execution = off;
	CREATE TABLE events (tenant integer, id bigint DEFAULT snowflake_next_id());
	SELECT create_distributed_table('events', 'tenant') \g /dev/null
	INSERT INTO events SELECT generate_series(1, 50);
	INSERT INTO events SELECT tenant FROM events;
	SELECT count(DISTINCT id) FROM events;
	ROLLBACK;
	SQL

name_coordinator($coordinator);
hold_shards('true');
$coordinator->sql(<<~'SQL');
	CREATE TABLE source (tenant integer PRIMARY KEY);
	CREATE TABLE orders (
		tenant integer, id integer DEFAULT leaf_next_key('public.orders.id'), event bigint DEFAULT snowflake_next_id(),
		PRIMARY KEY (tenant, id));
	SELECT create_distributed_table('source', 'tenant');
	SELECT create_distributed_table('orders', 'tenant');
	INSERT INTO source SELECT generate_series(1, 1000);
	SQL
fails_with($coordinator->attempt('INSERT INTO orders (tenant) SELECT tenant FROM source'),
	'42704', qr/leaf_sync/, "a distributed table's tag does not appear by itself");
$coordinator->sql('SELECT leaf_sync()');
insert_on($coordinator);
nothing_repeats('on a single node');

my $first = add_worker($coordinator, start_citus('first'));
insert_on($first, $coordinator);
nothing_repeats('with a first worker');

my $second = add_worker($coordinator, start_citus('second'));
hold_shards('false');
$coordinator->sql('SELECT rebalance_table_shards()');
is($coordinator->sql("SELECT count(DISTINCT nodeport) FROM citus_shards WHERE nodeport <> ${\ $coordinator->port}"),
	2, 'the shards move to both workers');
insert_on($second, $first, $coordinator);
nothing_repeats('after that');

# The workers log in as the owner of Citus.
my $reserve = "SELECT leaf_reserve('public.orders.id', 1)";

$coordinator->sql("ALTER ROLE CURRENT_USER PASSWORD 'it''s secret'");
$coordinator->stop;
unlink $coordinator->data_dir . '/pg_hba.conf';
$coordinator->append_conf('pg_hba.conf', 'local all all scram-sha-256');
$coordinator->start;
times_out($first, $reserve, qr/password/, 'a worker that lacks the password says so');

$first->sql(<<~"SQL");
	INSERT INTO pg_dist_authinfo VALUES (0, '$owner', 'password=wrong');
	INSERT INTO pg_dist_authinfo SELECT nodeid, '$owner', \$\$password='it\\'s secret'\$\$ FROM pg_dist_node WHERE groupid = 0;
	SQL
like($first->sql($reserve), qr/^\[\d+/, 'it takes one from pg_dist_authinfo');

$second->sql("INSERT INTO pg_dist_authinfo VALUES (0, '$owner', \$\$password='it\\'s secret'\$\$)");
like($second->sql($reserve), qr/^\[\d+/, 'also from a row for any node');
unlike(slurp_file($first->logfile) =~ s/^.*INSERT INTO pg_dist_authinfo.*$//mgr, qr/secret/, 'the password is not logged');

$coordinator->stop;
unlink $coordinator->data_dir . '/pg_hba.conf';
$coordinator->append_conf('pg_hba.conf', 'local all all trust');
$first->sql('INSERT INTO orders (tenant) VALUES (1), (2), (3)');
$rows += 3;
times_out($first, $reserve, qr/could not connect/, 'without the coordinator, workers have their buffers and no more');
$coordinator->start;
insert_on($first, $second, $coordinator);
nothing_repeats('once it is back');

configure($second, 'citus.node_conninfo' => 'sslmode=prefer connect_timeout=1');
freeze($coordinator);
times_out($second, $reserve, qr/within 1000 ms/, 'citus.node_conninfo applies');
thaw($coordinator);

$coordinator->sql("SELECT citus_remove_node('${\ $coordinator->host}', ${\ $coordinator->port})");
fails_with($first->attempt($reserve), '55000', qr/citus_set_coordinator_host/, 'a worker must know its coordinator');
name_coordinator($coordinator);
like($first->sql($reserve), qr/^\[\d+/, 'and the hint helps');

$coordinator->sql('SELECT stop_metadata_sync_to_node(nodename, nodeport) FROM pg_dist_node WHERE groupid > 0');
$_->restart for $first, $second;
fails_with($coordinator->attempt('INSERT INTO orders (tenant) SELECT tenant FROM source'),
	'55000', qr/start_metadata_sync_to_all_nodes/, 'and have its metadata');
$coordinator->sql('SELECT start_metadata_sync_to_all_nodes()');
insert_on($first, $second, $coordinator);
nothing_repeats('when it has again');

$coordinator->sql("SELECT citus_drain_node('${\ $second->host}', ${\ $second->port})");
$coordinator->sql("SELECT citus_remove_node('${\ $second->host}', ${\ $second->port})");
isnt(worker_of($second->sql('SELECT snowflake_next_id()')), 0, 'a removed worker does not go on by itself');

done_testing();
