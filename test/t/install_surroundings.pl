# Poolers, a full lock table, single-user mode, and messages that name causes.

use strict;
use warnings FATAL => 'all';

use IPC::Run;
use LeafTest;
use LeafTest::Fleet;
use PostgreSQL::Test::Utils;
use Test::More;

my $folder = PostgreSQL::Test::Utils::tempdir_short;
local $ENV{PGSERVICEFILE} = "$folder/services";

my $server = start_allocator('main', conf => 'max_connections = 21');
my $session = $server->session;
$session->sql("SELECT leaf_create_tag('order'), leaf_create_tag('invoice')");

for my $id (1, 2)
{
	is($session->sql("SELECT $ORDER \\gset\nSELECT leaf_last_id('order')"), $id, 'a connection has a last ID');
	$session->sql('DISCARD ALL');
	fails_with($session->attempt("SELECT leaf_last_id('order')"), '55000', qr/"order"/, 'until DISCARD ALL');
}

for my $lock ("SELECT FROM leaf_alloc WHERE biz_tag = 'invoice' FOR UPDATE", 'LOCK leaf_alloc')
{
	$session->sql("BEGIN; $lock");
	like($server->attempt("SELECT $_", options => '-c lock_timeout=50ms')->{err},
		qr/55P03.*tag "invoice"/s, "$_ names the tag at a lock timeout behind $lock")
	  for "leaf_next_id('invoice')", "leaf_reserve('invoice', 1)";
	$session->sql('ROLLBACK');
}

# An older libpq does not know some of these, which is a refusal too.
for my $keyword (qw(password sslpassword scram_client_key scram_server_key oauth_client_secret))
{
	fails_with($session->attempt("SET leaf.allocator = 'dbname=ids $keyword=c2VjcmV0'"),
		'22023', qr/\A(?!.*c2VjcmV0)leaf.allocator/s, "leaf.allocator refuses $keyword");
}

# The first host has no server, and the second no such role.
my $hosts = "host=$folder," . $server->host;
my @rest = ('port=' . $server->port, 'dbname=postgres', 'user=stranger');
append_to_file($ENV{PGSERVICEFILE}, join "\n", '[ids]', $hosts, @rest, '');
my $node = add_database($server, 'shop');
for my $address ("$hosts @rest", 'service=ids')
{
	$node->sql("SET leaf.allocator = '$address'");
	times_out($node, "SELECT $ORDER", qr/role "stranger" does not exist/,
		'a failure names the cause at the last host: ' . substr($address, 0, 4));
}

my $centuries = (time + 300 * 365 * 86_400) * 1000;
for my $request ("$centuries, 60000", '9223372036854775807, 2147483647', '0, 2147483647')
{
	$server->attempt("SELECT leaf_serve_lease('node', 1, 1023, -1, $request, 180000)", user => 'node');
	is($session->sql("SELECT count(*) FROM leaf_worker WHERE leased_until > now() + '2 hours'"),
		0, "a node gets no long lease by asking for $request");
}
is($session->sql("SELECT count(*) FROM leaf_worker WHERE leased_until > now() + '20 min'"),
	1, 'but it gets leaf.worker_lease');

sub draw_after_many_locks
{
	$server->restart;
	fails_with($server->attempt('SELECT count(pg_advisory_xact_lock(n)) FROM generate_series(1, 100000) n'),
		'53200', qr/out of shared memory/, 'locks take all spare shared memory');
	return $server->attempt("SELECT $ORDER, $SNOWFLAKE");
}

like(draw_after_many_locks()->{err},
	qr/\A\z|HINT: .*shared_preload_libraries/,
	'a draw then works, or says what to do');
$server->append_conf('postgresql.conf', 'shared_preload_libraries = leaf');
is(draw_after_many_locks()->{err}, '', 'with leaf preloaded it works');

$server->stop;
IPC::Run::run([ qw(postgres --single -D), $server->data_dir, 'postgres' ], \<<~"SQL", '&>', \my $output);
	SELECT $ORDER
	BEGIN; LOCK leaf_alloc; SELECT leaf_next_id('invoice') AS held; COMMIT
	SQL
like($output, qr/single-user mode.*HINT: [^\n]*LOCK/si, 'single-user mode is named, with a way to draw');
like($output, qr/held = "1"/, 'which works');

done_testing();
