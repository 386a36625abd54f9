# The update runs while clients draw, insert and read the views, on an
# allocator and on its node.

use strict;
use warnings FATAL => 'all';

use lib 'test/release';

use LeafTest;
use LeafTest::Fleet;
use LeafTest::Shop;
use Release;
use Test::More;

my $allocator = start_allocator('allocator', running('released'));
my $node = start_member('node', address($allocator), running('released'));

# Segments this small keep the workers writing all through the update.
open_shop($allocator);
$allocator->sql('UPDATE leaf_alloc SET step = 5, max_step = 5');
$allocator->sql(<<~'SQL');
	SELECT leaf_follow('orders', 'id');
	CREATE TABLE invoices (tenant int, id bigint, number bigint, UNIQUE (tenant, id), UNIQUE (tenant, number));
	CREATE TRIGGER id BEFORE INSERT ON invoices FOR EACH ROW EXECUTE FUNCTION leaf_assign_id('id', 'order', 'tenant');
	CREATE TRIGGER number BEFORE INSERT ON invoices
	    FOR EACH ROW EXECUTE FUNCTION leaf_assign_number('number', 'invoice', 'tenant');
	SQL
$node->sql("CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT $ORDER, event bigint UNIQUE DEFAULT $SNOWFLAKE)");

switch_build($_, 'new') for $allocator, $node;

# Repeats a statement, in transactions of its own, until there is a row in "done".
sub start_client
{
	my ($server, $statement) = @_;

	return $server->session->submit(<<~"SQL");
		DO \$\$ BEGIN
		    WHILE NOT EXISTS (SELECT FROM done) LOOP
		        $statement;
		        COMMIT;
		        PERFORM pg_sleep(0.001);
		    END LOOP;
		END \$\$
		SQL
}

sub wait_for_more_orders
{
	for my $server ($allocator, $node)
	{
		my $count = $server->sql('SELECT count(*) FROM orders');
		$server->wait_for("SELECT count(*) > $count + 200 FROM orders");
	}
	return;
}

my (@clients, @loads);
for my $server ($allocator, $node)
{
	$server->sql('CREATE TABLE done ()');
	push @loads, start_load($server, $ORDER, $SNOWFLAKE);
	push @clients,
	  map { start_client($server, $_) } ('INSERT INTO orders DEFAULT VALUES') x 2,
	  "INSERT INTO orders (id) SELECT lower(leaf_reserve('order', 3))",
	  'PERFORM * FROM leaf_segments; PERFORM * FROM snowflake_status; PERFORM * FROM leaf_columns';
}
push @clients, start_client($allocator, 'INSERT INTO invoices VALUES (1)');

# Each attempt is another chance to deadlock with a client or the worker.
for my $server ($allocator, $node)
{
	wait_for_more_orders();
	is($server->attempt('BEGIN; ALTER EXTENSION leaf UPDATE; ROLLBACK;' x 10)->{err},
		'', $server->name . ': updates that are rolled back');
	update_leaf($server);
}
wait_for_more_orders();

$_->sql('INSERT INTO done DEFAULT VALUES') for $allocator, $node;
is($_->result->{err}, '', 'a client has seen no error') for @clients;
all_rising($_, 'a statement has drawn all through the update') for map { finish_load($_) } @loads;

for my $server ($allocator, $node)
{
	record($ORDER, split /\n/, $server->sql('SELECT id FROM orders'));
	record($SNOWFLAKE, split /\n/, $server->sql('SELECT event FROM orders'));
}
is($allocator->sql('SELECT count(*) = max(number) FROM invoices'), 't', 'gapless numbers have no gap');
nothing_repeated();

done_testing();
