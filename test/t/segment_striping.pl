# Nodes that share IDs by leaf.id_increment and leaf.id_offset, and the two
# procedures of docs/sharding.md#stripes for going from two nodes to three.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

sub stripe
{
	my ($increment, $offset) = @_;
	return ('leaf.id_increment' => $increment, 'leaf.id_offset' => $offset);
}

sub start_striped
{
	my ($name, $worker_id, @stripe) = @_;
	return start_node($name, conf => setting(stripe(@stripe), 'leaf.worker_id' => $worker_id));
}

sub in_stripe
{
	my ($ids, $increment, $offset, $name) = @_;
	my %remainders = map { $_ % $increment => 1 } @$ids;

	return is_deeply([ keys %remainders ], [$offset], $name);
}

sub max_id
{
	my ($node) = @_;
	return $node->sql("SELECT max_id FROM leaf_alloc WHERE biz_tag = 'order'");
}

my $create = 'INSERT INTO leaf_alloc (biz_tag, max_id, step, max_step) VALUES';
my $even = start_striped('even', 1, 2, 0);
my $odd = start_striped('odd', 2, 2, 1);
$_->sql("$create ('order', 1, 50, 50)") for $even, $odd;

is(take($odd, $ORDER), 1, 'the first odd ID');
is(max_id($odd), 101, 'step counts IDs, not integers');
is_deeply([ take($even, $ORDER, 3) ], [ 2, 4, 6 ], 'the first even IDs');
in_stripe([ take($odd, $ORDER, 500) ], 2, 1, 'a node keeps to its stripe across segments');
cmp_ok(take($odd, $ORDER), '<', max_id($odd), 'max_id stays above the IDs');
is(worker_of(take($odd, $SNOWFLAKE)), 2, 'snowflake IDs have the worker ID');

is($odd->sql(<<~"SQL"), "11\n13\n15", 'a private reservation keeps to the stripe');
	BEGIN;
	$create ('private', 10, 2, 2);
	SELECT leaf_next_id('private') FROM generate_series(1, 3);
	ROLLBACK
	SQL
is($odd->sql("$create ('wrapped', 1, 5, 5); SET leaf.id_offset = 6; SELECT leaf_next_id('wrapped')"),
	2, 'the offset is taken modulo the increment');

for my $case (
	[ "SET leaf.id_offset = -1; SELECT $ORDER", '55000', qr/leaf\.id_offset must be set/ ],
	[ "SET leaf.worker_id = -1; SELECT $SNOWFLAKE", '55000', qr/leaf\.worker_id must be set/ ],
	[ "SELECT leaf_reserve('order', 10)", '0A000', qr/cannot reserve a block/ ],
	[ "SET leaf.allocator = 'dbname=x'; SELECT $ORDER", '0A000', qr/cannot use an allocator/ ],
	[ "SET leaf.allocator = 'dbname=x'; SELECT $SNOWFLAKE", '0A000', qr/cannot use an allocator/ ])
{
	my ($sql, $sqlstate, $pattern) = @$case;
	fails_with($odd->attempt($sql), $sqlstate, $pattern, "refused: $sql");
}
is($odd->sql("SET leaf.allocator = 'dbname=x'; SELECT worker_id IS NULL FROM snowflake_status"),
	't', 'the view shows no worker ID while the settings conflict');

$odd->sql(<<~'SQL');
	CREATE TABLE notes (id bigint);
	SELECT leaf_attach('notes', 'id');
	INSERT INTO notes DEFAULT VALUES;
	SELECT leaf_detach('notes', 'id');
	INSERT INTO notes SELECT FROM generate_series(1, 5);
	SQL
in_stripe([ split /\n/, $odd->sql('TABLE notes') ], 2, 1, 'detach keeps the stripe');

# Splitting a stripe, under load.  First the even node narrows its own.
my @loads = map { start_load($_, $ORDER, $SNOWFLAKE) } $even, $odd;
configure($even, stripe(4, 0));
in_stripe([ map { take($even, $ORDER, 20) } 1 .. 5 ], 4, 0, 'new connections use the narrow stripe');
my ($old_connection) = finish_load(shift @loads);
in_stripe($old_connection, 2, 0, 'a statement that began earlier keeps the wide one');
all_rising($old_connection, 'and its IDs keep rising');

# No statement with the wide stripe is left, so the other half is free from here.
push @loads, start_load($even, $ORDER, $SNOWFLAKE);
my $third = start_striped('third', 3, 4, 2);
$third->sql("$create ('order', ${\ max_id($even)}, 50, 50)");
in_stripe([ take($third, $ORDER, 2000) ], 4, 2, 'the third node has the other half');
take($_, $ORDER, 2000), take($_, $SNOWFLAKE, 2000) for $even, $odd, $third;
finish_load($_) for @loads;

# Any other change, here to thirds, takes a pause in which nobody draws.
my @nodes = ($even, $odd, $third);
configure($nodes[$_], stripe(3, $_)) for 0 .. 2;
my ($highest) = sort { $b <=> $a } map { max_id($_) } @nodes;
$_->sql("SELECT leaf_advance_tag('order', $highest)") for @nodes;
in_stripe([ take($nodes[$_], $ORDER, 1000) ], 3, $_, "node $_ of three has its third") for 0 .. 2;

nothing_repeated();
done_testing();
