# leaf_join() for each kind of database, as docs/sharding.md has it, and what it
# refuses.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Docs;
use LeafTest::Fleet;
use Test::More;

my ($prepare, $join) = doc_examples('sharding', 'Sharding');
my $first = start_node('first');
my $shards = start_node('shards');
my $address = address($first);
my $call = "SELECT * FROM leaf_join('$address')";
my $settings = "leaf.allocator|set\nleaf.worker_id|set";
my $stray = qr/marked as a node.*leaf_join.*leaf_leave.*same IDs/s;

$join =~ s/host=ids [^']+/$address/ or die 'the manual names no allocator';

sub restore
{
	my ($name, $from, $options) = @_;

	$shards->sql("CREATE DATABASE $name STRATEGY file_copy");
	$shards->sql($shards->sql("\\! pg_dump $options --dbname=\"$from\""), db => $name);
	return $shards->session(db => $name);
}

sub insert
{
	my ($client) = @_;

	for (split /\n/, $client->sql('INSERT INTO orders (tenant) SELECT 7 FROM generate_series(1, 1500) RETURNING id, ticket, event'))
	{
		my ($id, $ticket, $event) = split /\|/;

		record('the key', $id);
		record('the scope', $ticket);
		record($SNOWFLAKE, $event);
	}
	return;
}

# From one server to many
$first->sql(<<~"SQL");
	SELECT leaf_create_tag('ticket');
	CREATE TABLE orders (id serial PRIMARY KEY, tenant int, ticket bigint, event bigint DEFAULT $SNOWFLAKE);
	CREATE TRIGGER ticket BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION leaf_assign_id('ticket', 'ticket', 'tenant');
	SQL
insert($first);
$first->sql($prepare);
insert($first);

my $empty = restore('empty', $first->connstr('postgres'), '--schema-only --no-privileges');
is($empty->sql($join), $settings, 'a new shard has nothing to hand over');
insert($_) for $empty, $first;

my $copy = restore('copy', $first->connstr('postgres'), '--no-privileges');
like($copy->sql($join), qr/^public.orders.id\|overlaps$/m, "a copy has used the allocator's IDs");
insert($_) for $copy, $first, $empty;
is($copy->sql($call), $settings, 'a join can be run again');
insert($copy);

my $restored = restore('restored', $shards->connstr('empty'), '--no-privileges');
fails_with($restored->attempt($_), '55000', $stray, "a restored node refuses $_")
  for 'INSERT INTO orders DEFAULT VALUES', "SELECT $SNOWFLAKE", "SELECT leaf_next_scoped_id('ticket', 8)",
  'SELECT leaf_sync()', "SELECT leaf_create_tag('order')";
my $open = $shards->session(db => 'restored');
$open->attempt("SELECT $SNOWFLAKE");
is($restored->sql($call), $settings, 'it joins with no overlap');
insert($_) for $restored, $open, $empty;

# A database that has counted by itself
my $own = add_database($shards, 'own', 'leaf.worker_id' => 5);
my $unloaded = $shards->session(db => 'own');
$own->sql(<<~'SQL');
	INSERT INTO leaf_alloc (biz_tag, step, max_step, cache) VALUES ('order', 50, 70, 2), ('unused', 1, 1, 1), ('both', 9, 9, 1);
	SELECT leaf_create_tag('invoice', step => 10), leaf_revoke_tag('order', 'public');
	SELECT leaf_next_scoped_id('invoice', E'it''s "a", \\ {b}'), leaf_next_number('receipt'), leaf_next_id('both');
	CREATE TABLE imported (id smallint DEFAULT leaf_next_id('imported'), other serial);
	INSERT INTO imported (id) VALUES (500);
	CREATE TABLE late (id bigint DEFAULT leaf_next_id('late'));
	INSERT INTO late VALUES (40);
	CREATE ROLE stranger;
	CREATE TABLE planted (a bigint DEFAULT leaf_next_id('late'), b bigint DEFAULT leaf_next_id('planted'));
	INSERT INTO planted VALUES (999999, 1);
	ALTER TABLE planted OWNER TO stranger;
	SQL
take($own, $ORDER, 3);
$first->sql("SELECT leaf_create_tag('late'), leaf_create_tag('both'), leaf_next_id('both'), leaf_create_tag('unused', 77)");
is($own->sql($call), <<~'REPORT' . $settings, 'the report has what has changed, and what has not');
	receipt|stays local
	public.imported.other|stays local
	both|overlaps
	imported|created
	invoice|created
	invoice:it's "a", \ {b}|created
	late|advanced
	order|created
	REPORT
is($first->sql("SELECT step, max_step, cache FROM leaf_alloc WHERE biz_tag IN ('imported', 'order') ORDER BY biz_tag"),
	"16|16|1\n50|70|2", 'tags keep their sizes, or get those of their columns');
is($first->sql("SELECT leaf_next_id('imported'), leaf_next_id('late')"), '501|41', "they are above stored IDs, but for a stranger's");
cmp_ok($first->sql("SELECT leaf_next_id('both')"), '>', 9, "and the allocator's own buffers are");
cmp_ok($empty->sql(q{SELECT leaf_next_scoped_id('invoice', E'it''s "a", \\\\ {b}')}), '>', 10, 'a tenant that moves goes on');
is($first->sql("SELECT biz_tag, granted, parent FROM leaf_grant WHERE biz_tag ~ '^(order|invoice:)' ORDER BY 1"),
	qq{invoice:it's "a", \\ {b}|f|invoice\norder|f|}, 'a scope keeps its parent, and a closed tag stays closed');
take($_, $ORDER, 200) for $own, $first, $unloaded;
is(worker_of(take($unloaded, $SNOWFLAKE)), worker_of(take($own, $SNOWFLAKE)), 'open connections share a lease');
like($first->sql('SELECT node FROM leaf_worker'), qr{/own$}m, 'in place of the fixed worker ID');

# A sequence that stays
$own->sql("SELECT leaf_attach('imported', 'other', 'sequence')");
my $twin = restore('twin', $shards->connstr('own'), '--no-privileges');
like($twin->sql($call), qr/^public.imported.other\|new block$/m, "a copy's sequence gets a block of its own");
take($_, "nextval('imported_other_seq')", 5) for $own, $twin;

# A promoted standby has not seen all that its primary has reserved.
my $primary = start_node('primary');
$primary->sql("SELECT leaf_create_tag('forked')");
my $promoted = $primary->start_standby('promoted');
$promoted->promote;
take($primary, "leaf_next_id('forked')", 100);
$promoted->sql($call);
take($_, "leaf_next_id('forked')", 100) for $first, $promoted;
$_->stop for $primary, $promoted;

# An allocator that has lost a tag's history
$first->sql("SELECT leaf_restart_tag('late', 20)");
is($own->sql("$call WHERE subject = 'late'"), 'late|overlaps', 'a join reports an allocator below its floor');
cmp_ok($first->sql("SELECT leaf_next_id('late')"), '>', 40, 'and repairs it');

# A database is marked without a join too.
for my $draw ($ORDER, $SNOWFLAKE)
{
	my $name = $draw eq $ORDER ? 'by_range' : 'by_lease';
	my $old = add_database($shards, $name);

	$old->sql("SELECT count(*) FROM leaf_health; ALTER DATABASE $name SET leaf.allocator = '$address'");
	take($shards->session(db => $name), $draw);
	isnt(worker_of(take($old, $SNOWFLAKE)), 0, "$name: an older connection takes up the setting");
	$shards->sql("ALTER DATABASE $name RESET leaf.allocator");
	fails_with($shards->attempt("SELECT $draw", db => $name), '55000', $stray, "$name: without it, draws are refused");
}
$first->sql("SET leaf.allocator = '$address'; SELECT leaf_reserve('late', 1), $SNOWFLAKE");
is($first->sql('SELECT is_called FROM leaf_node'), 'f', 'a database that is its own allocator is not marked');

# Refusals
$first->sql(<<~'SQL');
	CREATE ROLE plain LOGIN; SELECT leaf_grant_node('plain');
	CREATE ROLE admin LOGIN; SELECT leaf_grant_admin('admin');
	CREATE ROLE blind LOGIN; SELECT leaf_grant_node('blind'), leaf_grant_admin('blind');
	REVOKE SELECT ON leaf_worker FROM blind;
	SQL
$shards->sql("CREATE ROLE app LOGIN; CREATE ROLE node LOGIN SUPERUSER; SELECT leaf_create_tag('local')");
my $client = $shards->session;

sub join_to { return "SELECT leaf_join('${\ address(@_)}')"; }

fails_with($shards->attempt($call, user => 'app'), '42501', qr/must be superuser/, 'an ordinary role cannot join');
fails_with($shards->attempt('SELECT leaf_leave()', user => 'app'), '42501', qr/must be superuser/, 'or leave');
fails_with($first->attempt("SELECT leaf_accept_tag('late', 999999, 1, 1, 1, '', false)", user => 'plain'),
	'42501', qr/administer tags/, "or advance the allocator's tags");
fails_with($shards->attempt($_->[0]), @$_[ 1, 2 ], "refused: $_->[3]")
  for [ "BEGIN; $call", '25001', qr/transaction block/, 'a transaction block' ],
  [ "SET default_transaction_read_only = on; $call", '25006', qr/read-only/, 'a read-only transaction' ],
  [ 'SELECT leaf_join(NULL)', '22023', qr/must not be null/, 'null' ],
  [ "SELECT leaf_join(' ')", '22023', qr/must not be empty/, 'nothing' ],
  [ "SELECT leaf_join('ids')", '22023', qr/not a valid connection string/, 'a bare name' ],
  [ join_to($first, password => 'secret'), '22023', qr/must not contain a password/, 'a password' ],
  [ join_to($first, dbname => 'missing'), '53000', qr/"missing" does not exist/, 'no such database' ],
  [ join_to($first, dbname => 'template1'), '53000', qr/not installed/, 'no leaf there' ],
  [ join_to($first, user => 'plain'), '42501', qr/leaf_grant_admin\('plain'\)/, 'a login that is no administrator' ],
  [ join_to($first, user => 'admin'), '42501', qr/leaf_grant_node\('admin'\)/, "one that is no node's" ],
  [ join_to($first, user => 'blind'), '42501', qr/leaf_grant_admin\('blind'\)/, 'one that cannot read the leases' ],
  [ join_to($shards), '22023', qr/cannot join itself/, 'itself' ],
  [ join_to($shards, dbname => 'own'), '0A000', qr/cannot serve/, 'a node' ],
  [ "SET leaf.id_increment = 2; $call", '0A000', qr/stripe/, 'as a stripe' ];

$client->sql("ALTER ROLE app IN DATABASE postgres SET leaf.worker_id = 3");
my $overridden = $client->attempt($call);
fails_with($overridden, '55000', qr/leaf.worker_id is set for a role/, "refused: a role's own setting");
$client->sql($overridden->{hint} =~ /Run (.*), and/);

$first->sql('ALTER FUNCTION leaf_accept_tag RENAME TO hidden');
fails_with($client->attempt($call), '55000', qr/ALTER EXTENSION leaf UPDATE there/, 'refused: an allocator that lacks the function');
$first->sql('ALTER FUNCTION hidden RENAME TO leaf_accept_tag');

add_database($shards, 'dependent', 'leaf.allocator' => address($shards))->sql("SELECT $SNOWFLAKE");
fails_with($client->attempt($call), '55000', qr/nodes hold leases/, 'refused: as an allocator with running leases');
is($client->sql("SELECT leaf_next_id('local')"), 1, 'no refusal has changed the database');
is($first->sql("SELECT count(*) FROM leaf_alloc WHERE biz_tag = 'local'"), 0, 'or the allocator');

my $eager = add_database($shards, 'eager');
$eager->sql("SELECT leaf_create_tag('eager'), leaf_next_id('eager'), $SNOWFLAKE");
for ("leaf_next_id('eager')", $SNOWFLAKE, "leaf_create_tag('late')")
{
	fails_with($eager->attempt("DO \$\$ BEGIN PERFORM leaf_join('$address'); PERFORM $_; END \$\$"),
		'25001', qr/statement of its own/, "refused in the join's transaction: $_");
}

my $healthy = add_database($shards, 'healthy');
$eager->sql("GRANT USAGE ON SCHEMA public TO node; SELECT leaf_grant_node('node'), leaf_grant_admin('node')");
fails_with($healthy->attempt(join_to($shards, dbname => 'eager')), '55000', $stray, 'refused: an allocator that is a stray node');
is($healthy->attempt("SELECT $SNOWFLAKE")->{err}, '', 'which does not mark the database');

$eager->sql($call);
$eager->attempt('SELECT leaf_leave()');
$_->sql("SELECT leaf_reserve('eager', 5000)") for $eager, $first;
like($eager->sql($call), qr/^eager\|overlaps$/m, 'a database that has left and drawn overlaps');

$first->sql("SELECT setval('leaf_node', 1)");
is($first->attempt("SELECT leaf_reserve('eager', 1)")->{err}, '', "an allocator is not marked by a node's data");
$eager->sql("SELECT setval('leaf_node', 0); ALTER DATABASE eager RESET leaf.allocator");
fails_with($shards->attempt("SELECT $SNOWFLAKE", db => 'eager'), '55000', $stray, "nor a node unmarked by another's");

$healthy->sql(<<~"SQL");
	CREATE TABLE early (id serial);
	CREATE TABLE late (id serial);
	$call;
	SELECT leaf_attach_all(generator => 'sequence');
	SQL
my $writer = $shards->session(db => 'healthy');
$writer->sql('BEGIN; INSERT INTO late DEFAULT VALUES');
$healthy->submit($call)->wait_until_blocked('Lock');
is($writer->attempt('INSERT INTO early DEFAULT VALUES; COMMIT')->{err} . $healthy->result->{err},
	'', 'a join does not deadlock with a client that takes sequences in another order');

nothing_repeated();
done_testing();
