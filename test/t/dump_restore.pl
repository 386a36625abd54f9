# A database's owner who is no superuser dumps it and restores it on a server
# whose clock is behind, and no ID comes again, stored or not.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Shop;
use PostgreSQL::Test::Utils;
use Test::More;

my $source = start_node('source', extension => 0);
my $target = start_node('target', extension => 0, clock => 1);
my %shop = (db => 'shop', user => 'keeper');
my $directory = PostgreSQL::Test::Utils::tempdir;

$_->sql(<<~'SQL') for $source, $target;
	CREATE ROLE keeper LOGIN;
	CREATE ROLE reader LOGIN;
	CREATE ROLE node LOGIN;
	CREATE DATABASE shop OWNER keeper;
	SQL
$target->append_conf('postgresql.conf', "leaf.max_clock_rollback = '1d'");
$target->set_clock(-3600);

# Runs a client program as keeper, and returns its warnings and errors.
sub complaints_of
{
	my ($node, $program, @arguments) = @_;
	my @command = ($program, '--username=keeper', '--dbname=' . $node->connstr('shop'), @arguments);

	my $succeeded = IPC::Run::run(\@command, '>', \my $output, '2>', \my $complaints);
	return $succeeded ? $complaints : "$program failed: $complaints";
}

# Replaces the target's database by the source's, on a server that has drawn nothing.
sub copy_shop
{
	my ($format, @options) = @_;
	my $dump = "$directory/$format";

	$target->restart;
	$target->sql('DROP DATABASE shop; CREATE DATABASE shop OWNER keeper');
	return complaints_of($source, 'pg_dump', "--format=$format", "--file=$dump", @options)
	  . ($format eq 'plain'
		? complaints_of($target, qw(psql --no-psqlrc), "--file=$dump")
		: complaints_of($target, 'pg_restore', @options, $dump));
}

$source->sql(<<~'SQL', %shop);
	CREATE EXTENSION leaf;
	INSERT INTO leaf_alloc (biz_tag, max_id, step, max_step, cache) VALUES ('unused', 77, 5, 50, 2);
	INSERT INTO leaf_worker VALUES (3, 'elsewhere', 'infinity');
	SQL
open_shop($source, %shop);
place_orders($source, 100, %shop);
my $highest = draw_unstored($source, 100, %shop);
$source->wait_for_no_worker;

my $contents = 'SELECT * FROM leaf_alloc ORDER BY 1; SELECT * FROM leaf_worker; SELECT count(*) FROM orders';
for my $case (['plain'], ['custom'], [ 'directory', '--jobs=2' ])
{
	is(copy_shop(@$case), '', "@$case: the owner dumps and restores");
	is($target->sql($contents, %shop), $source->sql($contents, %shop),
		"@$case: tags, worker IDs and rows arrive");
	goes_on_after($target, $highest, "@$case: IDs go on above those that were rolled back", %shop);
}

# With --clean the extension is dropped and created under its own buffers.
place_orders($source, 1000, %shop);
$highest = draw_unstored($source, 1, %shop);
is(complaints_of($source, qw(pg_dump --format=custom), "--file=$directory/newer")
	  . complaints_of($target, qw(pg_restore --clean --single-transaction), "$directory/newer"),
	'',
	'the owner restores over a database that is in use');
goes_on_after($target, $highest, 'what was buffered before is forgotten', %shop);

$source->sql('GRANT SELECT ON orders TO reader', %shop);
command_fails_like(
	[ 'pg_dump', '--username=reader', $source->connstr('shop') ],
	qr/permission denied for table leaf_/,
	'a role with no grant on leaf gets no dump that lacks its state');

$source->sql('GRANT pg_read_all_data TO reader');
command_like(
	[ 'pg_dump', '--username=reader', $source->connstr('shop') ],
	qr/^COPY public\.leaf_alloc .*^SELECT pg_catalog\.setval\('public\.leaf_horizon', \d{13}/ms,
	'with pg_read_all_data it dumps that');

# Leaf's objects belong to a superuser, so the owner cannot replay grants on them.
my $grants = <<~'SQL';
	SELECT has_function_privilege('node', oid, 'EXECUTE'), has_table_privilege('reader', 'leaf_alloc', 'UPDATE')
	FROM pg_proc WHERE proname = 'leaf_serve_range'
	SQL
$source->sql("SELECT leaf_grant_node('node')", %shop);
$source->sql('GRANT INSERT, UPDATE, DELETE ON leaf_alloc TO reader', db => 'shop');
like(copy_shop('plain'), qr/\A(.*WARNING:  no privileges were granted for .*\n)+\z/,
	"psql warns of grants on leaf's objects");
is(copy_shop('custom'), '', 'pg_restore does not even warn');
is($target->sql($grants, %shop), 'f|f', 'they are not restored');
$target->sql("SELECT leaf_grant_node('node')", %shop);
is($target->sql($grants, %shop), 't|f', 'the owner can grant to nodes again');

command_ok([ qw(pg_restore --clean), '--dbname=' . $target->connstr('shop'), "$directory/custom" ],
	'a superuser restores');
is($target->sql($grants, %shop), 't|t', 'with all grants');

done_testing();
