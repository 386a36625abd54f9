# A rewrite of leaf_alloc changes its rows and fires no trigger.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $node = start_node('main');
my $client = $node->session;

sub rewrite_as
{
	my ($max_id) = @_;

	$node->sql("ALTER TABLE leaf_alloc ALTER max_id TYPE bigint USING $max_id");
	return;
}

# The views would stand in the way.
$node->sql(<<~'SQL');
	SELECT format('ALTER EXTENSION leaf DROP VIEW %I', viewname) FROM pg_views WHERE schemaname = 'public' \gexec
	SELECT format('DROP VIEW IF EXISTS %I CASCADE', viewname) FROM pg_views WHERE schemaname = 'public' \gexec
	SQL

$client->sql("SELECT leaf_create_tag('order'); SELECT $ORDER");
rewrite_as(5000);
is($client->sql("SELECT $ORDER"), 5000, 'buffers do not outlast a rewrite');

rewrite_as(1);
fails_with($client->attempt("SELECT $ORDER"),
	'55000', qr/is behind IDs/, 'one that lowers max_id is refused at the next draw');

done_testing();
