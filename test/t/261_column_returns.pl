# Draws stay above an indexed, followed column that comes back to its tag, or that
# takes another's place during a sync.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');
my $draw = q{SELECT leaf_next_id('orders')};
my $leave = 'ALTER DOMAIN order_id DROP DEFAULT';
my $return = q{ALTER DOMAIN order_id SET DEFAULT leaf_next_key('orders')};

# Returns a connection that has not drawn yet.
sub start_over
{
	$node->sql(<<~'SQL');
		DROP TABLE IF EXISTS orders;
		DROP DOMAIN IF EXISTS order_id;
		TRUNCATE leaf_alloc;
		SELECT leaf_create_tag('orders');
		CREATE DOMAIN order_id AS bigint DEFAULT leaf_next_key('orders');
		CREATE TABLE orders (id order_id PRIMARY KEY);
		SELECT leaf_follow('orders', 'id');
		SQL
	return $node->session;
}

my $session = start_over();
$node->sql(unseen('orders', 5000));
$session->sql("BEGIN; SAVEPOINT before; $leave; $draw; ROLLBACK TO before");
is(insert($session, 'orders'), 5001, "a connection's first sync may be in a subtransaction");
$session->sql('COMMIT');

for my $who ('another', 'the same')
{
	$session = start_over();
	$node->sql(unseen('orders', 5000));
	$node->sql($leave);
	$session->sql($draw);
	($who eq 'another' ? $node : $session)->sql($return);
	is(insert($session, 'orders'), 5001, "a draw catches up once $who connection has restored a domain's default");
}

$session = start_over();
$node->sql($leave);
$session->sql('INSERT INTO orders VALUES (0)');
$node->sql($return);
insert($node, 'orders');
$session->sql('INSERT INTO orders VALUES (5000)');
is(insert($node, 'orders'), 5001, "the trigger acts again once a domain's default is back");

start_over();
insert($node, 'orders');
$node->sql('ALTER TABLE orders ALTER id SET DEFAULT 0');
$node->sql('INSERT INTO orders VALUES (5000)');
$node->sql($draw);
$node->sql('ALTER TABLE orders ALTER id DROP DEFAULT');
is(insert($node, 'orders'), 5001, 'rows that came while the column was away are read');

# The draw reads one of two tables first, and waits for it.
for my $tables ([qw(invoices receipts)], [qw(receipts invoices)], [qw(invoices invoices)])
{
	my ($locked, $changed) = @$tables;
	my $holder = $node->session;

	$node->sql("DROP TABLE IF EXISTS invoices, receipts; TRUNCATE leaf_alloc; SELECT leaf_create_tag('papers')");
	$node->sql("CREATE TABLE $_ (id integer PRIMARY KEY DEFAULT leaf_next_key('papers')); SELECT leaf_follow('$_', 'id')")
	  for qw(invoices receipts);
	$node->sql(unseen($locked, 10) . ';' . unseen($changed, 5000));

	$holder->sql("BEGIN; LOCK $locked");
	$session->submit("SELECT leaf_next_id('papers')");
	$session->wait_until_blocked;
	$holder->sql(<<~"SQL");
		ALTER TABLE $changed ADD wide bigint;
		UPDATE $changed SET wide = id;
		ALTER TABLE $changed DROP id;
		ALTER TABLE $changed RENAME wide TO id;
		ALTER TABLE $changed ADD PRIMARY KEY (id), ALTER id SET DEFAULT leaf_next_key('papers');
		COMMIT;
		SQL
	is($session->output, 5001, "a column of $changed that was replaced while a draw waited for $locked is read");
}

done_testing();
