# An updated catalog equals a fresh one, and the released script is frozen.

use strict;
use warnings FATAL => 'all';

use lib 'test/release';

use File::Basename;
use File::Compare;
use LeafTest;
use PostgreSQL::Test::Utils;
use Release;
use Test::More;

is(compare($_, 'sql/' . basename($_)), 0, basename($_) . ' is as released')
  for glob tree_of('released') . '/sql/leaf--*.sql';

my $node = start_node('main', extension => 0);
$node->sql('CREATE ROLE keeper LOGIN; CREATE ROLE clerk');

# What no dump shows, or shows only as a difference from something else.
my $hidden = <<~'SQL';
	CREATE FUNCTION pg_temp.sorted(aclitem[]) RETURNS text[]
	RETURN ARRAY(SELECT unnest($1)::text ORDER BY 1);
	SELECT 'initial privileges', pg_describe_object(classoid, objoid, objsubid), privtype, pg_temp.sorted(initprivs)
	FROM pg_init_privs WHERE objoid >= 16384 ORDER BY 2;
	SELECT 'privileges', oid::regprocedure::text, pg_temp.sorted(proacl) FROM pg_proc WHERE oid >= 16384 ORDER BY 2;
	SELECT 'privileges', oid::regclass::text, pg_temp.sorted(relacl) FROM pg_class
	WHERE oid >= 16384 AND relnamespace <> 'pg_toast'::regnamespace ORDER BY 2;
	SELECT 'dumped', relation::regclass::text, condition
	FROM pg_extension, unnest(extconfig, extcondition) AS config (relation, condition) ORDER BY 2;
	SELECT 'trigger', pg_get_triggerdef(oid), tgenabled FROM pg_trigger WHERE NOT tgisinternal ORDER BY 2;
	SELECT DISTINCT 'dependency', pg_describe_object(classid, objid, objsubid), deptype,
	       pg_describe_object(refclassid, refobjid, refobjsubid)
	FROM pg_depend WHERE objid >= 16384 AND pg_describe_object(classid, objid, 0) !~ 'pg_toast|pg_temp|RI_Constraint'
	ORDER BY 2, 3, 4;
	SQL

# Only the dump for pg_upgrade spells out an extension's objects, with their
# owners and comments, whatever their kind.  It also states their OIDs.
sub catalog_of
{
	my ($database) = @_;
	my @lines = split /^/, dump_of($node, $database, qw(--schema-only --binary-upgrade));

	return join '', $node->sql($hidden, db => $database), "\n",
	  grep { !/binary_upgrade_(set_next|create_empty)|^SET relfrozenxid|^WHERE oid = '\d+';/ } @lines;
}

sub differences
{
	my @files = map { "$PostgreSQL::Test::Utils::tmp_check/$_.txt" } my @databases = @_;

	unlink @files;
	append_to_file($files[$_], catalog_of($databases[$_])) for 0, 1;
	return (run_command([ 'diff', '-u', @files ]))[0];
}

sub create_both
{
	my ($schema, %connection) = @_;

	for ([ fresh => $NEW ], [ updated => $RELEASED ])
	{
		my ($database, $version) = @$_;

		$node->sql("DROP DATABASE IF EXISTS $database; CREATE DATABASE $database OWNER keeper");
		$node->sql("CREATE SCHEMA IF NOT EXISTS $schema; CREATE EXTENSION leaf SCHEMA $schema VERSION '$version'",
			%connection, db => $database);
	}
	return;
}

create_both('"Key Store"', user => 'keeper');
update_leaf($node, db => 'updated', user => 'keeper');
is(differences(qw(fresh updated)), '', "the owner's update, in a schema of its own, equals a fresh catalog");

create_both('ids');
$node->sql('ALTER SCHEMA ids RENAME TO renamed', db => $_) for qw(fresh updated);
update_leaf($node, db => 'updated');
is(differences(qw(fresh updated)), '', 'so does one after the schema was renamed');

create_both('public');
update_leaf($node, db => 'updated');
is(differences(qw(fresh updated)), '', "and a superuser's, in public");
is(dump_of($node, 'updated'), dump_of($node, 'fresh'), 'their rows and sequences are equal too');

# The comparison sees each kind of difference.
for (
	[ 'ALTER FUNCTION leaf_last_id COST 77', qr/^\+.*COST 77/m ],
	[ "COMMENT ON COLUMN leaf_alloc.step IS 'changed'", qr/^\+COMMENT.*changed/m ],
	[ 'GRANT SELECT ON leaf_segments TO clerk', qr/^\+privileges.*clerk=r/m ],
	[
		'ALTER EXTENSION leaf DROP VIEW leaf_segments; ALTER EXTENSION leaf ADD VIEW leaf_segments',
		qr/^\+initial privileges.*clerk=r/m
	],
	[ 'ALTER TABLE leaf_worker DISABLE TRIGGER leaf_delete', qr/^\+trigger.*\|D$/m ],
	[ 'ALTER EXTENSION leaf DROP TABLE leaf_worker', qr/^-dumped\|leaf_worker/m ])
{
	my ($change, $sign) = @$_;

	$node->sql($change, db => 'updated');
	like(differences(qw(fresh updated)), $sign, "it would notice: $change");
}

done_testing();
