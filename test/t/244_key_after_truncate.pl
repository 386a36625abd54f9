# A tag that appears after a TRUNCATE has not seen the rows that a rollback brings
# back, and so must not outlast it.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');
my $session = $node->session;

for (
	[ 'a rollback', 'BEGIN', 'ROLLBACK', qr/^51$/ ],
	[ 'a rollback to a savepoint', 'BEGIN; SAVEPOINT before', 'ROLLBACK TO before; COMMIT', qr/^51$/ ],
	[ 'a commit', 'BEGIN', 'COMMIT', qr/^(?!1$)\d+$/ ])
{
	my ($name, $begin, $end, $expected) = @$_;

	$session->sql(<<~'SQL');
		TRUNCATE leaf_alloc;
		CREATE TABLE orders (id bigint DEFAULT leaf_next_key('public.orders.id'));
		INSERT INTO orders SELECT generate_series(1, 50);
		SQL
	$session->sql("$begin; TRUNCATE orders");
	is(insert($session, 'orders'), 1, 'the tag appears for the empty table');
	$session->sql($end);
	like(insert($node, 'orders'), $expected, "and is above the rows after $name");
	$session->sql('DROP TABLE orders');
}

done_testing();
