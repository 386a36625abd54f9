# What draws cost when nothing is buffered for them, alone and in a crowd.

package Bench::SlowPath;

use strict;
use warnings FATAL => 'all';

use Bench::Measure;
use Bench::Report;
use Bench::Setup;
use LeafTest;

# A slow disk, as far as commits can tell
my $SLOW_COMMITS = "fsync = on\ncommit_delay = 2000\ncommit_siblings = 0";

my $next_tag = 0;

# A measurement of first draws a second, each from a tag that is new.
sub first_draws
{
	my ($node, $clients, $each) = @_;

	return sub {
		my $first = $next_tag;

		$next_tag += $clients * $each;
		$node->sql(<<~"SQL");
			INSERT INTO leaf_alloc (biz_tag) SELECT n FROM generate_series($first, $next_tag - 1) n;
			SELECT leaf_reserve('order', 1);
			SQL
		return pgbench(
			$node,
			"\\set tag :first + :done * $clients + :client_id\n\\set done :done + 1\nSELECT leaf_next_id(:tag)",
			"--define=first=$first", '--define=done=0', "--client=$clients", "--transactions=$each");
	};
}

sub first_draw_of_tag
{
	my ($node) = @_;

	$node->sql('CREATE TABLE committed (id bigserial PRIMARY KEY)');
	my %rate = interleave(
		draw => first_draws($node, 1, 500),
		insert => sub { pgbench($node, 'INSERT INTO committed DEFAULT VALUES', '--transactions=500') });

	report("a tag's first draw in a database in use: time over one committed `INSERT`",
		ratios(@rate{qw(insert draw)}), '%.2fx', at_most => 2);
	return;
}

sub first_draw_of_connection
{
	my ($node) = @_;
	my %seconds = interleave(map { $_ => first_statement($node, "SELECT $GENERATOR{$_}") } qw(leaf nextval));

	report("a new connection's first draw from a warm tag, not preloaded: time over its first `nextval`",
		ratios(@seconds{qw(leaf nextval)}), '%.2fx');
	report('the former in milliseconds', [ map { $_ * 1000 } @{ $seconds{leaf} } ], '%.2f');
	return;
}

sub first_statement
{
	my ($node, $sql) = @_;

	return sub {
		median([ map { seconds($sql, $node->session) } 1 .. 5 ]);
	};
}

sub crowd
{
	my ($slow) = @_;
	my %rate = interleave(one => first_draws($slow, 1, 100), many => first_draws($slow, 16, 100));

	report("slow commits: 16 connections' first draws a second, over one's",
		ratios(@rate{qw(many one)}), '%.2fx', at_least => 5);
	return;
}

sub grants
{
	my ($allocator, $nodes) = @_;

	return sub {
		pgbench($allocator, "SELECT * FROM leaf_serve_range('order', false, 0, 0, 0, 20000)",
			"--client=$nodes", '--transactions=100');
	};
}

# A lone node has a commit for each reservation.
sub allocator
{
	my ($slow) = @_;
	my %rate = interleave(one => grants($slow, 1), many => grants($slow, 32));

	report('slow commits: reservations that an allocator grants 32 nodes, over one node',
		ratios(@rate{qw(many one)}), '%.2fx', at_least => 8);
	report('the former, a second', $rate{many}, '%.0f');
	return;
}

sub run
{
	my $node = start_bench_node('in_use', 'fsync = on');

	$_->($node) for \&first_draw_of_tag, \&first_draw_of_connection;
	$node->stop;

	my $slow = start_bench_node('slow', $SLOW_COMMITS);
	$_->($slow) for \&crowd, \&allocator;
	$slow->stop;
	return;
}

1;
