# A revocation reaches open connections by their next statement, wherever they are.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Access;
use LeafTest::Fleet;
use Test::More;

my $primary = start_allocator('primary', allows_streaming => 'logical');
my ($admin, $client) = ($primary->session, $primary->session);
my $draw = "SELECT $ORDER";
my $set_up = <<~'SQL';
	CREATE ROLE app;
	SELECT leaf_create_tag('order');
	SELECT leaf_revoke_tag('order', 'public'), leaf_grant_tag('order', 'app');
	SQL
my $grant = "SELECT leaf_grant_tag('order', 'app')";
my $revoke = "SELECT leaf_revoke_tag('order', 'app')";
my $delete = "DELETE FROM leaf_grant WHERE grantee = 'app'";
my $gapless = "SELECT leaf_next_number('invoice')";
my $trigger_state = "SELECT tgenabled FROM pg_trigger WHERE (tgrelid, tgname) = ('leaf_grant'::regclass, 'leaf_edit')";

$admin->sql($set_up);
$admin->sql("CREATE FUNCTION next_order() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN leaf_next_id(''order''); END'");
$client->sql("PREPARE prepared AS $draw");

# Draws twice in a transaction that then stays open while the right is taken away.
sub is_cut_off
{
	my ($session, $statement, $take_away, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$session->sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SET ROLE app; $statement; $statement");
	ref $take_away ? $take_away->() : $admin->sql($take_away);
	denied($session, app => $statement, $name);
	$session->sql('ROLLBACK');
	$admin->sql($grant);
	return;
}

is_cut_off($client, $_, $revoke, "in a transaction: $_") for $draw, 'EXECUTE prepared', 'SELECT next_order()';
is_cut_off($client, $draw, $delete, 'by plain SQL');
is_cut_off($client, $draw, "SET session_replication_role = replica; $delete; RESET session_replication_role",
	'by plain SQL as a replica');

$admin->sql("$revoke; SELECT leaf_grant_tag('order', 'public')");
is_cut_off($client, 'SELECT next_order()', "SELECT leaf_revoke_tag('order', 'public')", 'from public');

$admin->sql("BEGIN; $revoke");
allowed($client, app => $draw, 'an uncommitted revocation neither counts nor blocks');
denied($admin, app => $draw, 'except for its own transaction');
$admin->sql('ROLLBACK');
allowed($admin, app => $draw, 'until the rollback');

my $fresh = $primary->session;
$fresh->sql("BEGIN; SET ROLE app; $draw");
is($admin->sql("SELECT count(*) FROM pg_locks WHERE relation::regclass::text LIKE 'leaf_grant%'"),
	0, 'a draw keeps no lock on leaf_grant');
$fresh->quit;

# Two changes of one tag take turns.
$admin->sql("$revoke; BEGIN; $grant");
$client->submit($grant);
$client->wait_until_blocked('Lock');
$admin->sql('COMMIT');
is($client->result->{message}, '', 'the second of two equal grants succeeds');

# What Rails does between tests
$admin->sql('ALTER TABLE leaf_grant DISABLE TRIGGER ALL');
is_cut_off($client, $_, $delete, "with the triggers disabled: $_") for $draw, 'SELECT next_order()';
$admin->sql('ALTER TABLE leaf_grant ENABLE TRIGGER ALL');
is_cut_off($client, $draw, "SET session_replication_role = replica; $delete; RESET session_replication_role",
	'with triggers that a replica ignores');

$admin->sql($revoke);
denied($client, app => $draw, 'closed before a truncation');
$admin->sql('ALTER TABLE leaf_grant DISABLE TRIGGER ALL; TRUNCATE leaf_grant; ALTER TABLE leaf_grant ENABLE TRIGGER ALL');
allowed($client, app => $draw, 'and open after it');
$admin->sql("$grant, leaf_revoke_tag('order', 'public')");
is($admin->sql($trigger_state), 'A', 'the next grant restores the trigger');

denied($client, app => $gapless, 'a counter is closed');
$admin->sql("SELECT leaf_grant_tag('invoice', 'app')");
is_cut_off($client, $gapless, 'TRUNCATE leaf_grant', 'by truncation');

$admin->sql(<<~"SQL");
	SELECT leaf_revoke_tag('order', 'public');
	ALTER TABLE leaf_alloc ENABLE TRIGGER ALL;
	ALTER TABLE leaf_grant ENABLE TRIGGER ALL;
	$draw
	SQL
is($admin->sql($trigger_state), 'A', "the worker restores the trigger together with leaf_alloc's");

# Tools that empty every table, and a role that only inserts
$admin->sql('CREATE ROLE maker; CREATE ROLE stranger; CREATE DATABASE rails');
my ($rails, $inserter) = map { $primary->session(db => 'rails') } 1, 2;

$rails->sql(<<~'SQL');
	CREATE EXTENSION leaf;
	CREATE TABLE posts (id bigint DEFAULT leaf_next_key('public.posts.id'));
	ALTER TABLE posts OWNER TO maker;
	GRANT INSERT ON posts TO app;
	SQL
for my $emptying ('SELECT', 'TRUNCATE leaf_alloc, leaf_grant', 'DELETE FROM leaf_grant; DELETE FROM leaf_alloc', 'TRUNCATE leaf_alloc')
{
	my $alter = "ALTER TABLE leaf_alloc %1\$s TRIGGER ALL; ALTER TABLE leaf_grant %1\$s TRIGGER ALL";

	$rails->sql(join ';', sprintf($alter, 'DISABLE'), $emptying, sprintf($alter, 'ENABLE'));
	allowed($inserter, app => 'INSERT INTO posts DEFAULT VALUES', "inserts go on after $emptying");
	denied($inserter, stranger => "SELECT leaf_next_id('public.posts.id')", 'and the tag that appears is closed');
}

SKIP:
{
	skip 'pg_repack is not installed for this server', 1
	  unless $admin->sql("SELECT 1 FROM pg_available_extensions WHERE name = 'pg_repack'");
	my ($old, $output) = ($primary->session, '');

	# pg_repack has copied the table when it waits for older transactions.
	$admin->sql('CREATE EXTENSION pg_repack');
	$old->sql('BEGIN; SELECT pg_current_xact_id()');
	my $repack = IPC::Run::start([ 'pg_repack', '--host', $primary->host, '--port', $primary->port, '--table=leaf_grant', 'postgres' ],
		'&>', \$output);
	$repack->pump until $output =~ /Waiting for/;
	$admin->sql($revoke);
	$old->sql('COMMIT');
	$repack->finish or die "pg_repack failed: $output\n";
	denied($client, app => $draw, 'a revocation survives pg_repack');
	$admin->sql($grant);
}

# A standby
my $standby = $primary->start_standby('standby', conf => $FEEDBACK . "\n" . setting('leaf.allocator' => address($primary)));
my $reader = $standby->session;

for my $take_away ($revoke, $delete)
{
	$primary->wait_for_catchup($standby, 'replay', $primary->lsn('write'));
	is_cut_off($reader, $draw, sub { $admin->sql($take_away); $primary->wait_for_catchup($standby, 'replay', $primary->lsn('write')) },
		"on a standby: $take_away");
}
$reader->quit;
$standby->stop;

# A subscriber that has the same grants already, and other OIDs for its roles
my $subscriber = start_node('subscriber');
my $follower = $subscriber->session;

sub replicate
{
	my ($sql) = @_;

	$admin->sql($sql);
	$primary->wait_for_catchup('grants', 'replay', $primary->lsn('write'));
	return;
}

$subscriber->sql("CREATE ROLE spacer; CREATE ROLE stranger; $set_up");
$admin->sql('CREATE PUBLICATION grants FOR TABLE leaf_alloc, leaf_grant');
$subscriber->sql("CREATE SUBSCRIPTION grants CONNECTION '@{[ $primary->connstr ]} dbname=postgres' PUBLICATION grants");
$subscriber->wait_for("SELECT bool_and(srsubstate IN ('r', 's')) FROM pg_subscription_rel");
is_cut_off($follower, $draw, sub { replicate($revoke) }, 'on a subscriber');

replicate("UPDATE leaf_alloc SET biz_tag = 'sale'");
allowed($follower, app => "SELECT leaf_next_id('sale')", 'a renamed tag is granted there');
denied($follower, stranger => "SELECT leaf_next_id('sale')", 'and closed');

$subscriber->sql('ALTER TABLE leaf_grant ENABLE TRIGGER ALL');
is_cut_off($follower, "SELECT leaf_next_id('sale')", sub { replicate($delete) }, 'on a subscriber whose trigger does not fire');

done_testing();
