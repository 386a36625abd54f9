# Each kind of trouble is provoked on a server, and must show in the manual's
# queries and, through a real exporter and promtool, in its own alert alone.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use Cwd qw(getcwd);
use File::Temp;
use HTTP::Tiny;
use IPC::Run;
use JSON::PP;
use LeafTest;
use LeafTest::Docs;
use PostgreSQL::Test::Utils;
use Shop;
use Test::More;

my ($node, $keeper) = open_shop(clock => 1);
my ($create_role) = doc_examples('monitoring', 'Prometheus');
my ($defaults) = doc_examples('monitoring', 'With postgres_exporter');
my ($health) = doc_examples('monitoring', 'Monitoring');
my ($clock_behind) = doc_examples('monitoring', 'Is the clock right?');
my ($stalls) = doc_examples('monitoring', 'Is it stalling?');
my ($waiters) = doc_examples('monitoring', 'Who is waiting?');
my ($columns, $days_left) = doc_examples('monitoring', 'When does it run out?');

$node->sql($create_role);
my $monitor = $node->session(db => 'shop', user => 'prometheus');

my $tools = getcwd() . '/tools';
my $address = '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port();
$defaults =~ s{host=/run/postgresql}{host=@{[ $node->host ]} port=@{[ $node->port ]}};
$defaults =~ s{/etc/prometheus}{$tools};
my $exporter = IPC::Run::start(
	[
		'sh', '-ac',
		$defaults . "exec prometheus-postgres-exporter \$ARGS --web.listen-address=$address"
	]);

