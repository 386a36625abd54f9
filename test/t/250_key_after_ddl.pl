# A tag that appears after its transaction has taken a table from it has not seen
# the rows that a rollback brings back, and so must not outlast it.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');
my $session = $node->session;

# Makes the tag appear between a change and its rollback, and returns the next ID.
sub draw_after_undoing
{
	my ($change, $highest) = @_;

	$session->sql(<<~'SQL');
		DROP TABLE IF EXISTS orders, returns, refunds, other CASCADE;
		DROP DOMAIN IF EXISTS order_id;
		TRUNCATE leaf_alloc;
		CREATE TABLE orders (tenant integer DEFAULT 1, id bigint DEFAULT leaf_next_key('orders')) PARTITION BY LIST (tenant);
		CREATE TABLE orders_1 PARTITION OF orders FOR VALUES IN (1);
		CREATE TABLE orders_2 AS SELECT 2 AS tenant, 50::bigint AS id;
		ALTER TABLE orders ATTACH PARTITION orders_2 FOR VALUES IN (2);
		CREATE TABLE returns (id bigint DEFAULT leaf_next_key('orders'));
		INSERT INTO returns VALUES (70);
		CREATE DOMAIN order_id AS bigint DEFAULT leaf_next_key('orders');
		CREATE TABLE refunds AS SELECT 60::order_id AS id;
		CREATE INDEX refunds_id ON refunds (id);
		CREATE VIEW report AS TABLE refunds;
		ALTER VIEW report ALTER id SET DEFAULT leaf_next_key('orders');
		CREATE TABLE other (id bigint DEFAULT leaf_next_key('other')) PARTITION BY LIST (id);
		CREATE TABLE other_1 PARTITION OF other DEFAULT;
		SQL
	$session->sql('TRUNCATE returns') if $highest < 70;
	$session->sql('TRUNCATE refunds') if $highest < 60;
	$session->sql("BEGIN; $change");
	insert($session, 'orders');
	$session->sql('ROLLBACK');
	return insert($node, 'orders');
}

for (
	[ 'DROP TABLE returns', 71 ],
	[ 'ALTER TABLE returns DROP id', 71 ],
	[ 'ALTER TABLE returns ALTER id SET DEFAULT 0', 71 ],
	[ 'SAVEPOINT before; DROP TABLE returns; RELEASE before', 71 ],
	[ 'DROP TABLE refunds CASCADE', 61 ],
	[ 'ALTER TABLE refunds DROP id CASCADE', 61 ],
	[ 'ALTER TABLE refunds ALTER id SET DEFAULT 0', 61 ],
	[ 'ALTER DOMAIN order_id DROP DEFAULT', 61 ],
	[ 'DROP DOMAIN order_id CASCADE', 61 ],
	[ 'DROP TABLE orders_2', 51 ],
	[ 'ALTER TABLE orders DETACH PARTITION orders_2', 51 ])
{
	my ($change, $expected) = @$_;

	is(draw_after_undoing($change, $expected - 1), $expected, "the tag is above the rows after a rollback of $change");
}

for my $change (
	'DROP TABLE other',
	'DROP INDEX refunds_id',
	'DROP VIEW report',
	'GRANT USAGE ON DOMAIN order_id TO PUBLIC',
	'ALTER DOMAIN order_id SET NOT NULL',
	'ALTER TABLE refunds ADD PRIMARY KEY (id)',
	'ALTER TABLE refunds RENAME id TO refund_id',
	q{ALTER TABLE refunds ALTER id SET DEFAULT leaf_next_key('orders')},
	q{ALTER TABLE returns ALTER id SET DEFAULT leaf_next_key('orders')},
	'SAVEPOINT before; DROP TABLE returns; ROLLBACK TO before',
	'CREATE TABLE brief (LIKE returns INCLUDING DEFAULTS); DROP TABLE brief')
{
	is(draw_after_undoing($change, 70), 72, "it outlasts a rollback of $change");
}

$node->sql(<<~'SQL');
	CREATE EXTENSION file_fdw;
	CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
	CREATE FOREIGN TABLE archive (id bigint DEFAULT leaf_next_key('orders')) SERVER files OPTIONS (program 'echo 90');
	SQL
is(draw_after_undoing('DROP FOREIGN TABLE archive', 90), 91, 'a foreign table counts too');

done_testing();
