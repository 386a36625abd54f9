# Additions to leaf's tables work.  A change to a part that leaf needs is
# refused by name, and never gives a wrong ID or a crash.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main', extension => 0);
my ($admin, $client) = map { $node->session } 1 .. 2;

my $draws = "SELECT count(DISTINCT leaf_next_id('order')) FROM generate_series(1, 25)";
my %uses = (
	leaf_alloc => [
		$draws,
		"SELECT 25 FROM leaf_reserve('order', 5)",
		"BEGIN; LOCK leaf_alloc; $draws; COMMIT",
		"SELECT 25 FROM leaf_serve_range('order', false, 0, 0, 0, 180000)"
	],
	leaf_worker => [ ("SELECT 25 FROM leaf_serve_lease('node', 1, 1023, -1, 0, 60000, 180000)") x 2 ]);

# Changes a fresh installation, and returns the outcome of each use of the table.
sub outcomes_after
{
	my ($table, $change) = @_;

	$admin->sql(<<~"SQL");
		DROP EXTENSION IF EXISTS leaf CASCADE;
		CREATE EXTENSION leaf;
		INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 10, 10);
		SELECT leaf_next_id('order');
		ALTER TABLE $table $change;
		SQL
	return map { $client->attempt($_) } @{ $uses{$table} };
}

$admin->sql(<<~'SQL');
	CREATE FUNCTION is_small(n bigint) RETURNS boolean STABLE LANGUAGE sql
	    AS 'SELECT n < 1000000 FROM pg_catalog.pg_class LIMIT 1';
	CREATE FUNCTION folded(t text) RETURNS text IMMUTABLE LANGUAGE plpgsql
	    AS 'BEGIN RETURN (SELECT pg_catalog.lower(t) FROM pg_catalog.pg_class LIMIT 1); END';
	CREATE SCHEMA elsewhere;
	SQL

for (
	[ leaf_alloc => 'ADD CHECK (is_small(max_id))' ],
	[ leaf_alloc => "ADD team text NOT NULL DEFAULT 'sales'" ],
	[ leaf_alloc => 'ADD spare integer; ALTER TABLE leaf_alloc DROP spare' ],
	[ leaf_alloc => 'ADD UNIQUE (max_id, biz_tag)' ],
	[ leaf_alloc => 'ADD n integer; CREATE INDEX ON leaf_alloc (folded(biz_tag), max_id) WHERE max_id > 5' ],
	[ leaf_alloc => 'ADD used bigint GENERATED ALWAYS AS (max_id - 1) STORED CHECK (used = max_id - 1)' ],
	[ leaf_alloc => 'ALTER description TYPE text' ],
	[ leaf_alloc => 'REPLICA IDENTITY FULL' ],
	[ leaf_worker => 'ADD CHECK (is_small(worker_id))' ],
	[ leaf_worker => "ADD team text NOT NULL DEFAULT 'sales'" ],
	[ leaf_worker => 'ADD n integer; CREATE INDEX ON leaf_worker (folded(node))' ])
{
	is_deeply(
		[ map { $_->{err} || $_->{out} } outcomes_after(@$_) ],
		[ (25) x @{ $uses{ $_->[0] } } ],
		"works: @$_");
}

for (
	[ leaf_alloc => 'DROP cache', 'cache' ],
	[ leaf_alloc => 'DROP cache, ADD cache integer NOT NULL DEFAULT 1', 'cache' ],
	[ leaf_alloc => 'DROP update_time', 'update_time' ],
	[ leaf_alloc => 'ALTER update_time TYPE text', 'update_time' ],
	[ leaf_alloc => 'ALTER cache TYPE numeric', 'cache' ],
	[ leaf_alloc => 'RENAME max_id TO next_id', 'max_id' ],
	[ leaf_alloc => 'DROP CONSTRAINT leaf_alloc_pkey', 'primary key' ],
	[ leaf_alloc => 'DROP CONSTRAINT leaf_alloc_pkey, ADD PRIMARY KEY (max_id)', 'primary key' ],
	[ leaf_alloc => 'DROP CONSTRAINT leaf_alloc_pkey, ADD PRIMARY KEY (biz_tag, step)', 'primary key' ],
	[ leaf_alloc => 'SET UNLOGGED', 'logged' ],
	[ leaf_alloc => 'DROP CONSTRAINT leaf_alloc_cache_check; UPDATE leaf_alloc SET cache = 0', 'cache' ],
	[ leaf_alloc => 'DROP CONSTRAINT leaf_alloc_step_check; UPDATE leaf_alloc SET step = -1', 'step' ],
	[ leaf_alloc => 'ALTER max_id DROP NOT NULL; UPDATE leaf_alloc SET max_id = NULL', 'max_id' ],
	[ leaf_worker => 'DROP token CASCADE', 'token' ],
	[ leaf_worker => 'ALTER node TYPE integer USING 0', 'node' ],
	[ leaf_worker => 'RENAME leased_until TO expires', 'leased_until' ],
	[ leaf_worker => 'SET UNLOGGED', 'logged' ],
	[ leaf_worker => 'RENAME TO leases', 'leaf_worker' ],
	[ leaf_worker => 'SET SCHEMA elsewhere', 'leaf_worker' ])
{
	my ($table, $change, $part) = @$_;

	subtest "refused: $table $change" => sub {
		fails_with($_, '55000', qr/$part/, "$part is named") for outcomes_after($table, $change);
	};
}

for my $change ('RENAME TO tags', 'SET SCHEMA elsewhere')
{
	my ($draw) = outcomes_after(leaf_alloc => $change);
	fails_with($draw, '55000', qr/leaf_alloc/, "refused: leaf_alloc $change");
}

my ($draw) = outcomes_after(leaf_alloc => 'ADD CONSTRAINT few CHECK (max_id < 15)');
fails_with($draw, '23514', qr/"few"/, 'an added constraint is obeyed');

outcomes_after(leaf_alloc => 'RENAME cache TO batch');
$admin->sql('ALTER TABLE leaf_alloc RENAME batch TO cache');
is($client->sql($draws), 25, 'undoing a change is all the repair that it needs');

# A rewrite of leaf_alloc changes its rows and fires no trigger.
$admin->sql('DROP EXTENSION leaf CASCADE; CREATE EXTENSION leaf');

sub rewrite_as
{
	my ($max_id) = @_;

	$admin->sql("ALTER TABLE leaf_alloc ALTER max_id TYPE bigint USING $max_id");
	return;
}

# The views would stand in the way.
$admin->sql(<<~'SQL');
	SELECT format('ALTER EXTENSION leaf DROP VIEW %I', viewname) FROM pg_views WHERE schemaname = 'public' \gexec
	SELECT format('DROP VIEW IF EXISTS %I CASCADE', viewname) FROM pg_views WHERE schemaname = 'public' \gexec
	SQL

$client->sql("SELECT leaf_create_tag('order'); SELECT leaf_next_id('order')");
rewrite_as(5000);
is($client->sql("SELECT leaf_next_id('order')"), 5000, 'buffers do not outlast a rewrite');

rewrite_as(1);
fails_with($client->attempt("SELECT leaf_next_id('order')"),
	'55000', qr/is behind IDs/, 'one that lowers max_id is refused at the next draw');

done_testing();
