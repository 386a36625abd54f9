# leaf_grant_admin and leaf_grant_node give what is needed, and can be undone.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Access;
use LeafTest::Docs;
use Test::More;

my $node = start_node('main', extension => 0);
my $root = $node->session;

$root->sql(<<~'SQL');
	CREATE ROLE keeper LOGIN; CREATE ROLE migrator LOGIN; CREATE ROLE "the Node"; CREATE ROLE app; CREATE ROLE stranger;
	ALTER DATABASE postgres OWNER TO keeper;
	ALTER DATABASE postgres SET search_path = public, "Id Service";
	SET ROLE keeper;
	CREATE SCHEMA ids;
	CREATE EXTENSION leaf SCHEMA ids;
	ALTER SCHEMA ids RENAME TO "Id Service";
	RESET ROLE;
	SQL
my $keeper = $node->session(user => 'keeper');

# All that a role owns or has been granted
sub rights
{
	my ($role) = @_;
	return $root->sql("SELECT pg_describe_object(classid, objid, 0) FROM pg_shdepend WHERE refobjid = '$role'::regrole ORDER BY 1");
}

sub change
{
	my ($role, @functions) = @_;

	$keeper->sql("SELECT leaf_$_('$role')") for @functions;
	return rights($role);
}

my $usage = 'schema Id Service';
my $node_rights = change('"the Node"', 'grant_node');
like($node_rights, qr/leaf_serve_lease.*leaf_serve_range.*$usage/s, 'a node gets the schema and its functions');
is(change('"the Node"', qw(revoke_admin)), $node_rights, 'revoking what it lacks changes nothing');
is(change('"the Node"', qw(grant_admin revoke_admin)), $node_rights, 'one duty is revoked without the other');
is(change('"the Node"', qw(grant_admin grant_admin grant_node revoke_node revoke_admin)), '', 'and with both nothing is left');
is($root->attempt('DROP ROLE "the Node"')->{message}, '', 'so the role can be dropped');

$keeper->sql('GRANT USAGE ON SCHEMA "Id Service" TO app');
is(change(app => @$_), $usage, "USAGE that a role had before outlasts @$_")
  for ['revoke_node'], [qw(grant_node revoke_node)], [qw(grant_admin grant_node revoke_admin revoke_node)];

change(stranger => 'grant_node');
$keeper->sql('CREATE TABLE "Id Service".notes (); GRANT SELECT ON notes TO stranger');
like(change(stranger => 'revoke_node'), qr/\A$usage\ntable.*notes\z/, 'as does USAGE that it has come to need');

for my $function (qw(grant_admin revoke_admin revoke_node))
{
	fails_with($keeper->attempt("SELECT leaf_$function($_)"), '22023', qr/existing role/, "leaf_$function($_)")
	  for 'NULL', 1;
	fails_with($keeper->attempt("SELECT leaf_$function('pg_database_owner')"),
		'22023', qr/predefined role/, "leaf_$function leaves the owner's rights alone");
}

# A migration role
$keeper->sql("GRANT CREATE ON SCHEMA public TO migrator; SELECT leaf_grant_admin('migrator')");
my $migrator = $node->session(user => 'migrator');

$migrator->sql(<<~'SQL');
	CREATE TABLE first (id serial);
	CREATE TABLE orders (id int GENERATED ALWAYS AS IDENTITY);
	GRANT INSERT ON orders TO app;
	SQL
is($migrator->attempt($_)->{message}, '', "an administrator may $_")
  for "SELECT leaf_attach('first', 'id')",
  "SELECT leaf_follow('first', 'id')",
  'SELECT leaf_attach_all()',
  'SELECT leaf_sync()',
  'SELECT leaf_rewind()',
  "SELECT leaf_detach('first', 'id')",
  "SELECT leaf_forget_tag('order')",
  "SELECT leaf_reserve('public.orders.id', 5)",
  "SELECT leaf_grant_tag('public.orders.id', 'keeper')",
  "INSERT INTO leaf_counter VALUES ('invoice', '', 41); UPDATE leaf_counter SET last_number = 50; DELETE FROM leaf_counter",
  'SELECT FROM leaf_segments, leaf_columns, leaf_health';

fails_with($migrator->attempt($_), '42501', qr/permission denied/, "but may not $_")
  for (map { "SELECT leaf_$_('app')" } qw(grant_admin revoke_admin grant_node revoke_node)),
  "SELECT leaf_set_duty('app', 'admin', true)",
  "SELECT leaf_serve_range('order', true, 1, 0, 0, 1000)",
  "SELECT setval('leaf_horizon', 0)",
  'DELETE FROM leaf_worker';

my $client = $node->session;
allowed($client, app => 'INSERT INTO orders DEFAULT VALUES', 'an insert that worked before attach-all still does');
denied($client, stranger => "SELECT leaf_next_id('public.orders.id')", 'and a role without grants is still refused');

$keeper->sql(q{GRANT USAGE ON SCHEMA "Id Service" TO PUBLIC; SELECT leaf_revoke_admin('migrator')});
fails_with($migrator->attempt('SELECT leaf_sync()'), '42501', qr/administer tags/, 'a former administrator is refused');
allowed($client, app => 'INSERT INTO orders DEFAULT VALUES', 'while inserts into its tables go on');

# The manual's examples
$root->sql('CREATE ROLE shop; CREATE DATABASE manual OWNER keeper');
my $reader = $node->session(db => 'manual', user => 'keeper');

$reader->sql('CREATE EXTENSION leaf');
$reader->sql($_) for map { doc_examples('privileges', $_) } 'Privileges', 'Administrators and nodes';
$client = $node->session(db => 'manual');
allowed($client, shop => "SELECT leaf_next_id('order')", "the manual's grantee draws");
denied($client, stranger => "SELECT leaf_next_id('order')", 'and no other role');

done_testing();
