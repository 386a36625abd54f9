# The same work on this build and on the last release, in turns.  Two runs of
# the benchmark differ by more than the releases do.

package Bench::Release;

use strict;
use warnings FATAL => 'all';

use Bench::Draws;
use Bench::Latency;
use Bench::Measure;
use Bench::Report;
use Bench::Setup;

sub start_both
{
	my ($name, $conf) = @_;

	return {
		new => start_bench_node("new_$name", "$conf\nleaf.resident_workers = 0"),
		released => start_bench_node("released_$name", $conf, install_path => released_installation())
	};
}

# $prepare turns a server into a measurement of time.
sub compare
{
	my ($nodes, $work, $prepare) = @_;
	my %time = interleave(map { $_ => $prepare->($nodes->{$_}) } keys %$nodes);

	report("$work: time over the last release's", ratios(@time{qw(new released)}), '%.2fx');
	return;
}

sub draws
{
	my ($generator, $backends) = @_;

	return sub {
		my ($node) = @_;
		my %measure = Bench::Draws::in_series([$generator], map { $node->session } 1 .. $backends);
		return $measure{$generator};
	};
}

sub copy
{
	my ($node) = @_;
	my $session = $node->session(options => '-c synchronous_commit=off');
	my $file = $node->basedir . '/items';

	$session->sql("COPY (SELECT 'x' FROM generate_series(1, 200000)) TO '$file'");
	return sub {
		$session->sql("DROP TABLE IF EXISTS keyed; CREATE TABLE keyed (id bigint DEFAULT $GENERATOR{leaf} PRIMARY KEY, item text)");
		return seconds("COPY keyed (item) FROM '$file'", $session);
	};
}

sub prepared_draws
{
	my ($node) = @_;
	return sub { 1 / pgbench($node, "SELECT $GENERATOR{leaf}", '--transactions=10000') };
}

sub cold_draw_in_session
{
	my ($node) = @_;
	return Bench::Latency::cold_draw($node, $node->session);
}

sub run
{
	return progress('no released build to compare with') unless released_installation();

	my $nodes = start_both('plain', 'fsync = on');

	compare($nodes, 'first draw, no worker running', \&cold_draw_in_session);
	compare($nodes, 'that draw in a new connection', \&Bench::Latency::cold_draw);
	compare($nodes, 'bulk draw', draws('leaf', 1));
	compare($nodes, 'two backends, strict order', draws('leaf', 2));
	compare($nodes, 'snowflake, 20 sequence bits', draws('snowflake_wide', 1));
	compare($nodes, 'prepared draw', \&prepared_draws);
	compare($nodes, '`COPY`', \&copy);
	$_->stop for values %$nodes;

	$nodes = start_both('preloaded', "fsync = on\nshared_preload_libraries = leaf");
	compare($nodes, 'first draw, no worker running, preloaded', \&cold_draw_in_session);
	$_->stop for values %$nodes;
	return;
}

1;
