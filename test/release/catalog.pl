# An updated catalog equals a fresh one, and released update scripts are frozen.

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
  for glob tree_of('released') . '/sql/leaf--*--*.sql';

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
	SELECT 'dumped first', extconfig[1]::regclass FROM pg_extension;
	SELECT 'trigger', pg_get_triggerdef(oid), tgenabled FROM pg_trigger WHERE NOT tgisinternal ORDER BY 2;
	SELECT DISTINCT 'dependency', pg_describe_object(classid, objid, objsubid), deptype,
	       pg_describe_object(refclassid, refobjid, refobjsubid)
	FROM pg_depend WHERE objid >= 16384 AND pg_describe_object(classid, objid, 0) !~ 'pg_toast|pg_temp|RI_Constraint'
	ORDER BY 2, 3, 4;
	SQL

# Only the dump for pg_upgrade spells out an extension's objects, with their
# owners and comments, whatever their kind.  It also states their OIDs, and
# lists the dumped relations in the order of their making.
sub catalog_of
{
	my ($node, $database) = @_;
	my $dump = dump_of($node, $database, qw(--schema-only --binary-upgrade));
	my @lines = split /^/, $dump =~ s/^SELECT \S+binary_upgrade_create_empty_extension.*?::pg_catalog.text\[\]\);$//msr;

	return join '', $node->sql($hidden, db => $database), "\n",
	  grep { !/binary_upgrade_set_next|^SET relfrozenxid|^WHERE oid = '\d+';/ } @lines;
}

sub differences
{
	my ($node, $updated) = @_;
	my @databases = ("fresh_$updated", $updated);
	my @files = map { "$PostgreSQL::Test::Utils::tmp_check/$_.txt" } @databases;

	unlink @files;
	append_to_file($files[$_], catalog_of($node, $databases[$_])) for 0, 1;
	return (run_command([ 'diff', '-u', @files ]))[0];
}

my %installation = (
	by_owner => 'SET ROLE keeper; CREATE SCHEMA "Key Store"; CREATE EXTENSION leaf SCHEMA "Key Store"',
	renamed => 'CREATE SCHEMA ids; CREATE EXTENSION leaf SCHEMA ids; ALTER SCHEMA ids RENAME TO renamed',
	plain => 'CREATE EXTENSION leaf');

sub create_databases
{
	my ($node, $prefix) = @_;

	for my $name (sort keys %installation)
	{
		$node->sql("CREATE DATABASE $prefix$name OWNER keeper STRATEGY file_copy");
		$node->sql($installation{$name}, db => "$prefix$name");
	}
	return;
}

my $node;
for my $build (qw(first released))
{
	my $version = version_in($build);

	$node = start_node($build, running($build), extension => 0);
	$node->sql('CREATE ROLE keeper LOGIN; CREATE ROLE clerk');
	create_databases($node, '');
	switch_build($node, 'new');
	create_databases($node, 'fresh_');

	update_leaf($node, db => 'by_owner', user => 'keeper');
	update_leaf($node, db => $_) for qw(renamed plain);
	is(differences($node, $_), '', "from $version, an updated catalog equals a fresh one: $_") for sort keys %installation;
	is(dump_of($node, 'plain'), dump_of($node, 'fresh_plain'), 'their rows and sequences are equal too');
}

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

	$node->sql($change, db => 'plain');
	like(differences($node, 'plain'), $sign, "it would notice: $change");
}

done_testing();
