# A subscriber follows its publisher's tags, whatever it had before.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $publisher = start_node('publisher', allows_streaming => 'logical');
my $subscriber = start_node('subscriber');
my $tags = "SELECT string_agg(biz_tag || '=' || max_id, ' ' ORDER BY biz_tag) FROM leaf_alloc";
my $source = $publisher->connstr('postgres');

sub publish
{
	my ($sql) = @_;

	$publisher->sql($sql);
	$publisher->wait_for_catchup('tags', 'replay', $publisher->lsn('write'));
	return;
}

$publisher->sql(<<~'SQL');
	INSERT INTO leaf_alloc (biz_tag, max_id) VALUES ('ahead', 100), ('behind', 5000), ('inside', 500), ('new', 7);
	CREATE PUBLICATION tags FOR TABLE leaf_alloc;
	SQL
$subscriber->sql(<<~"SQL");
	INSERT INTO leaf_alloc (biz_tag, max_id) VALUES ('ahead', 9000), ('behind', 1), ('inside', 1), ('late', 300), ('own', 1);
	SELECT leaf_next_id('behind'), leaf_next_id('inside');
	CREATE SUBSCRIPTION tags CONNECTION \$\$$source\$\$ PUBLICATION tags WITH (disable_on_error);
	SQL
$subscriber->wait_for("SELECT srsubstate IN ('r', 's') OR NOT subenabled FROM pg_subscription_rel, pg_subscription");
is($subscriber->sql($tags),
	'ahead=9000 behind=5000 inside=1001 late=300 new=7 own=1',
	'the first copy keeps the greater max_id') or die "the subscription has stopped\n";
is($subscriber->sql("SELECT leaf_next_id('behind')"), 5000, 'lower buffered IDs are dropped');
cmp_ok($subscriber->sql("SELECT leaf_next_id('inside')"), '>=', 500, 'even if its own max_id is the greater');

$subscriber->sql("SELECT leaf_create_tag('buffered'); SELECT leaf_next_id('buffered')");
publish("SELECT leaf_create_tag('buffered', 500)");
cmp_ok($subscriber->sql("SELECT leaf_next_id('buffered')"), '>=', 500, 'or if the tag comes after the first copy');

publish("SELECT leaf_create_tag('late', 20), leaf_create_tag('own', 40)");
like($subscriber->sql($tags), qr/late=300 new=7 own=40/, 'a later tag keeps the greater max_id too');

fails_with($subscriber->attempt("INSERT INTO leaf_alloc (biz_tag, max_id) VALUES ('own', 99)"),
	'23505', qr/duplicate key/, 'a plain insert still fails');

# pg_restore enables the triggers as ordinary ones, which replication skips.
my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
system_or_bail(qw(pg_dump --data-only --format=custom), "--file=$dump", $source);
$subscriber->sql('TRUNCATE leaf_alloc');
command_ok([ qw(pg_restore --data-only --disable-triggers), '--dbname=' . $subscriber->connstr('postgres'), $dump ],
	'the subscriber is restored with its triggers disabled');

my $client = $subscriber->session;
is($client->sql("SELECT leaf_next_id('new')"), 7, 'it draws from the restored row');
publish("SELECT leaf_reserve('new', 10)");
like($subscriber->sql($tags), qr/new=1007/, 'a lower max_id does not take its reservation back');
publish("SELECT leaf_advance_tag('new', 8000)");
is($client->sql("SELECT leaf_next_id('new')"), 8000, 'and a higher one discards its buffers');
publish("SELECT leaf_reserve('new', 100)");
cmp_ok($client->sql("SELECT leaf_next_id('new')"), '>=', 8100, "so does a reservation within the subscriber's own");

done_testing();
