# A subscriber's tags follow its publisher's, so it can take over at any time.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Docs;
use LeafTest::Shop;
use Test::More;

my $publisher = start_node('publisher', allows_streaming => 'logical');
my $subscriber = start_node('subscriber', conf => 'leaf.worker_id = 1');

sub catch_up
{
	$publisher->wait_for_catchup('shop', 'replay', $publisher->lsn('write'));
	return;
}

sub max_id
{
	my ($node, $tag) = @_;
	return $node->sql("SELECT max_id FROM leaf_alloc WHERE biz_tag = '$tag'");
}

open_shop($_) for $publisher, $subscriber;
place_orders($publisher, 100);

my ($publish, $subscribe) = doc_examples('replication', 'Logical replication');
$subscribe =~ s/host=publisher dbname=shop/${\ $publisher->connstr} dbname=postgres/ or die 'no publisher';
$publisher->sql($publish);
$subscriber->sql($subscribe);
$subscriber->wait_for("SELECT bool_and(srsubstate IN ('r', 's')) FROM pg_subscription_rel");
cmp_ok(max_id($subscriber, 'order'), '>', 100, 'the first copy raises a tag that the subscriber has');

# Restored, the publication is whole or is reported.
$publisher->sql('CREATE DATABASE restored STRATEGY file_copy');
my $restored = $publisher->session(db => 'restored');
$restored->sql($publisher->sql("\\! pg_dump --dbname=\"${\ $publisher->connstr('postgres')}\""));
is($restored->sql('SELECT check_name FROM public.leaf_health'),
	$restored->sql("SELECT count(*) FROM pg_publication_tables WHERE tablename = 'leaf_alloc'") ? '' : 'unpublished',
	'leaf_health tells if a dump has lost leaf_alloc from the publication');

# Blocks, unlike draws, leave no reservation to finish in the background.
$publisher->sql("SELECT leaf_create_tag('spare'); SELECT leaf_reserve('spare', 500)");
catch_up();
is(max_id($subscriber, 'spare'), 501, 'new tags and reservations follow');

$publisher->sql("BEGIN; LOCK leaf_alloc; SELECT leaf_reserve('spare', 100); COMMIT");
catch_up();
is(max_id($subscriber, 'spare'), 601, 'also those of a transaction that holds the lock');

is($subscriber->sql("SELECT leaf_next_id('spare')"), 601, 'a trial draw puts the subscriber ahead');
$publisher->sql("SELECT leaf_reserve('spare', 10)");
catch_up();
is(max_id($subscriber, 'spare'), 1601, 'a lower max_id leaves it there');

$publisher->sql("SELECT leaf_advance_tag('spare', 5000)");
catch_up();
is($subscriber->sql("SELECT leaf_next_id('spare')"), 5000, 'a higher one discards its buffers');

$publisher->sql("SELECT leaf_drop_tag('spare')");
catch_up();
fails_with($subscriber->attempt("SELECT leaf_next_id('spare')"),
	'42704', qr/does not exist/, 'a dropped tag is gone, buffers and all');

# Cut over.
place_orders($publisher, 1000);
my $highest = draw_unstored($publisher, 1000);
catch_up();
$subscriber->sql('DROP SUBSCRIPTION shop');
$publisher->stop;

is($subscriber->sql('SELECT count(*) FROM orders'), 1100, 'all orders have arrived');
goes_on_after($subscriber, $highest, 'IDs go on above those that the publisher rolled back');
is($subscriber->sql('SELECT count(*) FROM orders, snowflake_decode(event) GROUP BY worker_id ORDER BY worker_id'),
	"1100\n1",
	'the worker ID keeps snowflakes apart, whatever the clocks say');

done_testing();
