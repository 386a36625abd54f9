# The SQL in docs/migrating.md does what the page says.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Docs;
use Test::More;

my $node = start_node('main', extension => 0);
$node->sql('CREATE ROLE keeper LOGIN; CREATE DATABASE shop OWNER keeper');

sub in_shop
{
	my ($sql) = @_;
	return $node->sql($sql, db => 'shop', user => 'keeper');
}

sub attempt_in_shop
{
	my ($sql) = @_;
	return $node->attempt($sql, db => 'shop', user => 'keeper');
}

# Makes a table whose one ID another generator drew a second ago, as worker 3.
sub create_orders
{
	my ($epoch_ms) = @_;

	return in_shop(<<~"SQL");
		DROP TABLE IF EXISTS orders;
		CREATE TABLE orders (id bigint PRIMARY KEY);
		INSERT INTO orders
		VALUES (((extract(epoch FROM now()) * 1000 - 1000 - $epoch_ms)::bigint << 22) + (3 << 12))
		RETURNING id
		SQL
}

in_shop(<<~'SQL');
	CREATE TABLE leaf_alloc (biz_tag varchar(128) PRIMARY KEY, max_id bigint, step int,
	                         description varchar(256), update_time timestamp);
	INSERT INTO leaf_alloc VALUES ('order', 4001, 2000, '订单', now());
	SQL
fails_with(attempt_in_shop('CREATE EXTENSION leaf'),
	'42P07', qr/relation "leaf_alloc" already exists/, 'a hand-made table is in the way');
in_shop(doc_examples('migrating', 'A leaf_alloc that is already in PostgreSQL'));
is(in_shop("SELECT leaf_next_id('order'), step, description FROM leaf_alloc"),
	'4001|2000|订单', 'its tags go on in the extension');

my ($set_worker_id, $attach, $keep_worker_ids) =
  doc_examples('migrating', "Leaf's snowflake IDs");
my $old = create_orders(1288834974657);
$node->sql($set_worker_id);
in_shop($attach);
all_rising([ $old, in_shop('INSERT INTO orders DEFAULT VALUES RETURNING id') ],
	"new IDs follow Leaf's");
is(in_shop("SELECT worker_id FROM orders, snowflake_decode(id, 'leaf') ORDER BY id"),
	"3\n1023", 'under a worker ID of their own');

in_shop($keep_worker_ids);
$node->sql('CREATE EXTENSION leaf');
is($node->sql(
		"SET leaf.allocator = 'host=@{[ $node->host ]} port=@{[ $node->port ]} dbname=shop user=keeper';"
		  . 'SELECT worker_id FROM snowflake_decode(snowflake_next_id())'),
	32,
	"a node leases none of Leaf's worker IDs");

$old = create_orders(1477958400000 - 8 * 3_600_000);
fails_with(attempt_in_shop("SELECT leaf_attach('orders', 'id', 'snowflake')"),
	'22023', qr/ahead of snowflake layout/, "the default layout is behind a JVM on China's time");
in_shop(doc_examples('migrating', "ShardingSphere's snowflake IDs"));
my $new = in_shop('INSERT INTO orders DEFAULT VALUES RETURNING id');
all_rising([ $old, $new, $old + (3_600_000 << 22) ], 'its own epoch goes on where it was');

# The right-hand column of the tables, from top to bottom
my $column = join "\n",
  doc_section('migrating', 'What corresponds to what') =~ /^\|.*\|(.*)\|$/gm;
my $session = $node->session(db => 'shop');
$session->sql('CREATE TABLE events (id bigint, token text)');

is($session->attempt("SELECT $_")->{err}, '', $_)
  for $column =~ /`((?:leaf|snowflake)_\w+\(.*?\))`/g;
is($session->attempt(/=/ ? "SET $_" : "SHOW $_")->{err}, '', $_)
  for $column =~ /`(leaf\..*?)`/g;

done_testing();
