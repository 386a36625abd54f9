# Two primaries that write to the same tables, and a subscriber that must not.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $conf = setting(max_logical_replication_workers => 10, max_worker_processes => 24);
my $east = start_allocator('east', allows_streaming => 'logical', conf => $conf);
my $west = start_node('west', allows_streaming => 'logical', conf => $conf);
my $TABLES = <<~'SQL';
	CREATE TABLE orders (id integer PRIMARY KEY DEFAULT leaf_next_key('order'), event bigint UNIQUE DEFAULT snowflake_next_id());
	SQL

sub subscribe
{
	my ($subscriber, $publisher, $db, $options) = @_;

	$subscriber->sql(<<~"SQL", db => $db);
		CREATE SUBSCRIPTION $db CONNECTION \$\$${\ $publisher->connstr($db)}\$\$ PUBLICATION shop WITH (disable_on_error, $options)
		SQL
	return;
}

# A subscriber
my $publisher = add_database($east, 'one_way');
my $client = add_database($west, 'one_way');

$_->sql($TABLES . <<~'SQL') for $publisher, $client;
	SELECT leaf_create_tag(tag) FROM unnest('{order,ticket,local,extra}'::text[]) tag;
	CREATE TABLE tickets (tenant integer, id text) PARTITION BY LIST (tenant);
	CREATE TABLE other_tickets PARTITION OF tickets DEFAULT;
	ALTER TABLE ONLY tickets ALTER id SET DEFAULT 'T-' || leaf_next_scoped_id('ticket', 1);
	CREATE TABLE invoices (number integer UNIQUE, receipt bigint DEFAULT leaf_next_number('receipt'));
	CREATE TRIGGER number BEFORE INSERT ON invoices FOR EACH ROW EXECUTE FUNCTION leaf_assign_number('number', 'invoice');
	SQL
my @refused = ($ORDER, "leaf_next_key('order')", "leaf_reserve('order', 1)", "leaf_next_scoped_id('ticket', 1)", $SNOWFLAKE);

$client->sql("SELECT $_") for @refused;
$client->sql("ALTER TABLE orders ADD extra bigint DEFAULT leaf_next_id('extra')");
$publisher->sql('CREATE PUBLICATION shop FOR TABLE orders, tickets, invoices');
subscribe($west, $east, 'one_way', 'copy_data = false');

fails_with($client->attempt("SELECT $_"), '55000', qr/subscriber.*both/s, "a subscriber refuses $_, despite its buffers")
  for @refused;
fails_with($client->attempt($_), '55000', qr/subscriber.*one side only/s, "and gapless numbers: $_")
  for 'INSERT INTO invoices (receipt) VALUES (0)', "SELECT leaf_next_number('receipt', 'a scope')";
is($client->sql("SELECT leaf_next_number('order')"), 1, 'a counter is apart from the tag of its name');
is($client->sql("SELECT leaf_next_id('local')"), 1, 'but not a tag that no subscribed table has');
$west->sql("ALTER TABLE tickets ALTER tenant SET DEFAULT leaf_next_id('local')", db => 'one_way');
fails_with($client->attempt("SELECT leaf_next_id('local')"), '55000', qr/table tickets/, 'until one has it');
$client->sql(<<~'SQL');
	CREATE FUNCTION leaf_next_id(tenant integer) RETURNS bigint RETURN tenant;
	CREATE FUNCTION leaf_next_id() RETURNS bigint RETURN 0;
	ALTER TABLE tickets ALTER tenant SET DEFAULT leaf_next_id(7) + leaf_next_id();
	SQL
is($client->sql("SELECT leaf_next_id('local')"), 2, "a user's function of the same name names no tag");
$west->sql("ALTER TABLE other_tickets ALTER tenant SET DEFAULT leaf_next_id('local')", db => 'one_way');
fails_with($client->attempt("SELECT leaf_next_id('local')"), '55000', qr/table tickets/, "a partition's new default counts at once");
$client->sql("CREATE DOMAIN serial_number AS bigint; ALTER TABLE tickets ADD serial serial_number; SELECT leaf_next_number('serial')");
$west->sql("ALTER DOMAIN serial_number SET DEFAULT leaf_next_number('serial')", db => 'one_way');
fails_with($client->attempt("SELECT leaf_next_number('serial')"), '55000', qr/table tickets/, "so does a domain's");
is(worker_of($client->sql("SET leaf.worker_id = 2; SELECT $SNOWFLAKE")), 2, 'a worker ID keeps snowflake IDs apart');

$publisher->sql('INSERT INTO orders DEFAULT VALUES');
$west->wait_for('SELECT EXISTS (TABLE orders) OR NOT subenabled FROM pg_subscription', db => 'one_way');
is($client->sql('SELECT extra FROM orders'), 1, 'the subscription fills a column that the publisher lacks');

$west->sql("SELECT setval('leaf_served', 1)", db => 'one_way');
fails_with($client->attempt("SELECT $ORDER"), '55000', qr/subscriber/, "an allocator's mark from a dump does not lift the refusal");

