# Scopes come into being safely on one server, on stripes and on nodes.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $SCOPES = 60;

# Has the sessions draw from the same new scopes at once.  Returns "scope|ID".
sub race
{
	my ($tag, @sessions) = @_;

	$_->submit("SELECT n, leaf_next_scoped_id('$tag', n) FROM generate_series(1, $SCOPES) n") for @sessions;
	return map { split /\n/, $_->output } @sessions;
}

sub in_each_scope
{
	my (@ids) = @_;
	my @pairs;

	for my $scope (1 .. $SCOPES)
	{
		push @pairs, map { "$scope|$_" } @ids;
	}
	return [ sort @pairs ];
}

my $server = start_allocator('server');
$server->sql("SELECT leaf_create_tag('order')");
is_deeply([ sort(race('order', map { $server->session } 1 .. 4)) ],
	in_each_scope(1 .. 4), 'concurrent first uses count from 1');

my $open = $server->session;
$open->sql("BEGIN; SELECT leaf_next_scoped_id('order', 'open')");
is($server->sql("SELECT leaf_next_scoped_id('order', 'open')"), 2, 'a first use holds no lock');
$open->sql("SELECT leaf_next_scoped_id('order', 'lost')");
$server->crash_restart;
cmp_ok($server->sql("SELECT leaf_next_scoped_id('order', 'lost')"), '>', 1,
	'a crash before its commit repeats nothing');

is($server->sql(<<~'SQL'), "1\n2", 'an old snapshot does not hide a new scope');
	BEGIN ISOLATION LEVEL SERIALIZABLE;
	SELECT leaf_next_scoped_id('order', 'snapshot') FROM generate_series(1, 2);
	COMMIT
	SQL

my @stripes = map { add_database($server, "stripe$_", 'leaf.id_increment' => 2, 'leaf.id_offset' => $_) } 1, 2;
$_->sql("SELECT leaf_create_tag('order')") for @stripes;
is_deeply([ sort(race('order', @stripes)) ], in_each_scope(1, 2), 'stripes interleave within each scope');

$server->sql("INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('ticket', 5000, 100)");
my $node = start_member('node', address($server));
my @nodes = ($node->session, add_database($node, 'second'));
is_deeply([ sort(race('ticket', @nodes)) ], in_each_scope(1, 101), 'nodes get segments of the same scopes');
is($server->sql("SELECT count(*) FROM leaf_alloc WHERE biz_tag LIKE 'ticket:%' AND step = 100"),
	$SCOPES, 'which the allocator has made');
fails_with($node->attempt("SELECT leaf_next_scoped_id('typo', 1)"),
	'42704', qr/tag "typo" does not exist/, 'if it has their parent');

is($node->sql("BEGIN READ ONLY; SELECT leaf_next_scoped_id('ticket', 'reading'); COMMIT"),
	1, 'a node draws in a read-only transaction');
my $standby = $node->start_standby('standby');
is($standby->sql("SELECT leaf_next_scoped_id('ticket', 'standby')"), 1, 'and so does its standby');

is($node->sql(<<~'SQL'), 1_000_001, "a trigger on a node starts a scope above the table's IDs");
	CREATE TABLE tickets (project text, id bigint, PRIMARY KEY (project, id));
	CREATE TRIGGER id BEFORE INSERT ON tickets FOR EACH ROW EXECUTE FUNCTION leaf_assign_id(id, ticket, project);
	INSERT INTO tickets VALUES ('imported', 1000000);
	INSERT INTO tickets VALUES ('imported') RETURNING id
	SQL
cmp_ok($server->sql("SELECT leaf_next_scoped_id('ticket', 'imported')"), '>', 1_000_001, 'and takes the allocator along');

$node->sql("CREATE ROLE clerk LOGIN");
fails_with($node->attempt("SELECT leaf_next_scoped_id('ticket', 'reading')", user => 'clerk'),
	'42501', qr/"ticket"/, 'on a node too, a scope needs a grant');
$node->sql("SELECT leaf_grant_tag('ticket', 'clerk')");
is($node->sql("SELECT leaf_next_scoped_id('ticket', 'reading')", user => 'clerk'), 2, 'which is local');

$server->sql("SELECT leaf_drop_tag('ticket:1')");
$nodes[0]->sql("SELECT leaf_forget_tag('ticket:1')");
is($nodes[0]->sql("SELECT leaf_next_scoped_id('ticket', 1)"), 1, 'a scope that is removed and forgotten starts again');

is(join(' ', map { $_->sql("SELECT leaf_next_number('ticket')") } $server, @nodes),
	'1 1 1', 'gapless counters are not shared');

done_testing();
