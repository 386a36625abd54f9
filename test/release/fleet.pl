# A node of each version works with an allocator of the other.

use strict;
use warnings FATAL => 'all';

use lib 'test/release';

use LeafTest;
use LeafTest::Fleet;
use Release;
use Test::More;

# The fleets share the ledger, so each has IDs of its own.
my %start = (released => 1, new => 1_000_000_000);
my $SCOPED = "leaf_next_scoped_id('order', 'acme')";

for my $version (qw(released new))
{
	my $allocator = start_allocator("${version}_allocator", running($version),
		conf => setting('leaf.worker_lease' => '3s'));
	my @nodes = map { start_member("${_}_on_$version", address($allocator), running($_)) }
	  qw(released new);

	$allocator->sql("SELECT leaf_create_tag('order', $start{$version}, step => 10)");
	for my $node (@nodes)
	{
		my $name = $node->name;

		all_rising([ take($node, $ORDER, 2000) ], "$name: segments");
		is(scalar(() = take_block($node, 500)), 500, "$name: a block");
		fails_with($node->attempt("SELECT leaf_next_id('typo')"),
			'42704', qr/"typo" does not exist/, "$name: the allocator's error");
	}
	take($allocator, $ORDER, 2000);
	all_unique([ map { split /\n/, $_->sql("SELECT $SCOPED FROM generate_series(1, 50)") } @nodes, $allocator ],
		'a scope that a node creates is shared by all');

	for my $node (@nodes)
	{
		$node->sql(<<~'SQL');
			CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT leaf_next_key('order'));
			SELECT leaf_follow('orders', 'id');
			SQL
		record($ORDER, split /\n/, $node->sql('INSERT INTO orders SELECT FROM generate_series(1, 500) RETURNING id'));
	}

	my @workers = map { worker_of(scalar take($_, $SNOWFLAKE)) } $allocator, @nodes;
	all_unique(\@workers, "the $version allocator leases each node a worker ID");

	my $granted = $allocator->sql('SELECT max(leased_until) FROM leaf_worker');
	my @loads = map { start_load($_, $ORDER, $SNOWFLAKE) } @nodes;
	$allocator->wait_for("SELECT min(leased_until) > '$granted' FROM leaf_worker");
	$allocator->crash_restart;
	all_rising($_, 'IDs rise across renewals and its crash') for map { finish_load($_) } @loads;
	take_block($_, 10) for @nodes;

	$allocator->sql("SELECT leaf_restart_tag('order', $start{$version})");
	fails_with($_->attempt("SELECT leaf_reserve('order', 5)"),
		'55000', qr/is behind IDs/, $_->name . ': its floor is respected')
	  for @nodes;

	$_->stop for @nodes, $allocator;
}

# Either is upgraded first, and draws go on at each step.
for my $first (qw(allocator node))
{
	my %server = (allocator => start_allocator("${first}_first_allocator", running('released')));
	my $tag = "leaf_next_id('${first}_first')";

	$server{node} = start_member("${first}_first_node", address($server{allocator}), running('released'));
	$server{allocator}->sql("SELECT leaf_create_tag('${first}_first', step => 10)");
	my $draw = sub {
		my @snowflakes = map { $_->sql("SELECT $SNOWFLAKE") } values %server;

		take($_, $tag, 300) for values %server;
		all_unique([ map { worker_of($_) } @snowflakes ], "$first first: $_[0]");
	};

	$draw->('both released');
	for my $role ($first, grep { $_ ne $first } keys %server)
	{
		switch_build($server{$role}, 'new');
		$draw->("the $role has the new library");
		update_leaf($server{$role});
		$draw->("the $role is updated");
	}
	$_->stop for values %server;
}

nothing_repeated();
done_testing();
