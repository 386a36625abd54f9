# leaf_health on a database by itself: what runs out, who may look, and that it
# answers whatever is locked.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main', extension => 0, allows_streaming => 'logical');
$node->sql(<<~'SQL');
	CREATE ROLE keeper LOGIN;
	CREATE ROLE clerk LOGIN;
	CREATE ROLE watcher LOGIN IN ROLE pg_monitor;
	ALTER DATABASE postgres OWNER TO keeper;
	SQL
my $admin = $node->session;
my $keeper = $node->session(user => 'keeper');
$keeper->sql('CREATE EXTENSION leaf');
my $watcher = $node->session(user => 'watcher', options => '-c lock_timeout=10s');

sub health
{
	my ($columns) = @_;

	$columns //= 'check_name, severity, subject';
	return $watcher->sql("SELECT $columns FROM leaf_health ORDER BY check_name, subject, problem");
}

is(health(), '', 'a new database is healthy');
is($keeper->sql('TABLE leaf_health'), '', 'its owner may look');
fails_with($node->attempt("SELECT * FROM $_", user => 'clerk'), '42501', qr/permission denied/, "others may not read $_")
  for 'leaf_health', 'leaf_problems()';

$keeper->sql(<<~'SQL');
	SELECT leaf_create_tag('ticket', step => 10), leaf_create_tag('order');
	CREATE TABLE "Tickets" (id smallint DEFAULT leaf_next_id('ticket'), plain serial) PARTITION BY HASH (id);
	CREATE TABLE tickets_0 PARTITION OF "Tickets" FOR VALUES WITH (MODULUS 1, REMAINDER 0);
	CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT leaf_next_id('order'), event bigint DEFAULT snowflake_next_id());
	SQL
$keeper->attempt("SELECT leaf_next_id('typo')");
is(health(), '', 'a sequence and a mistyped tag are no problem');

# Columns
for my $case ([ 24_575, '' ], [ 24_576, 'warning' ], [ 29_490, 'warning' ], [ 29_491, 'critical' ])
{
	my ($id, $severity) = @$case;

	$keeper->sql("SELECT leaf_advance_tag('ticket', $id)");
	is(health(), $severity && qq{nearly_full|$severity|public."Tickets".id}, "a smallint at $id: '$severity'");
}
like(health('problem, hint'), qr/^90\.0% of the IDs up to 32767 are used\|Widen/, 'with the share and the remedy');

$keeper->sql(<<~'SQL');
	INSERT INTO "Tickets" DEFAULT VALUES;
	SELECT leaf_advance_tag('order', 2000000000);
	CREATE TABLE lines (order_id integer REFERENCES orders);
	SQL
is(health('subject'), qq{public."Tickets".id\npublic.orders.id}, 'a narrow foreign key counts');
$keeper->sql('DROP TABLE lines');

$keeper->sql(<<~'SQL');
	CREATE TABLE seats (hall text, id smallint DEFAULT leaf_next_scoped_id(scope => 'a', tag => 'seat'), bill numeric(4));
	CREATE TRIGGER bill BEFORE INSERT ON seats FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(bill, bill, hall);
	INSERT INTO leaf_alloc (biz_tag, max_id) VALUES ('seat:a', 5), ('seat:b', 25000), ('seats', 32000);
	INSERT INTO leaf_counter VALUES ('bill', 'a', 9500), ('bill', 'b', 5), ('seat', '', 32000);
	SQL
is(health('subject, severity'), qq{public."Tickets".id|critical\npublic.seats.bill|critical\npublic.seats.id|warning},
	'scoped IDs and gapless numbers count by their furthest scope');
$keeper->sql(<<~'SQL');
	DROP TABLE seats;
	CREATE TABLE narrow (id integer DEFAULT snowflake_next_id(), fits float8 DEFAULT snowflake_next_id('javascript'));
	SQL
is(health('subject, severity'), qq{public."Tickets".id|critical\npublic.narrow.id|critical},
	'snowflake IDs count if they outgrow their column');
$keeper->sql('DROP TABLE narrow');

# Locks
$admin->sql(<<~'SQL');
	CREATE PUBLICATION shop FOR TABLE orders;
	BEGIN;
	LOCK leaf_alloc, leaf_worker, leaf_floor, leaf_counter, leaf_grant, orders, "Tickets";
	SQL
