# Replication fires no ordinary trigger, and so could take back what a
# transaction has reserved for itself.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $publisher = start_node('publisher', allows_streaming => 'logical');
my $subscriber = start_node('subscriber');
my $source = $publisher->connstr('postgres');

$publisher->sql("SELECT leaf_create_tag('order'); CREATE PUBLICATION tags FOR TABLE leaf_alloc");
$subscriber->sql("CREATE SUBSCRIPTION tags CONNECTION \$\$$source\$\$ PUBLICATION tags");
$subscriber->wait_for("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");
$subscriber->sql('ALTER TABLE leaf_alloc ENABLE TRIGGER ALL');

fails_with($subscriber->attempt("BEGIN; SELECT FROM leaf_alloc FOR UPDATE; SELECT $ORDER"),
	'55000', qr/ignore its subscription/, 'a transaction that holds only the row is refused');
is($subscriber->sql("BEGIN; LOCK leaf_alloc; SELECT $ORDER; COMMIT"), 1, 'one that holds the table draws');

$publisher->sql("SELECT leaf_advance_tag('order', 1), leaf_create_tag('marker')");
$subscriber->wait_for('SELECT count(*) = 2 FROM leaf_alloc');
is($subscriber->sql("SELECT $ORDER"), 1001, 'and has restored the triggers, so its IDs stay used');

done_testing();
