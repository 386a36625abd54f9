# Leases as time passes, and between clocks that differ.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator', clock => 1, conf => 'leaf.worker_lease = 1h');
my $node = start_member('node', address($allocator), clock => 1, conf => 'leaf.worker_lease = 2h');
my $admin = $allocator->session;
my $client = $node->session;
my $HOUR = 3600;

sub set_clocks
{
	my ($seconds, $node_ahead) = @_;

	$allocator->set_clock($seconds);
	$node->set_clock($seconds + ($node_ahead // 0));
	return;
}

sub inside_lease
{
	my ($id, $name) = @_;

	return is($admin->sql(<<~"SQL"), 't', $name);
		SELECT created_at <@ tstzrange(leased_from, leased_until)
		FROM snowflake_decode($id) JOIN leaf_worker USING (worker_id)
		SQL
}

sub lease_end { return $client->sql('SELECT leased_until FROM snowflake_status'); }

# The clock check
set_clocks(0, -60);
times_out($client, "SELECT $SNOWFLAKE", qr/clock is \d+\.\d+ s behind the allocator's.*max_clock_rollback/s,
	'a node that is behind gets no lease');
set_clocks(0, 60);
times_out($client, "SELECT $SNOWFLAKE", qr/clock is \d+\.\d+ s ahead of the allocator's/, 'nor does one that is ahead');
is($admin->sql('SELECT count(*) FROM leaf_worker'), 0, 'no ID is used up');
is($client->sql('SELECT worker_id, worker_id_source FROM snowflake_status'), '|allocator', 'and none is shown');
$admin->sql("SELECT leaf_create_tag('order')");
is(take($client, $ORDER), 1, 'segments do not depend on the clocks');

set_clocks(0, -0.5);
my $strict = add_database($node, 'strict', 'leaf.max_clock_rollback' => 0);
inside_lease(take($strict, $SNOWFLAKE), 'a second is always allowed, and the node waits for its lease to begin');

set_clocks(0, -8);
inside_lease(take($client, $SNOWFLAKE), 'further behind, it starts ahead of its own clock');
is($admin->sql("SELECT DISTINCT date_trunc('minute', leased_until - leased_from) FROM leaf_worker"),
	'01:00:00', 'the shorter leaf.worker_lease applies');

# Renewal
my $end = lease_end();
set_clocks($HOUR / 4);
take($client, $SNOWFLAKE, 1000);
is(lease_end(), $end, 'a young lease is not renewed');

set_clocks($HOUR / 2);
freeze($allocator);
is(worker_of(take($client, $SNOWFLAKE, 1000)), 2, 'draws do not wait for a renewal');
thaw($allocator);
$node->wait_for("SELECT leased_until > '$end'::timestamptz + '29min' FROM snowflake_status");
is($admin->sql('SELECT leased_until FROM leaf_worker WHERE worker_id = 2'),
	lease_end(), 'which happens in the background');

$allocator->stop;
set_clocks($HOUR * 1.4);
is(worker_of(take($client, $SNOWFLAKE, 1000)), 2, 'the lease serves to its end without the allocator');
set_clocks($HOUR * 1.6);
times_out($client, "SELECT $SNOWFLAKE", qr/could not lease a worker ID.*could not connect/, 'and no longer');
$allocator->start;
$admin = $allocator->session;
my $id = take($client, $SNOWFLAKE);
is(worker_of($id), 2, 'an expired lease that nobody has taken is renewed');
inside_lease($id, 'to cover the new IDs');

# Reuse.  The lease on ID 1 has lain idle, and ended after the first hour.
my $newcomer = add_database($node, 'newcomer');
is(worker_of(take($newcomer, $SNOWFLAKE)), 1, 'an expired ID goes to the next node that asks');
is(worker_of(take($strict, $SNOWFLAKE)), 3, 'its old holder gets another');

set_clocks($HOUR * 3);
is($admin->sql('DELETE FROM leaf_worker WHERE worker_id = 3 RETURNING worker_id'),
	3, 'an expired lease can be deleted');

# The allocator's clock going back frees nothing.
is(worker_of(take($strict, $SNOWFLAKE)), 1, 'a lease begins');
$node->restart;
set_clocks($HOUR * 2);
is(worker_of(take($node, $SNOWFLAKE)), 3, 'IDs leased up to a later time stay taken');

# Both clocks were a day ahead when a lease began.
$node->restart;
set_clocks($HOUR * 26);
take($node, $SNOWFLAKE);
set_clocks($HOUR * 2.5);
fails_with($node->attempt("SELECT $SNOWFLAKE"), '58000', qr/snowflake_reset_clock/, 'a lease from the future stops draws');
$node->sql('SELECT snowflake_reset_clock()');
inside_lease(take($node, $SNOWFLAKE), 'a reset exchanges it for one that has begun');

nothing_repeated();
done_testing();
