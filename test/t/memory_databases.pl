# Shared memory keeps databases apart: a copy from its template, and a new
# database from a dropped one that had the same OID.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Shop;
use Test::More;

# A resident worker would give the template's buffers back.
my $node = start_node('main', extension => 0, conf => 'leaf.resident_workers = 0');

sub next_id
{
	my ($db, $tag) = @_;
	return $node->sql("SELECT leaf_next_id('$tag')", db => $db);
}

$node->sql('CREATE DATABASE model');
$node->sql("CREATE EXTENSION leaf; SELECT leaf_create_tag('fixed', step => 100)", db => 'model');
open_shop($node, db => 'model');
is(next_id('model', 'fixed'), 1, 'the template buffers a segment');
my $highest = place_orders($node, 100, db => 'model');

for my $strategy (qw(wal_log file_copy))
{
	# The template's worker is still there, and has to leave in time.
	$node->sql("SELECT leaf_reserve('order', 1)", db => 'model');
	$node->sql("CREATE DATABASE $strategy TEMPLATE model STRATEGY $strategy");
	is(next_id($strategy, 'fixed'), 101, "$strategy: a copy reserves a segment of its own");
	goes_on_after($node, $highest, "$strategy: its IDs go on above the copied rows", db => $strategy);
}
is(next_id('model', 'fixed'), 2, 'the template keeps its buffers');

# Each incarnation has the same OIDs, for the database and for all its tables.
my $create = 'CREATE DATABASE again TEMPLATE model OID 50000';
$node->sql($create);
is(next_id('again', 'fixed'), 101, 'a database with a chosen OID buffers a segment');
$node->sql("SELECT leaf_create_tag('extra'); SELECT leaf_next_id('extra'), snowflake_next_id()", db => 'again');

$node->sql("SELECT leaf_advance_tag('fixed', 7000)", db => 'model');
$node->sql("DROP DATABASE again; $create");
is(next_id('again', 'fixed'), 7000, 'the next database with that OID does not inherit it');
fails_with($node->attempt("SELECT leaf_next_id('extra')", db => 'again'),
	'42704', qr/does not exist/, "nor its predecessor's tags");
is($node->sql(<<~'SQL', db => 'again'), 't', 'nor its horizon');
	SELECT snowflake_next_id() AS id \gset
	SELECT snowflake_timestamp(:id) < to_timestamp(last_value / 1000.0) FROM leaf_horizon
	SQL

# A changed row in pg_database looks like a new database.
my $session = $node->session(db => 'again');
my @ids = $session->sql("SELECT leaf_next_id('fixed')");
$node->sql('ALTER DATABASE again CONNECTION LIMIT 50');
push @ids, next_id('again', 'fixed'), $session->sql("SELECT leaf_next_id('fixed')");
is("@ids", '7001 7002 7003', 'old and new connections share buffers across ALTER DATABASE');

$session->quit;
$node->sql('ALTER DATABASE again RENAME TO renamed');
all_rising([ @ids, next_id('renamed', 'fixed') ], 'IDs go on rising in a renamed database');

done_testing();
