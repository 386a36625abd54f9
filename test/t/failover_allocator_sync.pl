# Nodes with both hosts in leaf.allocator follow a failover to the synchronous
# standby, whether the old primary is dead or frozen.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

for my $fate (qw(dead frozen))
{
	# The skip would hide a grant that the standby does not have.
	my $primary = start_allocator("primary_$fate", conf => 'leaf.failover_skip = 0');
	my $standby = $primary->start_standby("standby_$fate", conf => $FEEDBACK);
	my $address =
	  address([ $primary, $standby ], target_session_attrs => 'read-write', connect_timeout => 1);
	my $node = start_member("node_$fate", $address);
	my $segment = "leaf_next_id('$fate')";

	# The two rounds have different allocators, and so pages of their own.
	my $snowflake = "$SNOWFLAKE /* $fate */";

	$primary->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('$fate', 5, 5)");
	configure($_, 'leaf.allocator' => $address, 'leaf.worker_lease' => '3s') for $primary, $standby;
	configure($primary, synchronous_standby_names => $standby->name);
	$primary->wait_for("SELECT sync_state = 'sync' FROM pg_stat_replication");

	my @loads = map { start_load($_, $segment, $segment, $snowflake) } $node, $standby;
	take($_, $segment, 100), take($_, $snowflake, 100) for $primary, $standby, $node;

	$fate eq 'dead' ? $primary->stop('immediate') : freeze($primary);
	times_out($node, "SELECT leaf_reserve('$fate', 1)",
		$fate eq 'dead' ? qr/could not connect to the allocator: .*read-only/ : qr/allocator/,
		"$fate: no host can serve before the promotion");

	$standby->promote;
	my $granted = $standby->sql('SELECT max_id FROM leaf_alloc');
	cmp_ok(take($node, $segment, 100), '>', $granted, "$fate: the node follows the promotion");
	cmp_ok(take($standby, $segment, 100), '>', $granted, "$fate: the promoted standby is its own allocator");
	is($standby->attempt("SELECT leaf_create_tag('new')")->{sqlstate}, '', "$fate: and administers tags");

	my $now = $node->sql('SELECT clock_timestamp()');
	$node->wait_for("SELECT leased_until > '$now'::timestamptz + '3s' FROM snowflake_status");
	all_rising($_, "$fate: a client draws right through the failover") for map { finish_load($_) } @loads;

	if ($fate eq 'frozen')
	{
		$node->restart;
		cmp_ok(take($node, $segment), '>', $granted, 'a node that starts now gets past the frozen first host');

		# Its synchronous standby is gone, so the old primary can grant nothing.
		thaw($primary);
		$node->restart;
		cmp_ok(take($node, $segment, 20), '>', $granted, 'and past the old primary when that wakes up');
	}
	$_->stop('immediate') for $node, $standby, $primary;
}

nothing_repeated();
done_testing();
