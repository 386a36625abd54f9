# A following trigger without a column to read neither hides a scan of the tag's
# other tables nor makes one repeat.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');

sub add_idle_follower
{
	my ($tag) = @_;

	$node->sql(<<~"SQL");
		CREATE TABLE former_$tag (id bigint DEFAULT leaf_next_key('$tag'));
		SELECT leaf_follow('former_$tag', 'id');
		ALTER TABLE former_$tag DROP id;
		SQL
	return;
}

# How often a table is scanned for one insert, in a transaction that has an XID
sub scans_by_insert
{
	my ($session, $table) = @_;
	my $count = "SELECT pg_stat_get_xact_numscans('$table'::regclass)";

	$session->sql('BEGIN; SELECT pg_current_xact_id()');
	my $before = $session->sql($count);
	insert($session, $table);
	my $scans = $session->sql($count) - $before;
	$session->sql('ROLLBACK');
	return $scans;
}

partitioned_table($node, 'orders');
add_idle_follower('orders');
$node->restart;

my @sessions = map { $node->session } 1, 2;

$sessions[0]->sql('BEGIN; ' . attach_partition('orders'));
$node->sql('UPDATE leaf_alloc SET step = step + 1');
$node->sql('ALTER TABLE former_orders DISABLE TRIGGER ALL, ENABLE TRIGGER ALL');
scans_by_insert($sessions[1], 'orders');
$sessions[0]->sql('COMMIT');
is(insert($node, 'orders'), 9001, 'a partition that was being attached at the last draw is read');

$node->sql(<<~'SQL');
	SELECT leaf_create_tag('items');
	CREATE TABLE items (id bigint DEFAULT leaf_next_key('items'));
	SELECT leaf_follow('items', 'id');
	SQL
$node->sql(unseen('items', 5000));
$_->sql(q{CREATE TEMP TABLE drafts (LIKE items INCLUDING DEFAULTS); SELECT leaf_follow('drafts', 'id')}) for @sessions;
scans_by_insert($_, 'items') for @sessions;
is(join('', map { scans_by_insert($_, 'items') } @sessions, @sessions),
	'0000', "others' temporary tables cause no scan in each transaction");

$sessions[0]->sql(unseen('drafts', 9000));
insert($node, 'items');
is(insert($sessions[0], 'drafts'), 9001, "another connection's draw does not stand for reading one");

$node->sql(<<~'SQL');
	SELECT leaf_create_tag('papers');
	CREATE TABLE invoices (id text PRIMARY KEY DEFAULT leaf_next_key('papers'));
	CREATE TABLE receipts (id bigint DEFAULT leaf_next_key('papers'));
	SELECT leaf_follow('invoices', 'id'), leaf_follow('receipts', 'id');
	ALTER TABLE invoices DISABLE TRIGGER ALL, ENABLE TRIGGER ALL;
	ALTER TABLE receipts ALTER id DROP DEFAULT;
	SQL
insert($node, 'invoices');
$node->sql('INSERT INTO receipts VALUES (1)');
is(scans_by_insert($node->session, 'invoices'), 0, 'nor does an insert into a table that has left the tag');

$node->sql(<<~'SQL');
	SELECT leaf_create_tag('events');
	CREATE TABLE events (id bigint DEFAULT leaf_next_key('events')) PARTITION BY LIST (id);
	SELECT format('CREATE TABLE events_%s PARTITION OF events FOR VALUES IN (%1$s)', n) FROM generate_series(1, 100) n \gexec
	SELECT leaf_follow('events', 'id');
	ALTER TABLE events ALTER id DROP DEFAULT;
	SQL
my $lookups = $node->sql(<<~'SQL');
	BEGIN;
	INSERT INTO events SELECT generate_series(1, 100);
	SELECT sum(pg_stat_get_xact_numscans(indexrelid)) FROM pg_index WHERE indrelid = 'pg_trigger'::regclass;
	COMMIT;
	SQL
cmp_ok($lookups, '<', 1000, 'partitions that have left the tag do not each look up all the others');

my $publisher = start_node('publisher', allows_streaming => 'logical');
my $source = $publisher->connstr('postgres');

$publisher->sql('CREATE TABLE users (id bigint PRIMARY KEY); CREATE PUBLICATION users FOR TABLE users');
followed_table($node, 'users');
add_idle_follower('users');
$node->sql("CREATE SUBSCRIPTION users CONNECTION \$\$$source\$\$ PUBLICATION users WITH (copy_data = false)");
$node->sql(unseen('users', 5));
insert($node, 'users');
$node->sql(<<~'SQL');
	CREATE TABLE guests AS SELECT 1::bigint AS id;
	ALTER TABLE guests ALTER id SET DEFAULT leaf_next_key('users');
	SELECT leaf_follow('guests', 'id');
	ALTER TABLE guests ENABLE ALWAYS TRIGGER leaf_follow_guests_id;
	SQL
like(join('', map { scans_by_insert($sessions[0], 'guests') } 1 .. 4),
	qr/^1.00$/, 'a subscriber that syncs for each statement does not go on scanning its other tables');

$sessions[0]->sql(<<~'SQL');
	ALTER TABLE guests DISABLE TRIGGER ALL;
	INSERT INTO guests VALUES (9000);
	ALTER TABLE guests ENABLE ALWAYS TRIGGER leaf_follow_guests_id;
	BEGIN;
	ALTER TABLE guests ALTER id DROP DEFAULT;
	INSERT INTO users DEFAULT VALUES;
	INSERT INTO users DEFAULT VALUES;
	ROLLBACK;
	SQL
is(insert($node, 'guests'), 9001, 'but does scan one that several statements passed over');

done_testing();
