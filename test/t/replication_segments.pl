# Segments on a physical standby and on a logical subscriber.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $primary = start_node('primary', allows_streaming => 'logical');
my $draw = "SELECT leaf_next_id('order')";

$primary->sql(<<~"SQL");
	INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100);
	CREATE PUBLICATION tags FOR TABLE leaf_alloc;
	$draw;
	SQL

my $subscriber = start_node('subscriber');
my $source = $primary->connstr('postgres');
$subscriber->sql(
	"CREATE SUBSCRIPTION tags CONNECTION \$\$$source\$\$ PUBLICATION tags");
$subscriber->wait_for_subscription_sync($primary, 'tags');

sub publish
{
	my ($sql) = @_;

	$primary->sql($sql);
	$primary->wait_for_catchup('tags');
	return;
}

publish("SELECT leaf_reserve('order', 100)");
is($subscriber->sql($draw), 201, "a subscriber follows the worker's reservations");

publish("SELECT leaf_reserve('order', 10)");
is($subscriber->sql('SELECT max_id FROM leaf_alloc'),
	301, 'it keeps its own max_id while that is greater');

publish("SELECT leaf_advance_tag('order', 5000)");
is($subscriber->sql($draw), 5000, 'a replicated edit discards its buffers');

publish('TRUNCATE leaf_alloc');
is($subscriber->attempt($draw)->{sqlstate},
	'42704', 'so does a replicated truncation');
$subscriber->stop;

$primary->sql("SELECT leaf_create_tag('order')");
my $standby = $primary->start_standby('standby');
$primary->append_conf('postgresql.conf',
	"synchronous_standby_names = 'standby'\nsynchronous_commit = off");
$primary->reload;
$primary->wait_for(
	"SELECT count(*) = 1 FROM pg_stat_replication WHERE sync_state = 'sync'");

my $survivor = $standby->session;
fails_with($survivor->attempt($draw),
	'25006', qr/read-only/, 'a standby does not draw');

my $last = $primary->sql(
	"BEGIN; SELECT max(leaf_next_id('order')) FROM generate_series(1, 5000); ROLLBACK"
);
$primary->stop('immediate');
$standby->promote;
cmp_ok($survivor->sql($draw), '>', $last,
	'after a failover it goes on above every ID, stored or not');

done_testing();
