# A draw that catches up with unseen rows passes over a column that has left the
# tag.  If the column comes back, so does the need to read it.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');
my $session = $node->session;
my $draw = q{SELECT leaf_next_id('orders')};

$node->sql('CREATE ROLE stranger');

# Leaves a row with the ID 5000 that the tag has not seen.
sub load_fixtures
{
	$node->sql(<<~'SQL');
		DROP TABLE IF EXISTS orders;
		DROP DOMAIN IF EXISTS order_id;
		TRUNCATE leaf_alloc;
		SELECT leaf_create_tag('orders');
		SELECT leaf_revoke_tag('orders', 'public');
		CREATE DOMAIN order_id AS bigint DEFAULT leaf_next_key('orders');
		CREATE TABLE orders (id order_id);
		SELECT leaf_follow('orders', 'id');
		SQL
	$node->sql(unseen('orders', 5000));
	return;
}

for my $change (
	'ALTER TABLE orders DROP id',
	'ALTER TABLE orders ALTER id SET DEFAULT 0',
	'ALTER TABLE orders OWNER TO stranger',
	'ALTER DOMAIN order_id DROP DEFAULT',
	'DROP DOMAIN order_id CASCADE')
{
	load_fixtures();
	$session->sql("BEGIN; $change; $draw; ROLLBACK") for 1, 2;
	is(insert($session, 'orders'), 5001, "the connection catches up after its rollbacks of $change");

	load_fixtures();
	$session->sql("BEGIN; SAVEPOINT before; $change; $draw; ROLLBACK TO before");
	is(insert($session, 'orders'), 5001, '... and after one to a savepoint');
	$session->sql('COMMIT');

	load_fixtures();
	$node->sql('ALTER TABLE orders ENABLE ALWAYS TRIGGER leaf_follow_orders_id');
	$session->sql("BEGIN; $change; $draw; ROLLBACK");
	is(insert($node, 'orders'), 5001, '... as does another, though only its age tells that the trigger missed rows');
}

load_fixtures();
$node->sql('ALTER TABLE orders ALTER id SET DEFAULT 0');
$session->sql($draw);
$node->sql('ALTER TABLE orders ALTER id DROP DEFAULT');
is(insert($session, 'orders'), 5001, 'it catches up when a later transaction brings the column back');

done_testing();
