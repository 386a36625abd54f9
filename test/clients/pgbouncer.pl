# Draws through PgBouncer in transaction mode, and the state that it shares.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use IPC::Run;
use LeafTest;
use LeafTest::Docs;
use PostgreSQL::Test::Utils;
use Shop;
use Test::More;

my ($node, $keeper) = open_shop();
my ($pool_mode, $transaction) = doc_examples('clients', 'PgBouncer');

# A node that is never started lends PgBouncer its address.
my $pool = LeafTest::Node->new('pool');
my $folder = $pool->basedir;
my $server = 'dbname=shop host=' . $node->host . ' port=' . $node->port;

append_to_file("$folder/users", qq("clerk" ""\n));
append_to_file("$folder/pgbouncer.ini", <<~"INI");
	[databases]
	three_connections = $server pool_size=3
	one_connection = $server pool_size=1
	[pgbouncer]
	$pool_mode
	unix_socket_dir = @{[ $pool->host ]}
	listen_port = @{[ $pool->port ]}
	auth_type = trust
	auth_file = $folder/users
	INI
my $pgbouncer = IPC::Run::start([ 'pgbouncer', "$folder/pgbouncer.ini" ]);
wait_until('PgBouncer listens', sub { -S $pool->host . '/.s.PGSQL.' . $pool->port });

sub clients
{
	my ($count, $db) = @_;
	return map { $pool->session(db => $db, user => 'clerk') } 1 .. $count;
}

# Segments this small make the clients wait for refills too.
$keeper->sql('UPDATE leaf_alloc SET step = 20, max_step = 20');
my @clients = clients(8, 'three_connections');
$_->submit($transaction x 100) for @clients;
my @ids = map { split /\n/, $_->output } @clients;

is(join("\n", sort { $a <=> $b } @ids),
	$keeper->sql('SELECT id FROM orders ORDER BY id'),
	'inside a transaction, leaf_last_id is the ID that it inserted');
is(scalar @ids, 800, 'for every insert of every client');

my ($ann, $bob) = clients(2, 'one_connection');
$ann->sql($transaction);
is($bob->sql('SHOW leaf.refill_timeout'), '10s', 'SET LOCAL ends with the transaction');

my $bobs = $bob->sql($transaction);
is($ann->sql("SELECT leaf_last_id('order')"), $bobs, "later, leaf_last_id may be another client's");
$ann->sql('DISCARD ALL');
fails_with($ann->attempt("SELECT leaf_last_id('order')"), '55000', qr/not yet drawn/, 'but not after DISCARD ALL');

$ann->sql("SET leaf.refill_timeout = '1s'");
is($bob->sql('SHOW leaf.refill_timeout'), '1s', 'and so may a SET');

$_->quit for @clients, $ann, $bob;
$pgbouncer->kill_kill;

done_testing();
