# A node of each version works with an allocator of the other.

use strict;
use warnings FATAL => 'all';

use lib 'test/release';

use LeafTest;
use LeafTest::Fleet;
use Release;
use Test::More;

install_build('released');
my %options = (released => [ installed() ], new => []);

# The fleets share the ledger, so each has IDs of its own.
my %start = (released => 1, new => 1_000_000_000);

for my $version (qw(released new))
{
	my $allocator = start_allocator("${version}_allocator", @{ $options{$version} },
		conf => setting('leaf.worker_lease' => '3s'));
	my @nodes = map { start_member("${_}_on_$version", address($allocator), @{ $options{$_} }) }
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

nothing_repeated();
done_testing();
