# A standby and a subscriber follow an upgrade made in the manual's order.

use strict;
use warnings FATAL => 'all';

use lib 'test/release';

use LeafTest;
use LeafTest::Docs;
use LeafTest::Fleet;
use Release;
use Test::More;

# The publisher is a node, since those write to leaf's tables unasked.
my $allocator = start_allocator('allocator');
$allocator->sql("SELECT leaf_create_tag('order', step => 10)");

my $primary = start_member('primary', address($allocator), running('released'), allows_streaming => 'logical');
my $subscriber = start_member('subscriber', address($allocator), running('released'));
my $standby = $primary->start_standby('standby');

switch_build($subscriber, 'new');
$_->sql("CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT $ORDER)") for $primary, $subscriber;
$primary->sql('CREATE PUBLICATION shop FOR ALL TABLES');
$subscriber->sql("CREATE SUBSCRIPTION shop CONNECTION '@{[ $primary->connstr ]} dbname=postgres' PUBLICATION shop");

sub all_follow
{
	my ($name) = @_;

	record($ORDER, split /\n/,
		$primary->sql('INSERT INTO orders SELECT FROM generate_series(1, 100) RETURNING id'));
	my $count = $primary->sql('SELECT count(*) FROM orders');
	$_->wait_for("SELECT count(*) = $count FROM orders") for $standby, $subscriber;
	take($_, $SNOWFLAKE, 100) for $primary, $standby, $subscriber;
	all_unique([ map { take($_, $ORDER, 100) } $standby, $subscriber ], $name);
	return;
}

all_follow('replicas with the new library follow a released primary, and draw');

update_leaf($subscriber);
all_follow('and with the subscriber updated');

switch_build($primary, 'new');
all_follow('and with the new library on the primary');

update_leaf($primary);
all_follow('and with the primary updated');
is(version_of($standby), version_in('new'), 'which has updated the standby');

$subscriber->sql($_) for doc_examples('install', 'Several servers');
$subscriber->wait_for("SELECT bool_and(srsubstate IN ('r', 's')) FROM pg_subscription_rel");
is($subscriber->sql('SELECT count(*) FROM pg_subscription_rel'),
	$primary->sql('SELECT count(*) FROM pg_publication_tables'),
	'a refresh takes up the new tables');
all_follow('and replication goes on');

nothing_repeated();
done_testing();
