# A grant means the same role on every copy, however the table is published.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Access;
use PostgreSQL::Test::Utils;
use Test::More;

my $draw = "SELECT leaf_next_id('order')";
my $publisher = start_node('publisher', allows_streaming => 'logical');
my $subscriber = start_node('subscriber');
my ($source, $copy) = ($publisher->session, $subscriber->session);

sub replicate
{
	my ($sql) = @_;

	$source->sql($sql);
	$publisher->wait_for_catchup('everything', 'replay', $publisher->lsn('write'));
	return;
}

# Each OID is another role's on the subscriber.
$copy->sql('CREATE ROLE stranger; CREATE ROLE clerk; CREATE ROLE renamed; CREATE ROLE before; CREATE ROLE dropped');
$source->sql(<<~'SQL');
	CREATE ROLE clerk; CREATE ROLE before; CREATE ROLE dropped; CREATE ROLE early;
	SELECT leaf_create_tag('order'), leaf_revoke_tag('order', 'public');
	SELECT leaf_grant_tag('order', role) FROM unnest('{before,dropped,early}'::name[]) role;
	ALTER ROLE before RENAME TO renamed;
	ALTER ROLE early RENAME TO late;
	DROP ROLE dropped;
	SQL

my $options = $source->sql('SHOW server_version_num') >= 180_000 ? 'WITH (publish_generated_columns = stored)' : '';
$source->sql("CREATE PUBLICATION everything FOR ALL TABLES $options");
$copy->sql(<<~"SQL");
	CREATE SUBSCRIPTION everything CONNECTION '@{[ $publisher->connstr ]} dbname=postgres'
	    PUBLICATION everything WITH (binary)
	SQL
$subscriber->wait_for("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");

$copy->sql('CREATE ROLE early; CREATE ROLE late');
allowed($copy, $_ => $draw, "the first copy knows $_ by its present name") for qw(renamed late);
denied($copy, $_ => $draw, "and gives $_ nothing") for qw(stranger before early dropped);

$copy->sql('ALTER TABLE leaf_grant DISABLE TRIGGER ALL');
replicate("SELECT leaf_grant_tag('order', 'clerk')");
allowed($copy, clerk => $draw, 'a grant arrives while the triggers are disabled');
denied($copy, stranger => $draw, 'and not for the role that has the same OID');
$copy->sql('ALTER TABLE leaf_grant ENABLE ALWAYS TRIGGER leaf_edit');

for my $identity (qw(DEFAULT FULL))
{
	replicate("ALTER TABLE leaf_grant REPLICA IDENTITY $identity; UPDATE leaf_grant SET granted = false WHERE grantee = 'clerk'");
	denied($copy, clerk => $draw, "an update arrives with replica identity $identity");
	replicate("SELECT leaf_grant_tag('order', 'clerk')");
	allowed($copy, clerk => $draw, 'so does a grant');
	replicate("DELETE FROM leaf_grant WHERE grantee = 'clerk'");
	denied($copy, clerk => $draw, 'and a deletion');
	replicate("INSERT INTO leaf_grant VALUES ('order', 'clerk')");
}

# Plain SQL
$source->sql(<<~'SQL');
	ALTER ROLE clerk RENAME TO senior;
	DROP ROLE late;
	CREATE ROLE clerk; CREATE ROLE late; CREATE ROLE heir;
	UPDATE leaf_grant SET parent = NULL;
	SQL
allowed($source, senior => $draw, 'an inserted row follows its role, over an update too');
denied($source, $_ => $draw, "which gives the new $_ nothing") for qw(clerk late);
$source->sql("UPDATE leaf_grant SET grantee = 'heir' WHERE grantee = 'clerk'");
allowed($source, heir => $draw, 'an update of the grantee moves the grant');
denied($source, senior => $draw, 'away from the old one');

# Two rows come to mean one role.
$source->sql("INSERT INTO leaf_grant VALUES ('order', 'awaited'); ALTER ROLE heir RENAME TO awaited; CREATE DATABASE restored");
my $restored = $publisher->session(db => 'restored');
my ($dump) = run_command([ 'pg_dump', '--no-publications', $publisher->connstr('postgres') ]);
is($restored->attempt("$dump\nRESET search_path")->{message}, '', 'their dump can be restored');
allowed($restored, awaited => $draw, 'with the grant');
$restored->sql("SELECT leaf_revoke_tag('order', 'awaited')");
denied($restored, awaited => $draw, 'which one revocation ends');

done_testing();
