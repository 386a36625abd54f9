# What reserving a segment costs those who draw, and an allocator.

package Bench::Latency;

use strict;
use warnings FATAL => 'all';

use Bench::Measure;
use Bench::Report;
use Bench::Setup;
use PostgreSQL::Test::Utils;

my $DRAWS = 50_000;
my $STEP = 5000;

# A measurement of the microseconds that one statement in 1000 exceeds.
sub tail_latency
{
	my ($node, $expression) = @_;
	my $prefix = $node->basedir . '/latency';

	return sub {
		pgbench($node, "SELECT $expression", "--transactions=$DRAWS", '--log',
			"--log-prefix=$prefix");
		my ($log) = glob "$prefix.*";
		my @latencies = slurp_file($log) =~ /^\d+ \d+ (\d+)/mg;

		unlink $log;
		return quantile(\@latencies, 0.999);
	};
}

# The size of the segments is fixed, or there would soon be no refills.
sub across_refills
{
	my ($node) = @_;

	$node->sql(<<~"SQL");
		INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('steady', $STEP, $STEP);
		SELECT leaf_next_id('steady');
		SQL
	my %us = interleave(
		floor => tail_latency($node, $GENERATOR{floor}),
		leaf => tail_latency($node, "leaf_next_id('steady')"));
	my ($refills, $stalls) = split /\|/,
	  $node->sql("SELECT refills - 1, stalls - 1 FROM leaf_segments WHERE biz_tag = 'steady'");

	report("steady load: stalls in $refills refills", [$stalls], '%d', at_most => 0);
	report('steady load: p99.9 latency over the floor', ratios(@us{qw(leaf floor)}),
		'%.2fx', at_most => 1.1);
	return;
}

sub bring_to_rest
{
	my ($node) = @_;

	$node->sql("SELECT leaf_advance_tag('order', 0)");
	$node->wait_for_no_worker;
	return;
}

# A measurement of a draw that has to start the worker, by default in a new session.
sub cold_draw
{
	my ($node, $session) = @_;

	return sub {
		bring_to_rest($node);
		return seconds("SELECT $GENERATOR{leaf}", $session // $node->session);
	};
}

# Unless it is preloaded, the worker and a new connection each load the library.
sub first_draw
{
	# Sending a resident worker away takes a reload, for which the timed draw would pay.
	my $conf = "fsync = on\nleaf.resident_workers = 0";
	my $node = start_bench_node('cold', $conf);
	my $preloaded = start_bench_node('preloaded', "$conf\nshared_preload_libraries = leaf");
	my $session = $node->session;

	$session->sql("CREATE TABLE counter AS SELECT $GENERATOR{leaf} AS n");
	my %seconds = interleave(
		old => cold_draw($node, $session),
		new => cold_draw($node),
		preloaded => cold_draw($preloaded, $preloaded->session),
		update => sub {
			bring_to_rest($node);
			return 1 / pgbench($node, 'UPDATE counter SET n = n + 1', '--connect', '--transactions=1');
		});
	$_->stop for $node, $preloaded;

	report('first draw, no worker running: time over connecting and one update',
		ratios(@seconds{qw(old update)}), '%.2fx', at_most => 1);
	report('the same with leaf preloaded', ratios(@seconds{qw(preloaded update)}), '%.2fx', at_most => 1);
	report('the same, not preloaded, in a connection that has not used leaf',
		ratios(@seconds{qw(new update)}), '%.2fx', at_most => 1);
	report('the latter in milliseconds', [ map { $_ * 1000 } @{ $seconds{new} } ], '%.1f');
	return;
}

sub allocator_rate
{
	my ($node) = @_;
	my %rate = interleave(
		grants => sub {
			pgbench($node, "SELECT * FROM leaf_serve_range('order', false, 0, 0, 0, 2000)",
				'--client=8', '--transactions=100');
		});

	report('an allocator with 8 nodes asking: durable reservations a second', $rate{grants}, '%.0f');
	return;
}

sub run
{
	my ($node) = @_;

	$node->sql('CHECKPOINT');
	$_->($node) for \&across_refills, \&first_draw, \&allocator_rate;
	return;
}

1;