# Returns leaf's part of the exporter's page.
sub scrape
{
	my $page = wait_until(
		'the exporter answers',
		sub {
			my $response = HTTP::Tiny->new(no_proxy => '127.0.0.1')->get("http://$address/metrics");
			$response->{success} && $response->{content};
		});
	return join '', $page =~ /^((?:# \w+ )?leaf_.*\n)/gm;
}

sub samples
{
	return { scrape() =~ /^(leaf_.*) (\S+)$/gm };
}

# Scrapes before and after some SQL, and returns half an hour of series in which
# every minute brings the same change.
sub history_of
{
	my ($sql) = @_;
	my $before = samples();
	$keeper->sql($sql);
	my $after = samples();

	return [
		map {
			{
				series => $_,
				values => "$before->{$_}$after->{$_}" =~ /NaN/ ? 'NaN'
				: sprintf('%.12f%+.12fx30', $before->{$_}, $after->{$_} - $before->{$_})
			}
		} keys %$before
	];
}

# Asserts that after such a history the expression has exactly these series.
sub yields
{
	my ($history, $expression, $labels, $name) = @_;
	my $check = {
		expr => "group without (datname, server, alertstate) ($expression)",
		eval_time => '30m',
		exp_samples => [ map { { labels => $_, value => 1 } } @$labels ]
	};
	my $file = File::Temp->new;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	append_to_file(
		$file,
		JSON::PP->new->encode(
			{
				rule_files => ["$tools/alert-rules.yml"],
				tests => [ { interval => '1m', input_series => $history, promql_expr_test => [$check] } ]
			}));
	return command_ok([ qw(promtool test rules), "$file" ], $name);
}

my $firing = 'ALERTS{alertstate="firing"}';
my $insert = 'INSERT INTO orders DEFAULT VALUES';
my $drain = "SELECT leaf_next_id('order') FROM generate_series(1, 200)";

# Healthy

$keeper->sql(<<~"SQL");
	CREATE TABLE tickets (id serial) PARTITION BY HASH (id);
	CREATE TABLE tickets_0 PARTITION OF tickets FOR VALUES WITH (MODULUS 1, REMAINDER 0);
	CREATE TABLE events (id bigint DEFAULT snowflake_next_id(), token uuid DEFAULT gen_random_uuid());
	SELECT leaf_attach('tickets', 'id', tag => '票 "a"');
	INSERT INTO events DEFAULT VALUES;
	$insert;
	SQL
is($monitor->sql($health . $clock_behind), '', 'a healthy server lists no trouble');
yields(history_of($insert), $firing, [], 'and raises no alert');

my $page = scrape();
like($page, qr/^leaf_tag_buffered_ids\{biz_tag="order",datname="shop",.*\} 998$/m,
	"a metric has the view's value");
is_deeply(
	[ sort $page =~ /^# TYPE (\w+)/gm ],
	[ sort(doc_section('monitoring', 'Metrics') =~ /`(leaf_(?:tag|snowflake|column)_\w+)`/g) ],
	'the manual lists the metrics');
ok(IPC::Run::run([qw(promtool check metrics)], \$page), "they follow Prometheus's conventions");

# A draw waits for a lock

my $drawer = $node->session(db => 'shop');
$keeper->sql("BEGIN; SELECT leaf_advance_tag('order', 5000)");
$drawer->submit($insert)->wait_until_blocked('Lock');
like($monitor->sql($waiters), qr/^@{[ $drawer->pid ]}\|.*\|\{@{[ $keeper->pid ]}\}$/m,
	'a waiting draw is listed with its blocker');
$keeper->sql('COMMIT');
$drawer->output;

# Refills fail

sub require_standby
{
	my ($names) = @_;

	$node->sql("ALTER SYSTEM SET synchronous_standby_names = '$names'");
	$node->reload;
	return;
}

require_standby('absent');
wait_until(
	'a draw times out on the standby',
	sub {
		$drawer->attempt("SET leaf.refill_timeout = '100ms'; $drain")->{message} =~ /standby/;
	});
like($monitor->sql($health), qr/^refill_failing\|critical\|order\|.*standby/, 'a failing tag is listed with the cause');
yields(history_of('SELECT'), $firing,
	['{alertname="LeafUnhealthy", check_name="refill_failing", severity="critical", subject="order"}'],
	'LeafUnhealthy for the tag');
require_standby('');

# Draws stall

$keeper->sql(<<~'SQL');
	UPDATE leaf_alloc SET step = 1, max_step = 1 WHERE biz_tag = 'order';
	SELECT leaf_advance_tag('order', 0);
	SQL
yields(history_of($drain),
	$firing, ['{alertname="LeafStalling", severity="warning", biz_tag="order"}'], 'LeafStalling');
like($monitor->sql($stalls), qr/^order\|\d+\|00:/, 'a stalling tag is listed first');

# A column fills up

my $tickets = '{relation="tickets", column_name="id"}';
yields(history_of(q(SELECT leaf_advance_tag('票 "a"', 1000000))),
	qq{($days_left) > 1.4 < 1.5}, [$tickets], 'a million IDs a minute fill an integer in a day and a half');

$keeper->sql(q(SELECT leaf_advance_tag('票 "a"', 2000000000)));
like($monitor->sql($columns), qr/\Atickets\w*\|id\|segment\|93\.13/, 'the fullest column is listed first');
yields(history_of('SELECT'), $firing,
	['{alertname="LeafUnhealthy", check_name="nearly_full", severity="critical", subject="public.tickets.id"}'],
	'LeafUnhealthy for the column, once for a partitioned table');
$keeper->sql('DROP TABLE tickets');

# The clock is set back

$keeper->sql('SELECT snowflake_next_id()');
$node->set_clock(-86400);
like($monitor->sql($clock_behind), qr/^23:5\d:/, 'a clock that is behind is listed');
yields(history_of('SELECT'), $firing, ['{alertname="LeafClockBehind", severity="critical"}'], 'LeafClockBehind');
$node->set_clock(0);

# The exporter loses its rights

$node->sql('REVOKE pg_monitor FROM prometheus');
yields(history_of('SELECT'), $firing, ['{alertname="LeafMetricsMissing", severity="warning"}'], 'LeafMetricsMissing');

$exporter->kill_kill;

done_testing();
