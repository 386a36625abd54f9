# A real SQL exporter and Prometheus, configured as the manual says, watch a node.

use strict;
use warnings FATAL => 'all';

use Cwd qw(getcwd);
use HTTP::Tiny;
use IPC::Run;
use JSON::PP;
use LeafTest;
use LeafTest::Docs;
use LeafTest::Fleet;
use PostgreSQL::Test::Utils;
use Test::More;

my $allocator = start_allocator('allocator');
my $node = start_member('node', address($allocator));
my ($create_role, $scraping) = doc_examples('monitoring', 'Prometheus');

$allocator->sql("SELECT leaf_create_tag('order', step => 100)");
my $shop = add_database($node, 'shop');
$shop->sql("$create_role CREATE TABLE orders (id bigint DEFAULT $ORDER, event bigint DEFAULT $SNOWFLAKE)");
$shop->sql('INSERT INTO orders SELECT FROM generate_series(1, 250)');

my $home = PostgreSQL::Test::Utils::tempdir;
my ($exporter_at, $prometheus_at) = map { '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port() } 1, 2;
my $queries = slurp_file('tools/sql-exporter.yml');

$queries =~ s{host=/run/postgresql}{host=${\ $node->host}&port=${\ $node->port}} or die 'no server';
$queries =~ s/interval: \K\w+/200ms/;
$scraping =~ s/db1:9237/$exporter_at/ or die 'no exporter';
$scraping =~ s{/etc/prometheus}{getcwd() . '/tools'}e;
append_to_file("$home/exporter.yml", $queries);
append_to_file("$home/prometheus.yml", "global: {scrape_interval: 500ms, evaluation_interval: 500ms}\n$scraping");

my @daemons = map { IPC::Run::start($_) } (
	[ 'prometheus-sql-exporter', "-config.file=$home/exporter.yml", "-web.listen-address=$exporter_at" ],
	[
		'prometheus', "--config.file=$home/prometheus.yml",
		"--storage.tsdb.path=$home/data", "--web.listen-address=$prometheus_at"
	]);

# The labels of each series that the expression has now
sub series
{
	my ($expression) = @_;
	my $response = HTTP::Tiny->new(no_proxy => '127.0.0.1')
	  ->post_form("http://$prometheus_at/api/v1/query", { query => $expression });

	return unless $response->{success};
	return map { $_->{metric} } @{ decode_json($response->{content})->{data}{result} };
}

sub appears
{
	my ($expression, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return ok(wait_until("Prometheus has $expression", sub { scalar(() = series($expression)) }), $name);
}

appears('leaf_snowflake_lease_left_seconds{datname="shop"} > 1500 < 1802', 'the seconds of lease left');
appears('leaf_tag_buffer_left_seconds{biz_tag="order"} > 0', 'the seconds of buffer left');
appears('count(sql_exporter_last_scrape_failed == 0) == 4 unless on () ALERTS{alertname!="LeafStalling"}',
	'all queries succeed, and a healthy node has no alert');

my $unhealthy = 'ALERTS{alertname="LeafUnhealthy", check_name="unattached_key", severity="warning", subject="public.notes.id"}';
$shop->sql('CREATE TABLE notes (id serial)');
appears($unhealthy, 'a row in leaf_health starts an alert');
is_deeply(
	[ sort map { $_->{__name__} } series('group by (__name__) ({__name__=~"leaf_.*"})') ],
	[ sort(doc_section('monitoring', 'Metrics') =~ /`(leaf_\w+)`/g) ],
	'the metrics are those of the manual');
$shop->sql('DROP TABLE notes');
appears("absent($unhealthy)", 'which ends with the row');

$node->stop;
appears('ALERTS{alertname="LeafMetricsMissing"}', 'stale metrics start an alert');

$_->kill_kill for @daemons;
done_testing();
