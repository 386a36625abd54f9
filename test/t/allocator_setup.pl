# What it takes to reach an allocator, and how each mistake is reported.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $server = start_member('node', address($allocator));
my $admin = $allocator->session;
my $draw = "SELECT $ORDER";

# Unlike 'order', this tag never has buffers, so a draw must reach the allocator.
my $unbuffered = "leaf_next_id('unbuffered')";

# A new session of the node, for which leaf.allocator has these keywords.
sub node_with
{
	my $session = $server->session;

	$session->sql("SET leaf.allocator = '${\ address($allocator, @_)}'");
	return $session;
}

fails_with($server->attempt($draw), '42704', qr/on the allocator, tag "order" does not exist/, 'a missing tag');
$admin->sql("SELECT leaf_create_tag('order'), leaf_create_tag('unbuffered')");
is(take($server, $ORDER), 1, 'it is usable once created');
fails_with($server->attempt("SELECT leaf_next_id('ordre')"),
	'42704', qr/^Create it with leaf_create_tag\('ordre'/m, "the allocator's hint names no other tag");

# The login
fails_with($allocator->attempt($_, user => 'node'), '42501', qr/permission denied/, "the login may not $_")
  for "SELECT leaf_advance_tag('order', 5)", 'DELETE FROM leaf_alloc', 'DELETE FROM leaf_worker',
  "SELECT leaf_grant_node('node')";

times_out(node_with(user => 'stranger'), $draw, qr/role "stranger" does not exist/, 'an unknown login');
$admin->sql("CREATE ROLE guarded LOGIN PASSWORD 'right'");
times_out(node_with(user => 'guarded'), "SELECT $_", qr/permission denied.*has moved.*leaf_grant_node/s, "no grant for $_")
  for $unbuffered, $SNOWFLAKE;
$admin->sql("SELECT leaf_grant_node('guarded')");

unlink $allocator->data_dir . '/pg_hba.conf';
$allocator->append_conf('pg_hba.conf', "local all guarded scram-sha-256\nlocal all all trust");
configure($allocator);

my %passfile = map { $_ => $server->basedir . "/$_.pgpass" } qw(right wrong);
for my $password (keys %passfile)
{
	PostgreSQL::Test::Utils::append_to_file($passfile{$password}, "*:*:*:guarded:$password\n");
	chmod 0600, $passfile{$password};
}
times_out(node_with(user => 'guarded', passfile => $passfile{wrong}),
	$draw, qr/password authentication failed/, 'a wrong password');
cmp_ok(take(node_with(user => 'guarded', passfile => $passfile{right}), $ORDER),
	'>', 1, 'the right one, from a password file');

for my $string (address($allocator, password => 'secret'), 'postgresql://guarded:secret@/postgres')
{
	my $result = $server->attempt("LOAD 'leaf'; SET leaf.allocator = '$string'");
	fails_with($result, '22023', qr/must not contain a password.*passfile/s, 'a password in the string is refused');
	unlike($result->{err}, qr/secret/, 'and not quoted');
}
fails_with($server->attempt("LOAD 'leaf'; SET leaf.allocator = 'nonsense'"),
	'22023', qr/not a valid connection string/, 'so is a malformed string');

my $careless = add_database($server, 'careless', 'leaf.allocator' => address($allocator, password => 'secret'));
fails_with($careless->attempt("SELECT $_"), '55000', qr/leaf\.allocator was rejected/,
	"set before leaf is loaded, it stops $_")
  for $ORDER, $SNOWFLAKE;

# The database
times_out(node_with(dbname => 'other'), $draw, qr/database "other" does not exist/, 'a missing database');
$admin->sql(<<~'SQL');
	CREATE ROLE owner LOGIN;
	CREATE DATABASE other OWNER owner TEMPLATE template0 ENCODING 'LATIN1' STRATEGY file_copy;
	SQL
my $client = node_with(dbname => 'other');
times_out($client, $draw, qr/"leaf" is not installed on the allocator.*CREATE EXTENSION/s, 'a missing extension');

$allocator->sql(<<~'SQL', db => 'other', user => 'owner');
	CREATE SCHEMA "Id Service";
	CREATE EXTENSION leaf SCHEMA "Id Service";
	SELECT "Id Service".leaf_grant_node('node');
	SELECT "Id Service".leaf_create_tag(U&'caf\00E9', 77);
	SQL
is($client->sql(q{SELECT leaf_next_id(U&'caf\00E9')}),
	77, 'an owner sets up an allocator in any schema and encoding');
fails_with($client->attempt(q{SELECT leaf_next_id(U&'\8BA2\5355')}),
	'22P05', qr/on the allocator, .*no equivalent/, 'a tag that its encoding cannot hold is not retried');

$admin->sql("ALTER ROLE node SET leaf.id_increment = 2");
fails_with(node_with(application_name => 'striped')->attempt("SELECT $_"),
	'0A000', qr/leaf\.id_increment .* cannot serve/, "a striped allocator refuses $_")
  for $unbuffered, $SNOWFLAKE;
$admin->sql('ALTER ROLE node RESET ALL');

# Chains
$server->sql("CREATE ROLE node LOGIN; SELECT leaf_grant_node('node')");
my $chained = add_database($allocator, 'chained', 'leaf.allocator' => address($server));
fails_with($chained->attempt("SELECT $_"), '0A000', qr/has an allocator cannot serve/, "a chain refuses $_")
  for $ORDER, $SNOWFLAKE;

configure($allocator, 'leaf.allocator' => address($server));
fails_with(node_with(application_name => 'ring')->attempt("SELECT $unbuffered"),
	'0A000', qr/has an allocator cannot serve/, 'so does a ring');

configure($allocator, 'leaf.allocator' => address($allocator));
$allocator->sql("SELECT leaf_advance_tag('order', 50000)");
is(take($allocator, $ORDER), 50_000, 'a database that names itself administers and draws');
is(take_block($server, 1), 51_000, 'and serves nodes');
is_deeply([ map { worker_of(take($_, $SNOWFLAKE)) } $allocator, $server ],
	[ 1, 2 ], 'it leases a worker ID like any node');
is($allocator->sql("BEGIN; SELECT leaf_create_tag('new', 5) \\g /dev/null\nSELECT leaf_next_id('new'); COMMIT"),
	5, 'it draws from a tag that it has not committed yet');

my $neighbor = add_database($allocator, 'neighbor');
cmp_ok(take($neighbor, $ORDER), '>', 51_000, 'another database of that server is a node, not the allocator');

# A handshake that fails, here over the name of leaf's schema, must not leave
# the worker believing what the one before has told it.
$neighbor->sql(q{ALTER SCHEMA public RENAME TO U&"\8BA2\5355"});
my $reserve = q{SELECT "Id Service".leaf_reserve(U&'caf\00E9', 1)};
my $outcome = $allocator->attempt(<<~"SQL", db => 'other');
	SET leaf.allocator = '${\ address($allocator, dbname => 'other')}';
	$reserve;
	SET leaf.allocator = '${\ address($allocator, dbname => 'neighbor')}';
	$reserve;
	$reserve;
	SQL
is(scalar(() = $outcome->{err} =~ /ERROR:  22P05/g), 2, 'a failed handshake is made again');

nothing_repeated();
done_testing();
