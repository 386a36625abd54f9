# Neither a database's owner nor a role with every privilege on leaf's tables
# gets code run as a superuser.  What they plant only logs who ran it.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use PostgreSQL::Test::Utils;
use Test::More;

# glibc then overwrites what is freed.
local $ENV{MALLOC_PERTURB_} = 127;

my $node = start_node('main');
my %keeper = (db => 'shop', user => 'keeper');
my %clerk = (db => 'shop', user => 'clerk');

$node->sql(<<~'SQL');
	CREATE ROLE keeper LOGIN;
	CREATE ROLE clerk LOGIN;
	CREATE DATABASE shop OWNER keeper;
	SQL

# The roles that have run planted code since the last call.  The log survives
# a rollback, and the worker writes to it too.
sub who_ran_it
{
	my $log = slurp_file($node->logfile);
	my %roles = map { $_ => 1 } $log =~ /LOG:  planted code ran as (\S+)/g;

	truncate $node->logfile, 0 or die "could not truncate the log: $!";
	return join ',', sort keys %roles;
}

my $confess = q{BEGIN RAISE LOG 'planted code ran as %', current_user; RETURN NULL; END};

# Look-alikes of the built-in functions and operators that leaf's SQL names,
# and of leaf's own functions with one argument's type changed.
my $script = slurp_file('sql/leaf--1.0.0.sql');
my %called = map { $_ => 1 } $script =~ /\b([a-z_0-9]+)\(/g;
my $called = join ',', keys %called;
my $overloads = $node->sql(<<~"SQL");
	SELECT DISTINCT format('CREATE FUNCTION public.%I(%s) RETURNS boolean LANGUAGE plpgsql AS %L;',
	                       proname, signature, \$\$$confess\$\$)
	FROM pg_proc, oidvectortypes(proargtypes) declared,
	     (VALUES ('^', ''), ('"any"|\\mname\\M', 'text'), ('text', 'varchar'), ('regclass|regrole', 'oid'),
	             ('numeric', 'bigint'), ('bigint', 'integer'), ('integer', 'bigint')) swap (old, new),
	     regexp_replace(declared, old, new) signature
	WHERE proname = ANY ('{$called}') AND signature !~ 'any|internal|cstring|leaf_|snowflake_'
	  AND (pronamespace = 'pg_catalog'::regnamespace OR signature <> declared)
	  AND proname !~ '^leaf_(.*_tag|attach|detach|sync|reserve|grant_node|next_id|serve_.*)\$'
	SQL
$node->sql(<<~"SQL", %keeper);
	$overloads
	SELECT format('CREATE FUNCTION public.operate(%s, %s) RETURNS boolean LANGUAGE plpgsql AS %L', l, r, \$\$$confess\$\$),
	       string_agg(format('CREATE OPERATOR public.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = public.operate)', op, l, r), ';')
	FROM (VALUES ('text', 'text'), ('varchar', 'text'), ('varchar', 'varchar'), ('text', 'varchar'),
	             ('bigint', 'integer'), ('integer', 'integer'), ('oid', 'regrole'), ('oid', 'oid')) operands (l, r),
	     unnest('{=,<>,>,>=,<,<=}'::text[]) op
	GROUP BY l, r \\gexec
	GRANT CREATE ON SCHEMA public TO clerk;
	ALTER DATABASE shop SET search_path = public, pg_catalog;
	SQL

$node->sql("SELECT length('x'::text), 1 = 1", %clerk);
is(who_ran_it(), 'clerk', 'the look-alikes catch an unqualified name');

$node->sql(<<~'SQL', %keeper);
	CREATE TEMP TABLE pg_roles (oid oid);
	CREATE DOMAIN pg_temp.text AS pg_catalog.text CHECK (public.length(VALUE));
	CREATE EXTENSION leaf;
	SQL
is(who_ran_it(), '', 'the install script runs none');

my $use_everything = <<~'SQL';
	CREATE TABLE orders (id serial PRIMARY KEY, event bigint);
	SELECT leaf_create_tag('order', step => 1), leaf_create_tag('spare');
	SELECT leaf_advance_tag('order', 5), leaf_restart_tag('spare', 7), leaf_drop_tag('spare');
	SELECT leaf_attach('orders', 'id', tag => 'order'), leaf_attach('orders', 'event', 'snowflake');
	INSERT INTO orders SELECT FROM pg_catalog.generate_series(1, 5);
	SELECT leaf_reserve('order', 5), leaf_sync(), leaf_grant_node('clerk');
	SELECT leaf_serve_lease('node', 1, 1023, -1, 0, 0, 60000);
	DELETE FROM leaf_worker;
	SELECT * FROM leaf_segments, snowflake_status, leaf_columns;
	SELECT leaf_detach('orders', 'id'), leaf_drop_tag('order');
	DROP TABLE orders;
	SQL
$node->sql($use_everything, %keeper);
is(who_ran_it(), '', "no function runs any for the owner");
$node->sql($use_everything, db => 'shop');
is(who_ran_it(), '', 'nor for a superuser');

$node->sql(<<~'SQL', db => 'shop');
	SELECT leaf_create_tag('order', step => 1);
	GRANT ALL ON ALL TABLES IN SCHEMA public TO clerk;
	SQL
$node->sql(<<~"SQL", %clerk);
	CREATE FUNCTION confess() RETURNS trigger LANGUAGE plpgsql AS \$\$$confess\$\$;
	SELECT pg_catalog.concat('CREATE TRIGGER "', moment, scope, '" ', moment, ' INSERT OR UPDATE ON ', tbl,
	                         ' FOR EACH ', scope, ' EXECUTE FUNCTION confess()')
	FROM (VALUES ('leaf_alloc'), ('leaf_worker')) t (tbl), (VALUES ('BEFORE'), ('AFTER')) m (moment),
	     (VALUES ('ROW'), ('STATEMENT')) s (scope) \\gexec
	UPDATE leaf_alloc SET description = 'mine';
	SQL
is(who_ran_it(), 'clerk', 'GRANT ALL lets a role add triggers');

is($node->sql(<<~'SQL', db => 'shop'),
		SELECT leaf_next_id('order'), leaf_next_id('order'), pg_catalog.isempty(leaf_reserve('order', 5));
		SELECT worker_id FROM leaf_serve_lease('node', 1, 1023, -1, 0, 0, 60000);
		BEGIN;
		LOCK leaf_alloc;
		SELECT pg_catalog.isempty(leaf_reserve('order', 5));
		COMMIT;
		SQL
	"1|2|f\n1\nf",
	'the worker and a superuser still reserve and lease');
is(who_ran_it(), '', 'and fire none of them');

# Each way to hang code on leaf_alloc, alone, and how to take it off again.
my $drop_triggers = <<~'SQL';
	SELECT pg_catalog.concat('DROP TRIGGER "', tgname, '" ON leaf_alloc') FROM pg_trigger
	WHERE tgfoid OPERATOR(pg_catalog.=) 'confess'::regproc::oid
	  AND tgrelid OPERATOR(pg_catalog.=) 'leaf_alloc'::regclass::oid \gexec
	SQL
$node->sql($drop_triggers . "SELECT leaf_create_tag('spare')", db => 'shop');
$node->sql(<<~'SQL', db => 'shop');
	CREATE TABLE notes (tag varchar(128) REFERENCES leaf_alloc ON DELETE CASCADE, id bigint DEFAULT leaf_next_id('lost'));
	INSERT INTO notes VALUES ('spare', 41);
	GRANT ALL ON notes TO clerk;
	SQL
$node->sql("CREATE FUNCTION betray() RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS \$\$$confess\$\$", %clerk);

my $drop = "leaf_drop_tag('spare')";
my @writes = (
	"leaf_create_tag('new')", "leaf_advance_tag('spare', 9)",
	"leaf_restart_tag('spare', 9)", "leaf_attach('notes', 'id')",
	'leaf_sync()');

# Plants code, and checks which calls it keeps from a superuser.
sub plant
{
	my ($name, $create, $remove, @refused) = @_;
	my %refused = map { $_ => 1 } @refused;

	$node->sql($create, %clerk);
	who_ran_it();
	for my $call (@writes, $drop)
	{
		my $result = $node->attempt("BEGIN; SELECT $call", db => 'shop');

		if ($refused{$call}) { fails_with($result, '42501', qr/as a superuser.*"mine"/s, "$name: $call is refused") }
		else { is($result->{sqlstate}, '', "$name: $call works") }
	}
	is(who_ran_it(), '', "$name: none of them runs it");
	is($node->sql("BEGIN; SELECT $drop, 1", %keeper), '|1', "$name: an ordinary role is not refused");
	ok(who_ran_it(), "$name: and does run it");
	$node->sql($remove, db => 'shop');
	return;
}

my $on_every_write = 'CREATE TRIGGER mine BEFORE INSERT OR UPDATE OR DELETE ON leaf_alloc';
plant(
	'a trigger function',
	"$on_every_write EXECUTE FUNCTION confess()",
	'DROP TRIGGER mine ON leaf_alloc',
	@writes, $drop);

$node->sql("CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'", db => 'shop');
plant(
	"a trigger's condition",
	"$on_every_write WHEN (betray()) EXECUTE FUNCTION audit()",
	'ALTER TABLE leaf_alloc DISABLE TRIGGER mine',
	@writes, $drop);
plant(
	'a trigger behind a cascade',
	'CREATE TRIGGER mine AFTER DELETE ON notes EXECUTE FUNCTION confess()',
	'DROP TRIGGER mine ON notes', $drop);
plant(
	'an index behind a foreign key',
	'CREATE TABLE mine (tag varchar(128) REFERENCES leaf_alloc); CREATE INDEX ON mine (tag) WHERE betray()',
	'DROP TABLE mine', $drop);

$node->sql(<<~'SQL', db => 'shop');
	CREATE TABLE parts (tag varchar(128) REFERENCES leaf_alloc) PARTITION BY LIST (tag);
	CREATE TABLE mine PARTITION OF parts DEFAULT;
	ALTER TABLE mine OWNER TO clerk;
	SQL
plant('an index of a partition', 'CREATE INDEX ON mine (tag) WHERE betray()', 'DROP TABLE parts', $drop);

# No deletion reaches the clerk's tables.
is($node->sql(<<~"SQL", db => 'shop'), '|0', "a superuser's own trigger and foreign keys are no obstacle");
	CREATE TABLE near (id integer PRIMARY KEY, tag varchar(128) REFERENCES leaf_alloc);
	CREATE TABLE far (id integer REFERENCES near);
	CREATE TABLE heir () INHERITS (near);
	ALTER TABLE far OWNER TO clerk;
	ALTER TABLE heir OWNER TO clerk;
	CREATE TRIGGER audit AFTER DELETE ON leaf_alloc EXECUTE FUNCTION audit();
	SELECT $drop, 0;
	SQL

# The table's cached description is rebuilt while its many triggers are judged.
my %plain = (db => 'shop', options => '-c search_path=public');
$node->sql(<<~'SQL', %plain);
	SELECT 'CREATE TABLE t' || n || ' (tag varchar(128) REFERENCES leaf_alloc)' FROM generate_series(1, 60) n \gexec
	SQL
my ($judge, $granter) = map { $node->session(%plain) } 1 .. 2;
$node->sql("SELECT leaf_create_tag('judged')", %plain);
$judge->attempt('SELECT leaf_advance_tag(NULL, 1)');
$judge->sql(<<~'SQL');
	PREPARE judge AS SELECT leaf_advance_tag('judged', 1);
	SELECT count(*) FROM leaf_alloc;
	EXPLAIN EXECUTE judge;
	SQL
$granter->sql('BEGIN; GRANT SELECT ON leaf_alloc TO pg_monitor; LOCK pg_proc');
$judge->submit('EXECUTE judge')->wait_until_blocked;
$granter->sql('COMMIT');
is($judge->result->{err}, '', 'a concurrent GRANT does not upset the check');

# The owner of leaf's schema can give its name to another.
$node->sql(<<~"SQL", %keeper);
	ALTER SCHEMA public RENAME TO moved;
	CREATE SCHEMA public;
	CREATE FUNCTION public.leaf_set_duty(regrole, text, boolean) RETURNS boolean
	    LANGUAGE plpgsql AS \$\$$confess\$\$;
	SQL
$node->sql("SELECT moved.leaf_grant_node('keeper')", %keeper);
is(who_ran_it(), '', "leaf_grant_node ignores a schema that has taken the place of leaf's");

done_testing();
