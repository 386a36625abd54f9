# Workers obey the coordinator's grants.

use strict;
use warnings FATAL => 'all';

use lib 'test/citus';

use Citus;
use LeafTest;
use Test::More;

my ($coordinator, $worker) = start_cluster();

$coordinator->sql(<<~'SQL');
	CREATE EXTENSION leaf;
	CREATE ROLE shop LOGIN;
	CREATE ROLE clerk LOGIN;
	CREATE ROLE keeper LOGIN;
	CREATE ROLE stranger LOGIN;
	GRANT INSERT, UPDATE, DELETE ON leaf_alloc TO keeper;
	SELECT leaf_create_tag('ticket'), leaf_grant_tag('ticket', 'shop');
	CREATE TABLE source (tenant integer);
	CREATE TABLE orders (tenant integer, id bigserial, ticket bigint DEFAULT leaf_next_scoped_id('ticket', 'all'));
	ALTER TABLE orders OWNER TO shop;
	SELECT leaf_attach_all();
	SELECT create_distributed_table('source', 'tenant');
	SELECT create_distributed_table('orders', 'tenant');
	INSERT INTO source SELECT generate_series(1, 100);
	GRANT SELECT ON source TO PUBLIC;
	GRANT INSERT ON orders TO clerk;
	SQL
my $draw = "SELECT leaf_next_id('public.orders.id')";

fails_with($worker->attempt($draw, user => 'stranger'), '42501', qr/permission denied/, 'a closed tag is closed from the start');
for my $role (qw(clerk shop))
{
	$_->sql('INSERT INTO orders (tenant) VALUES (1); INSERT INTO orders (tenant) SELECT tenant FROM source', user => $role)
	  for $coordinator, $worker;
}
all_distinct($coordinator, 'orders', $_, 404, "the owner and whoever may insert draw $_ on every node") for qw(id ticket);

fails_with($worker->attempt($_, user => 'stranger'), '42501', qr/permission denied/, "buffers open nothing: $_")
  for $draw, "SELECT leaf_next_scoped_id('ticket', 'all')", "SELECT leaf_next_id('ticket:all')";
like($worker->sql($draw, user => 'keeper'), qr/^\d+$/, "the coordinator's administrator draws");

$coordinator->sql("SELECT leaf_grant_tag('public.orders.id', 'stranger')");
like($worker->sql($draw, user => 'stranger'), qr/^\d+$/, 'a grant counts at once');

done_testing();