like($client->sql("SET leaf.subscriber_draws = on; SELECT $ORDER; RESET leaf.subscriber_draws"),
	qr/^\d+$/, 'leaf.subscriber_draws lifts the refusal');
fails_with($client->attempt("SELECT $ORDER"), '55000', qr/subscriber/, 'for as long as it is on');
$west->sql('ALTER SUBSCRIPTION one_way DISABLE', db => 'one_way');
like($client->sql("SELECT $ORDER"), qr/^\d+$/, 'so does disabling the subscription');
is($client->sql('INSERT INTO invoices DEFAULT VALUES RETURNING *'), '1|1', 'for gapless numbers too');

# A node's subscriber gets floors that are above its own tags.
my $shard = add_database($east, 'shard', 'leaf.allocator' => address($east));
my $copy = add_database($west, 'shard');

$east->sql("SELECT leaf_create_tag('order', step => 100); UPDATE leaf_alloc SET max_step = 100");
$copy->sql("SELECT leaf_create_tag('order')");
$_->sql("$TABLES SELECT leaf_follow('orders', 'id')") for $shard, $copy;
$shard->sql('CREATE PUBLICATION shop FOR TABLE orders, leaf_floor');
subscribe($west, $east, 'shard', 'copy_data = false');
$shard->sql('INSERT INTO orders DEFAULT VALUES');
$west->wait_for("SELECT EXISTS (TABLE orders) OR NOT subenabled FROM pg_subscription WHERE subname = 'shard'", db => 'shard');
is($copy->sql('SELECT id FROM orders'), 1, "a node's subscriber applies rows below its floors");
$copy->sql('ALTER SUBSCRIPTION shard DISABLE');
fails_with($copy->attempt("SELECT $ORDER"), '55000', qr/behind/, 'but does not draw there');

# Each side inserts while it gets the other's rows, and while those are held up.
# $size is that of the largest segment that the rows call for.
sub two_primaries
{
	my ($db, $published, $stripes, $size, @settings) = @_;
	my @servers = ($east, $west);
	my @sides = map { add_database($servers[$_], $db, %{ $settings[$_] }) } 0, 1;
	my $rows = 0;
	my $insert = sub {
		my ($count) = @_;

		$_->sql("INSERT INTO orders SELECT FROM generate_series(1, $count)") for @sides;
		$rows += 2 * $count;
	};
	my $catch_up = sub {
		my $query = "SELECT count(*) = $rows OR EXISTS (SELECT FROM pg_subscription WHERE subname = '$db' AND NOT subenabled) FROM orders";

		wait_until('the rows have arrived', sub { $_->sql($query) eq 't' }) for @sides;
	};

	for my $side (0, 1)
	{
		$sides[$side]->sql("SELECT leaf_create_tag('order', step => 100); UPDATE leaf_alloc SET max_step = ${\ ($size > 100 ? 'DEFAULT' : $size)}")
		  unless $settings[$side]{'leaf.allocator'};
		$sides[$side]->sql("$TABLES SELECT leaf_follow('orders', 'id'); CREATE PUBLICATION shop FOR $published");
	}

	# An allocator is known as one when it has served.
	$sides[0]->sql("SELECT leaf_grant_node('node')");
	$sides[1]->sql("SELECT $ORDER");
	subscribe($servers[$_], $servers[ 1 - $_ ], $db, 'origin = none, copy_data = false') for 0, 1;

	for (1 .. 25)
	{
		$insert->(20);
		$catch_up->();
	}
	$_->sql("ALTER SUBSCRIPTION $db DISABLE") for @sides;
	$insert->(1000);
	$_->sql("ALTER SUBSCRIPTION $db ENABLE") for @sides;
	$catch_up->();
	$insert->(500);
	$catch_up->();

	is(join(' ', map { $_->sql('SELECT count(*) FROM orders') } @sides), "$rows $rows", "$db: both have all rows");
	cmp_ok($sides[0]->sql('SELECT max(id) FROM orders'), '<=', ($rows + 4 * $size) * $stripes, "$db: IDs last as long as rows");
	is(join('', map { $_->sql('SELECT * FROM leaf_health') } @sides), '', "$db: leaf_health has no complaint");
	$_->sql("DROP SUBSCRIPTION $db") for @sides;
	return;
}

SKIP:
{
	skip 'origin = none needs PostgreSQL 16', 1 if $east->sql('SHOW server_version_num') < 160000;

	my @stripes = map { { 'leaf.id_increment' => 2, 'leaf.id_offset' => $_, 'leaf.worker_id' => $_ } } 0, 1;
	my $node = { 'leaf.allocator' => address($east) };

	for my $case ([ 'own', 'TABLE orders' ], [ 'all', 'ALL TABLES' ])
	{
		my ($name, $published) = @$case;

		two_primaries("stripes_$name", $published, 2, 100, @stripes);
		$east->sql("SELECT leaf_restart_tag('order', 1)");
		two_primaries("nodes_$name", $published, 1, 100, $node, $node);
	}

	# Here segments may grow.
	two_primaries('allocator', 'ALL TABLES', 1, 3200, {}, { 'leaf.allocator' => address($east, dbname => 'allocator') });
}

done_testing();
