# A node refuses an allocator that has gone back behind what it has received.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $node = start_member('node', address($allocator));
my $client = $node->session;

sub max_id { return $allocator->sql('SELECT max_id FROM leaf_alloc'); }

# Returns the value that the hint asks for.
sub is_refused
{
	my ($name) = @_;
	my $before = max_id();
	my $result;

	fails_with($result = $client->attempt("SELECT $_"),
		'55000', qr/on the allocator, tag "order" is behind/, "$name: $_ is refused")
	  for $ORDER, "leaf_reserve('order', 100000)", $ORDER;
	is(max_id(), $before, "$name: the refusals advance nothing");
	return ($result->{hint} =~ /leaf_advance_tag\('order', (\d+)\)/)[0];
}

# Leaves the node's buffers empty: a segment's first ID asks for no other.
sub use_one_segment
{
	my ($change) = @_;
	my $first = take($client, $ORDER);

	$change->();
	take($client, $ORDER, 99);
	return $first;
}

my $create = "INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100)";
$allocator->sql($create);
$allocator->backup('old');

use_one_segment(
	sub {
		take_block($client, 1000);
		$allocator->stop;

		my $restored = LeafTest::Node->new('restored', port => $allocator->port);
		$restored->init_from_backup($allocator, 'old');
		$restored->start;
		$allocator = $restored;
	});
is(max_id(), 1, 'the allocator is back at an older state');
my $floor = is_refused('restored');
is($floor, 1101, 'the hint has the end of the highest range, a block included');
like($client->sql('SELECT last_error FROM leaf_segments'), qr/is behind/, 'leaf_segments has the error');

$allocator->sql("SELECT leaf_advance_tag('order', $floor - 1)");
is_refused('one short');
$allocator->sql("SELECT leaf_advance_tag('order', $floor)");
is(use_one_segment(sub { $allocator->sql("SELECT leaf_restart_tag('order', 1)") }),
	$floor, 'following the hint repairs it');

$floor = is_refused('restarted tag');
$allocator->sql("SELECT leaf_drop_tag('order')");
fails_with($client->attempt("SELECT $ORDER"), '42704', qr/does not exist/, 'the tag is dropped');
$allocator->sql($create);
is(is_refused('re-created tag'), $floor, 'the floor outlives the tag');

$node->restart;
$client = $node->session;
is(is_refused('restarted node'), $floor, 'and a restart of the node');

nothing_repeated();
done_testing();
