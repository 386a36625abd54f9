# Two servers that have reason to believe that the same worker ID is theirs.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $node = start_member('node', address($allocator));

$allocator->sql("SELECT leaf_create_tag('order', step => 20)");

sub workers_in
{
	my %seen;
	return [ grep { !$seen{$_}++ } map { worker_of($_) } @_ ];
}

# A clone of a running node
configure($allocator, 'leaf.worker_lease' => '2s');
$allocator->sql("INSERT INTO leaf_worker SELECT id, 'kept', 'infinity' FROM generate_series(3, 1023) id");
my $load = start_load($node, $SNOWFLAKE, $ORDER);
$node->backup('running');
my $clone = LeafTest::Node->new('clone');
$clone->init_from_backup($node, 'running');
$clone->start;

my $clone_load = start_load($clone, $SNOWFLAKE, $ORDER);
take($_, $SNOWFLAKE, 10_000), take($_, $ORDER, 1000) for $node, $clone;
is($allocator->sql("SELECT count(DISTINCT token) FROM leaf_worker"), 2, 'the clone has a lease of its own');
my ($cloned) = finish_load($clone_load);
is_deeply(workers_in(@$cloned), [2], 'and draws with that worker ID');

# A node frozen in mid-statement until its ID has gone to another
$clone->stop;
$allocator->wait_for('SELECT leased_until < clock_timestamp() FROM leaf_worker WHERE worker_id = 2');
$allocator->sql("UPDATE leaf_worker SET leased_until = 'infinity' WHERE worker_id = 2");
my $idle = $node->session;
take($idle, $SNOWFLAKE);
freeze($node);
configure($allocator, 'leaf.worker_lease' => '30min');
$clone->start;
$clone_load = start_load($clone, $SNOWFLAKE);
my $taken_over = take($clone, $SNOWFLAKE);
is(worker_of($taken_over), 1, "the frozen node's ID goes to another once the lease has ended");

thaw($node);
times_out($idle, "SELECT $SNOWFLAKE", qr/no worker ID .* is free/, 'the node does not go on with it');
$allocator->sql('DELETE FROM leaf_worker WHERE worker_id = 2');
is(worker_of(take($idle, $SNOWFLAKE, 10_000)), 2, 'it leases another when there is one');

my ($resumed) = finish_load($load);
my ($successor) = finish_load($clone_load);
is_deeply(workers_in(@$resumed), [ 1, 2 ], 'so does the statement that was running');
all_rising([ (grep { worker_of($_) == 1 } @$resumed), @$successor ],
	"the ID's next holder issues only later timestamps");

nothing_repeated();
done_testing();
