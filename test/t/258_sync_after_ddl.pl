# A draw that catches up with unseen rows passes over a column that has left the
# tag.  If the column comes back, so does the need to read it.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main', conf => 'max_prepared_transactions = 1');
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

load_fixtures();
$session->sql("BEGIN; ALTER DOMAIN order_id DROP DEFAULT; $draw; PREPARE TRANSACTION 'change'");
$node->sql("ROLLBACK PREPARED 'change'");
is(insert($session, 'orders'), 5001, '... and when another connection rolls back what it has prepared');

# The draw reads one of two tables first, and waits for it.
for my $tables ([qw(invoices receipts)], [qw(receipts invoices)])
{
	my ($locked, $changed) = @$tables;
	my $holder = $node->session;

	$node->sql("DROP TABLE IF EXISTS $locked, $changed; TRUNCATE leaf_alloc; SELECT leaf_create_tag('papers')");
	$node->sql("CREATE TABLE $_ (id bigint DEFAULT leaf_next_key('papers')); SELECT leaf_follow('$_', 'id')")
	  for sort @$tables;
	$node->sql(unseen($locked, 10) . ';' . unseen($changed, 5000));

	$holder->sql("BEGIN; LOCK $locked");
	$session->submit("SELECT leaf_next_id('papers')");
	$session->wait_until_blocked;
	$holder->sql("ALTER TABLE $changed ALTER id DROP DEFAULT; COMMIT");
	$session->result;

	$node->sql("ALTER TABLE $changed ALTER id SET DEFAULT leaf_next_key('papers')");
	cmp_ok(insert($node, $changed), '>', 5000, "a column that left while a draw waited for $locked is read");
}

done_testing();