is(health('check_name, subject'), qq{nearly_full|public."Tickets".id\nunpublished|shop},
	'with every table locked it answers, from the buffers');
$admin->sql('ROLLBACK; BEGIN; REINDEX TABLE leaf_alloc; REINDEX TABLE leaf_worker');
is(health('check_name'), "nearly_full\nunpublished", 'and while they are reindexed');
$admin->sql('ROLLBACK; DROP PUBLICATION shop; DROP TABLE "Tickets"');

# Layouts.  35 bits last 398 days.
for my $case ([ 290, '' ], [ 310, 'warning' ], [ 370, 'critical' ], [ 500, 'critical' ])
{
	my ($days, $severity) = @$case;
	my $layout = $keeper->sql("SELECT make_snowflake_layout(current_date - $days, time_bits => 35)");
	my $default = "bigint DEFAULT snowflake_next_id('$layout')";

	$keeper->sql("CREATE TABLE events (a $default, b $default)");
	is(health(), $severity && "nearly_full|$severity|$layout", "a layout on day $days: '$severity'");
	$keeper->sql('DROP TABLE events');
}

# Worker IDs
my $keep = "INSERT INTO leaf_worker SELECT id, 'kept'";
$keeper->sql("$keep, 'infinity' FROM generate_series(1, 12) id; $keep, now() FROM generate_series(13, 1023) id");
is(health(), '', 'expired leases do not count');
$keeper->sql("CREATE TABLE narrow (id bigint DEFAULT snowflake_next_id('javascript'))");
is(health('severity, subject, problem'), 'warning|leaf_worker|80.0% of the worker IDs from 1 to 15 are taken',
	'the narrowest layout decides how many worker IDs there are');
$keeper->sql("DROP TABLE narrow; UPDATE leaf_worker SET leased_until = 'infinity' WHERE worker_id <= 921");
is(health(), 'nearly_full|critical|leaf_worker', 'else there are 1023');
$keeper->sql('DELETE FROM leaf_worker');

# Publications
$keeper->sql(<<~'SQL');
	CREATE SCHEMA sales;
	CREATE DOMAIN order_id AS bigint DEFAULT leaf_next_id('order');
	CREATE TABLE plain (id serial);
	CREATE TABLE events (id bigint DEFAULT snowflake_next_id());
	CREATE TABLE coded (code text DEFAULT 'A-' || leaf_next_id('order'));
	CREATE TABLE sales.typed (id order_id);
	CREATE TABLE parent (id bigint) PARTITION BY HASH (id);
	CREATE TABLE child PARTITION OF parent (id DEFAULT leaf_next_id('order')) FOR VALUES WITH (MODULUS 1, REMAINDER 0);
	CREATE TABLE invoices (number bigint);
	CREATE TRIGGER number BEFORE INSERT ON invoices FOR EACH ROW EXECUTE FUNCTION leaf_assign_number('number', 'invoice');
	SQL
for my $case (
	[ 'ALL TABLES', '' ],
	[ 'TABLES IN SCHEMA public', '' ],
	[ 'TABLE plain, events', '' ],
	[ 'TABLE orders, leaf_alloc', '' ],
	[ 'TABLE orders, coded', 'leaf_alloc' ],
	[ 'TABLE coded', 'leaf_alloc' ],
	[ 'TABLE parent', 'leaf_alloc' ],
	[ 'TABLES IN SCHEMA sales', 'leaf_alloc' ],
	[ 'TABLE invoices', 'leaf_counter' ])
{
	my ($tables, $lacking) = @$case;

	$admin->sql(qq{CREATE PUBLICATION "My shop" FOR $tables});
	is(health(q{subject, substring(problem FROM 'lacks (\w+)')}),
		$lacking && "My shop|$lacking", "a publication for $tables lacks '$lacking'");
	if ($lacking)
	{
		$admin->sql(health('hint') =~ /run (.*), and refresh/);
		is(health(), '', 'until the hint is followed');
	}
	$admin->sql('DROP PUBLICATION "My shop"');
}

$keeper->sql("SELECT leaf_revoke_tag('order', 'public')");
$admin->sql('CREATE PUBLICATION shop FOR TABLE orders, leaf_alloc');
like(health('problem'), qr/\Athe publication lacks leaf_grant[^\n]*\z/, 'once a tag is closed, the grants are needed too');

done_testing();
