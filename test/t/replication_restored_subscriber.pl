# A tool has left a subscriber's triggers as ordinary ones, which replication
# skips, and nothing has been reserved there since.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $publisher = start_node('publisher', allows_streaming => 'logical');
my $subscriber = start_node('subscriber', conf => 'wal_retrieve_retry_interval = 10ms');
my $tags = "SELECT string_agg(biz_tag || '=' || max_id, ' ' ORDER BY biz_tag) FROM leaf_alloc";
my $source = $publisher->connstr('postgres');

$subscriber->sql("INSERT INTO leaf_alloc (biz_tag, max_id) VALUES ('a', 9000), ('b', 1), ('c', 9000), ('d', 300), ('e', 700)");
my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
system_or_bail(qw(pg_dump --data-only --format=custom), "--file=$dump", $subscriber->connstr('postgres'));
$subscriber->sql('TRUNCATE leaf_alloc');
system_or_bail(qw(pg_restore --data-only --disable-triggers), '--dbname=' . $subscriber->connstr('postgres'), $dump);

$publisher->sql(<<~'SQL');
	INSERT INTO leaf_alloc (biz_tag, max_id) VALUES ('a', 100), ('b', 5000), ('c', 100), ('new', 7);
	CREATE PUBLICATION tags FOR TABLE leaf_alloc;
	SQL
$subscriber->sql("CREATE SUBSCRIPTION tags CONNECTION \$\$$source\$\$ PUBLICATION tags WITH (disable_on_error)");
$subscriber->wait_for("SELECT srsubstate = 'r' OR NOT subenabled FROM pg_subscription_rel, pg_subscription");
is($subscriber->sql($tags), 'a=9000 b=5000 c=9000 d=300 e=700 new=7', 'the first copy keeps the greater max_id')
  or die "the subscription has stopped\n";

for (
	[ 'a lower max_id', "SELECT leaf_reserve('a', 10)", 'a=9000 ' ],
	[ 'two in one transaction', "BEGIN; SELECT leaf_advance_tag('a', 200), leaf_advance_tag('a', 300); COMMIT", 'a=9000 ' ],
	[ 'a lower, then a higher', "BEGIN; SELECT leaf_advance_tag('c', 200), leaf_advance_tag('c', 9500); COMMIT", 'c=9500 ' ],
	[ 'a higher one', "SELECT leaf_advance_tag('b', 6000)", 'b=6000 ' ],
	[ 'a new tag that is here already', "SELECT leaf_create_tag('d', 20)", 'd=300 ' ],
	[ 'a renamed tag', "UPDATE leaf_alloc SET biz_tag = 'z', max_id = 400 WHERE biz_tag = 'a'", 'z=9000' ])
{
	my ($name, $change, $expected) = @$_;

	$subscriber->sql('ALTER TABLE leaf_alloc DISABLE TRIGGER ALL; ALTER TABLE leaf_alloc ENABLE TRIGGER ALL');
	$publisher->sql($change);
	$publisher->wait_for_catchup('tags', 'replay', $publisher->lsn('write'));
	like($subscriber->sql($tags), qr/$expected/, "$name: $expected");
}

is($subscriber->sql("SELECT leaf_next_id('z')"), 9000, 'it draws above what it had');

# Replication fires no ordinary trigger, and so could take back what a
# transaction has reserved for itself.
$publisher->sql("SELECT leaf_create_tag('order')");
$subscriber->wait_for("SELECT count(*) = 1 FROM leaf_alloc WHERE biz_tag = 'order'");
$subscriber->sql('ALTER TABLE leaf_alloc ENABLE TRIGGER ALL');

fails_with($subscriber->attempt("BEGIN; SELECT FROM leaf_alloc FOR UPDATE; SELECT leaf_next_id('order')"),
	'55000', qr/ignore its subscription/, 'a transaction that holds only the row is refused');
is($subscriber->sql("BEGIN; LOCK leaf_alloc; SELECT leaf_next_id('order'); COMMIT"), 1, 'one that holds the table draws');

$publisher->sql("SELECT leaf_advance_tag('order', 1), leaf_create_tag('marker')");
$subscriber->wait_for("SELECT count(*) = 1 FROM leaf_alloc WHERE biz_tag = 'marker'");
is($subscriber->sql("SELECT leaf_next_id('order')"), 1001, 'and has restored the triggers, so its IDs stay used');

# A copy of the table has its constraints too.
$_->sql('CREATE TABLE backup (LIKE leaf_alloc INCLUDING ALL)') for $publisher, $subscriber;
$publisher->sql("INSERT INTO backup (biz_tag) VALUES ('e'); ALTER PUBLICATION tags ADD TABLE backup");
$subscriber->sql('ALTER SUBSCRIPTION tags REFRESH PUBLICATION');
$subscriber->wait_for('SELECT count(*) = 1 FROM backup');
like($subscriber->sql($tags), qr/e=700/, "replicating a copy of leaf_alloc leaves the tags alone");

is($subscriber->attempt(<<~'SQL')->{err}, '', 'editing a tag takes no right to any function');
	CREATE ROLE keeper;
	GRANT ALL ON leaf_alloc TO keeper;
	REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC;
	SET ROLE keeper;
	UPDATE leaf_alloc SET step = 10;
	SQL

done_testing();
