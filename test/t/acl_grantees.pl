# Grants belong to roles, not to their names, and survive a dump.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Access;
use PostgreSQL::Test::Utils;
use Test::More;

my $source = start_node('source');
my $root = $source->session;
my $draw = "SELECT leaf_next_id('order')";

$root->sql(<<~'SQL');
	CREATE ROLE kept LOGIN IN ROLE pg_read_all_data; CREATE ROLE before; CREATE ROLE dropped; CREATE ROLE absent; CREATE ROLE unwanted; CREATE ROLE "o'Dd";
	SELECT leaf_create_tag('order');
	SELECT leaf_revoke_tag('order', 'public');
	SELECT leaf_grant_tag('order', role) FROM unnest('{kept,before,dropped,absent,unwanted,o''Dd}'::name[]) role;
	ALTER ROLE before RENAME TO renamed;
	DROP ROLE dropped;
	CREATE ROLE before; CREATE ROLE dropped;
	SQL

sub only_grantees_draw
{
	my ($session, $where) = @_;

	allowed($session, $_ => $draw, "$where, $_ draws") for 'kept', 'renamed', q{"o'Dd"};
	denied($session, $_ => $draw, "$where, the new role $_ inherits nothing") for 'before', 'dropped';
	return;
}

only_grantees_draw($root, 'here');

# Its roles have other OIDs, and its owner is no superuser.
my $target = start_node('target', extension => 0);
$target->sql(<<~'SQL');
	CREATE ROLE dropped; CREATE ROLE before; CREATE ROLE renamed; CREATE ROLE "o'Dd"; CREATE ROLE kept;
	CREATE ROLE keeper LOGIN;
	SQL

for my $style (qw(format=plain inserts column-inserts))
{
	my $db = $style =~ s/\W/_/gr;
	my $file = $source->basedir . "/$db.sql";

	system_or_bail('pg_dump', "--$style", '--file', $file, '--username', 'kept', $source->connstr('postgres'));
	$target->sql("CREATE DATABASE $db OWNER keeper");
	$target->sql(slurp_file($file), db => $db, user => 'keeper');
	only_grantees_draw($target->session(db => $db), "restored with --$style");
}

my $restored = $target->session(db => 'format_plain');
$restored->sql("SELECT leaf_revoke_tag('order', 'unwanted'); CREATE ROLE absent; CREATE ROLE unwanted");
allowed($restored, absent => $draw, 'a grant waits for a role that was missing at the restore');
denied($restored, unwanted => $draw, 'unless it has been revoked');

# The old names are free for new grants.
$root->sql("SELECT leaf_grant_tag('order', 'before'), leaf_grant_tag('order', 'dropped')");
allowed($root, $_ => $draw, "$_ draws") for qw(before dropped renamed);
$root->sql("SELECT leaf_revoke_tag('order', 'renamed')");
denied($root, renamed => $draw, 'a role is revoked by its present name');
allowed($root, before => $draw, 'and the holder of its old name is not');

done_testing();
