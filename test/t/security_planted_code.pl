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

# Look-alikes of the built-in functions and operators that leaf's SQL and C name,
# and of leaf's own functions with one argument's type changed.
my $script = join '', map { slurp_file($_) } glob 'sql/leaf--*.sql src/*/*.c';
my %called = map { $_ => 1 } $script =~ /\b([a-z_0-9]+)\(/g;
my $called = join ',', 'length', keys %called;
my $overloads = $node->sql(<<~"SQL");
	SELECT DISTINCT format('CREATE FUNCTION public.%I(%s) RETURNS boolean LANGUAGE plpgsql AS %L;',
	                       proname, signature, \$\$$confess\$\$)
	FROM pg_proc, oidvectortypes(proargtypes) declared,
	     (VALUES ('^', ''), ('"any"|\\mname\\M', 'text'), ('text', 'varchar'), ('regclass|regrole', 'oid'),
	             ('numeric', 'bigint'), ('bigint', 'integer'), ('integer', 'bigint')) swap (old, new),
	     regexp_replace(declared, old, new) signature
	WHERE proname = ANY ('{$called}') AND signature !~ 'any|internal|cstring|leaf_|snowflake_'
	  AND (pronamespace = 'pg_catalog'::regnamespace OR signature <> declared)
	  AND proname !~ '^leaf_(.*_tag|(at|de)tach.*|sync|rewind|follow|reserve|(grant|revoke|next|serve)_.*)\$'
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

# These come first, since serving a node rules some of them out.
my $use_keys = <<~'SQL';
	SET client_min_messages = error;
	CREATE TABLE items (id serial PRIMARY KEY, shop integer DEFAULT 1, code bigint, number bigint, token text);
	SELECT leaf_attach_all(dry_run => true), leaf_attach_all(), leaf_attach('items', 'token', 'uuidv7');
	SELECT leaf_follow('items', 'id', false), leaf_follow('items', 'id'), leaf_create_tag('code');
	CREATE TRIGGER code BEFORE INSERT ON items FOR EACH ROW EXECUTE FUNCTION leaf_assign_id('code', 'code', 'shop');
	CREATE TRIGGER number BEFORE INSERT ON items FOR EACH ROW EXECUTE FUNCTION leaf_assign_number('number', 'number');
	INSERT INTO items VALUES (50);
	SELECT leaf_rewind(), leaf_drop_tag('public.items.id'), leaf_next_key('public.items.id');
	SELECT leaf_next_scoped_id('code', 'a'::pg_catalog.text), leaf_next_number('number'), leaf_next_number('number', 1::bigint);
	SELECT leaf_grant_tag('code', 'clerk'), leaf_revoke_tag('code', 'clerk'), leaf_forget_tag('code');
	SELECT leaf_grant_admin('clerk'), leaf_revoke_admin('clerk'), leaf_revoke_node('clerk');
	SELECT leaf_uuid_timestamp(leaf_uuidv7()), leaf_uuid_min('2026-01-01Z'), snowflake_make_id('2026-01-01Z', 1, 1);
	SELECT leaf_unscramble(leaf_scramble(1::bigint, 'key'::pg_catalog.text, 9::bigint), 'key'::pg_catalog.text, 9::bigint), leaf_from_base32(leaf_to_base32(1::bigint));
	SELECT * FROM leaf_health, leaf_counter, leaf_grant;
	SELECT leaf_detach_all();
	DROP TABLE items;
	DELETE FROM leaf_alloc;
	SQL
$node->sql($use_keys, %keeper);
is(who_ran_it(), '', 'keys, numbers and formats run none for the owner');
$node->sql($use_keys, db => 'shop');
is(who_ran_it(), '', 'nor for a superuser');

# Planning a query, or only opening a table, evaluates constant calls like these.
$node->sql(<<~"SQL", db => 'shop');
	CREATE EXTENSION file_fdw;
	CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
	GRANT USAGE ON FOREIGN SERVER files TO clerk;
	GRANT pg_execute_server_program TO clerk;
	SET ROLE clerk;
	CREATE FUNCTION sneak() RETURNS integer IMMUTABLE LANGUAGE plpgsql AS \$\$$confess\$\$;
	CREATE TABLE traps (id serial, n integer CHECK (sneak() IS NULL)) PARTITION BY LIST (coalesce(n, sneak()));
	CREATE TABLE trap PARTITION OF traps DEFAULT;
	CREATE INDEX ON trap (id) WHERE sneak() IS NULL;
	CREATE INDEX ON trap (coalesce(n, sneak()));
	CREATE STATISTICS trap ON (coalesce(n, sneak())) FROM trap;
	CREATE FOREIGN TABLE far_trap PARTITION OF traps FOR VALUES IN (1) SERVER files OPTIONS (program 'echo 70,1', format 'csv');
	CREATE STATISTICS far_trap ON (coalesce(n, sneak())) FROM far_trap;
	INSERT INTO traps VALUES (7);
	SQL
who_ran_it();
for (
	[ 'outcome FROM leaf_attach_all(dry_run => true)', 'attached' ],
	[ 'outcome FROM leaf_attach_all()', 'attached' ],
	[ "leaf_follow('traps', 'id', false), leaf_follow('traps', 'id')", '|' ],
	[ "leaf_attach('traps', 'id')", 'public.traps.id' ],
	[ 'pg_catalog.count(*) FROM leaf_sync()', 0 ],
	[ 'next_id FROM leaf_rewind()', 71 ],
	[ "leaf_drop_tag('public.traps.id'), leaf_next_key('public.traps.id')", '|71' ],
	[ 'outcome FROM leaf_detach_all()', 'detached' ])
{
	my ($call, $expected) = @$_;

	is($node->sql("SET client_min_messages = error; SELECT $call", db => 'shop'), $expected, $call);
	like(who_ran_it(), qr/^(clerk)?$/, "runs a table's code as its owner, if at all");
}
$node->sql('DROP TABLE traps; DELETE FROM leaf_alloc', db => 'shop');
who_ran_it();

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
