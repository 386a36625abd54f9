# A statement's first draw knows of what was committed while the statement waited,
# even if no new lock on a table has made PostgreSQL look.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');
my ($loader, $client) = ($node->session, $node->session);

followed_table($node, 'orders');
$node->sql(<<~'SQL');
	CREATE FUNCTION next_order() RETURNS bigint LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM pg_advisory_xact_lock_shared(1);
		RETURN leaf_next_id('orders');
	END $$;
	SQL
$client->sql('SELECT next_order()') for 1 .. 3;

$loader->sql('SELECT pg_advisory_lock(1)');
$client->submit('SELECT next_order()')->wait_until_blocked;
$loader->sql(unseen('orders', 4));
$loader->sql('SELECT pg_advisory_unlock(1)');
is($client->output, 5, 'a draw that has waited for fixtures to be loaded is above them');

done_testing();
