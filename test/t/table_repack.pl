# pg_repack copies a table and replays what its trigger has logged, so that
# trigger must see leaf's own writes.

use strict;
use warnings FATAL => 'all';

use IPC::Run;
use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $server = start_allocator('main');

plan skip_all => 'pg_repack is not installed for this server'
  unless $server->sql("SELECT 1 FROM pg_available_extensions WHERE name = 'pg_repack'");

add_database($server, 'shop', 'leaf.allocator' => address($server))->sql('CREATE EXTENSION pg_repack');
$server->sql(<<~'SQL');
	CREATE EXTENSION pg_repack;
	INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100), ('invoice', 100, 100);
	CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT leaf_next_id('order'));
	SQL

sub start_repack
{
	my ($db, @options) = @_;
	my $output = '';
	my $process = IPC::Run::start([ 'pg_repack', '--host', $server->host, '--port', $server->port, @options, $db ], '&>', \$output);

	return ($process, \$output);
}

# Does the work after the table has been copied, and before the copy replaces
# it.  pg_repack waits there for transactions that were open.
sub while_repacking
{
	my ($db, $table, $work) = @_;
	my $old = $server->session(db => $db);
	my $file = "SELECT pg_relation_filenode('$table')";
	my $before = $old->sql($file);

	$old->sql('BEGIN; SELECT pg_current_xact_id()');
	my ($process, $output) = start_repack($db, "--table=$table");
	eval { $process->pump until $$output =~ /Waiting for/; 1 } or die "pg_repack did not wait: $$output\n";
	$work->();
	$old->sql('COMMIT');
	ok($process->finish && $old->sql($file) != $before, "pg_repack replaces $table") or diag $$output;
	return;
}

my $held;
while_repacking(
	'postgres',
	'leaf_alloc',
	sub {
		take($server, $ORDER, 3000);
		take_block($server, 500);
		$held = $server->sql(<<~'SQL');
			BEGIN;
			SELECT leaf_next_id(biz_tag) FROM (SELECT * FROM leaf_alloc WHERE biz_tag = 'invoice' FOR UPDATE) held;
			COMMIT;
			SQL
	});
$server->crash_restart;
cmp_ok(take($server, $ORDER), '>', 3500, "the worker's reservations survive");
cmp_ok($server->sql("SELECT leaf_next_id('invoice')"), '>', $held, 'so do private ones');

my $lease = 'SELECT worker_id FROM leaf_serve_lease(%s, 1023, -1, 0, %d, 180000)';
my $leases = 'SELECT * FROM leaf_worker ORDER BY 1';
my $granted;
$server->sql(sprintf $lease, "'first', 1", 1000);
while_repacking(
	'postgres',
	'leaf_worker',
	sub {
		$server->sql(sprintf $lease, $_, 600_000) for "'first', 1", "'second', 2";
		$granted = $server->sql($leases);
	});
is($server->sql($leases), $granted, 'a renewal and a new lease survive');
is($server->sql(sprintf $lease, "'third', 3", 1000), 3, 'their worker IDs stay taken');

my $node = $server->session(db => 'shop');
my $floors = 'TABLE leaf_floor';
my $floor;
take_block($node, 10);
while_repacking(
	'shop',
	'leaf_floor',
	sub {
		take_block($node, 1000);
		$floor = $node->sql($floors);
	});
is($node->sql($floors), $floor, "a node's floor survives");

# Transactions stay open in turn, so each table has a log to replay.
my $load = start_load($server, ($ORDER) x 2);
my @clients = map { $server->session } 1 .. 2;
my ($process, $output) = start_repack('postgres');
my $finished;
while ($process->pumpable)
{
	$clients[0]->sql('BEGIN; SELECT pg_current_xact_id()');
	take($clients[1], $ORDER, 150);
	$clients[0]->sql('COMMIT');
	$process->pump_nb;
	finish_load($load) if $$output =~ /Waiting for/ && !$finished++;
}
finish_load($load) unless $finished;
ok($process->finish, 'a run over the whole database succeeds under load') or diag $$output;
$server->crash_restart;
take($server, $ORDER, 1000);

nothing_repeated();
done_testing();
