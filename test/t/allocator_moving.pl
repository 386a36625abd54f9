# Moving an allocator, as docs/sharding.md has it.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Docs;
use LeafTest::Fleet;
use PostgreSQL::Test::Utils;
use Test::More;

my ($fence, $dump, $open) = doc_examples('sharding', 'Moving the allocator');
my ($publish, $subscribe, $caught_up) = doc_examples('replication', 'Logical replication');

my @servers = map { start_node($_, extension => 0, allows_streaming => 'logical') } qw(first second third);
$_->sql('CREATE ROLE node LOGIN; CREATE DATABASE shop STRATEGY file_copy') for @servers;
my ($first, $second, $third) = map { $_->session(db => 'shop') } @servers;
my @addresses = map { address($_, dbname => 'shop') } @servers;

$first->sql(<<~"SQL");
	CREATE EXTENSION leaf;
	INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 20, 20);
	$open
	SQL
my $node = start_member('node', $addresses[0]);
my $client = $node->session;
my $worker_id = worker_of(take($client, $SNOWFLAKE));
take($client, $ORDER, 100);

sub has_moved
{
	my ($name, $address) = @_;
	my $newcomer = add_database($node, $name, 'leaf.allocator' => $address);
	take($client, $ORDER, $client->sql('SELECT buffered FROM leaf_segments'));

	times_out($client, "SELECT $ORDER", qr/permission denied/, "$name: the old allocator grants nothing more");
	take($newcomer, $ORDER, 100);
	isnt(worker_of(take($newcomer, $SNOWFLAKE)), $worker_id, "$name: a running lease is not granted again");

	$node->sql("SELECT leaf_join('$address')");
	ok(take($client, $ORDER, 100), "$name: an open connection follows the setting");
	is(worker_of(take($client, $SNOWFLAKE)), $worker_id, "$name: and keeps its worker ID");
	return;
}

# Dump and restore
$first->sql($fence);
$dump =~ s/-h old/-h ${\ $servers[0]->host} -p ${\ $servers[0]->port}/ or die 'no old host';
$dump =~ s/-h new/-h ${\ $servers[1]->host} -p ${\ $servers[1]->port}/ or die 'no new host';
command_ok([ qw(bash -o pipefail -c), $dump ], 'the dump is restored');
$second->sql($open);
has_moved('dumped', $addresses[1]);

# Logical replication
$_->sql('CREATE TABLE orders ()') for $second, $third;
$third->sql('CREATE EXTENSION leaf');
$second->sql($publish);
is($second->sql('TABLE leaf_health'), '', 'the publication lacks nothing');
$subscribe =~ s/host=publisher/${\ $servers[1]->connstr}/ or die 'no publisher';
$third->sql($subscribe);
$servers[2]->wait_for("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel", db => 'shop');

my $late = add_database($node, 'late', 'leaf.allocator' => $addresses[1]);
take($late, $ORDER, 100);
take($late, $SNOWFLAKE);
$second->sql($fence);
$servers[1]->wait_for($caught_up, db => 'shop');
$third->sql("DROP SUBSCRIPTION shop; $open");
is($third->sql('TABLE leaf_worker ORDER BY 1'), $second->sql('TABLE leaf_worker ORDER BY 1'), 'all leases have arrived');
has_moved('replicated', $addresses[2]);

nothing_repeated();
done_testing();
