# The index lookups of a tag's first draw wait for no index, as for no table.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');

followed_table($node, 'orders');
$node->sql(<<~'SQL');
	CREATE TABLE returns (id bigint PRIMARY KEY DEFAULT leaf_next_key('orders'));
	SELECT leaf_follow('returns', 'id');
	INSERT INTO returns VALUES (50);
	SQL
$node->restart;

my ($holder, $session) = ($node->session, $node->session);

$holder->sql('BEGIN; REINDEX INDEX returns_pkey');
$node->sql("SELECT leaf_restart_tag('orders', 10)");
is($session->attempt('SET lock_timeout = 100; INSERT INTO orders DEFAULT VALUES')->{message},
	'', 'an insert does not wait for REINDEX of another table on its tag');
$holder->sql('COMMIT');
is($session->sql('SELECT id FROM orders'), 51, 'and is above its rows');

done_testing();
