# Costs that can be counted rather than timed: instructions and bytes.

package Bench::Footprint;

use strict;
use warnings FATAL => 'all';

use Bench::Measure;
use Bench::Report;
use Bench::Setup;
use IPC::Run;
use LeafTest;
use PostgreSQL::Test::Utils;

my $EXECUTIONS = 640;
my $TAGS = 50_000;

# Callgrind writes the counts so far when this function is called.
my $MARKER = 'pg_postmaster_start_time';

# Instructions for each execution, by generator and round.  They share a session,
# since the state of its heap decides hundreds of those that malloc takes.
sub count_instructions
{
	my ($node, @generators) = @_;
	my $session = $node->session;
	my $dumps = 0;
	my $count = sub {
		my ($statement) = @_;
		my $file = join '.', $node->basedir . '/callgrind', $session->pid, ++$dumps;

		$session->sql("EXECUTE $statement; " x $EXECUTIONS . "SELECT $MARKER()");
		return (slurp_file($file) =~ /^totals: (\d+)$/m)[0] / $EXECUTIONS;
	};
	my %measure;

	for my $generator (@generators)
	{
		# Names of one length cost the same to parse.
		my $statement = 'draw' . keys %measure;

		$session->sql("PREPARE $statement AS SELECT $GENERATOR{$generator} IS NULL");
		$measure{$generator} = sub { $count->($statement) };
	}
	return interleave(%measure);
}

sub differences
{
	my ($series, $base) = @_;
	return [ map { $series->[$_] - $base->[$_] } 0 .. $#$series ];
}

sub instructions
{
	my ($name, $work, %options) = @_;
	my $node = start_bench_node($name, 'shared_buffers = 16MB', %options);

	$node->sql("UPDATE leaf_alloc SET step = 1000000");
	$node->stop;

	my $server = IPC::Run::start(
		[
			qw(valgrind --tool=callgrind), "--dump-before=$MARKER",
			'--callgrind-out-file=' . $node->basedir . '/callgrind.%p',
			$node->installed_command('postgres'), '-D', $node->data_dir
		],
		'&>',
		$node->logfile);
	$node->wait_for_start("SELECT $GENERATOR{leaf} > 0");
	my %count = count_instructions($node, qw(floor leaf nextval));
	$server->signal('INT');
	$server->finish;

	my ($leaf, $nextval) = map { differences(@count{ $_, 'floor' }) } qw(leaf nextval);
	report(sprintf('%s (%.0f and %.0f)', $work, median($leaf), median($nextval)),
		ratios($leaf, $nextval), '%.3fx', at_most => 0.2);
	return;
}

# The area grows in ever larger steps, so only pages that are in use count.
sub shared_bytes
{
	my ($node) = @_;
	my @pages = map { unpack '(a4096)*', slurp_file($_) } glob $node->data_dir . '/pg_dynshmem/*';
	return 4096 * grep { /[^\0]/ } @pages;
}

sub memory
{
	my $node = start_bench_node('mapped', 'dynamic_shared_memory_type = mmap');

	$node->sql(<<~"SQL");
		INSERT INTO leaf_alloc (biz_tag)
		SELECT lpad(n::text, 20, '0') FROM generate_series(1, $TAGS) n;
		SELECT $GENERATOR{leaf};
		SQL
	my $before = shared_bytes($node);
	$node->sql('SELECT count(leaf_next_id(biz_tag)) FROM leaf_alloc');

	report('shared memory for each 20-byte tag, in bytes',
		[ (shared_bytes($node) - $before) / $TAGS ], '%.0f', at_most => 399);
	$node->stop;
	return;
}

sub run
{
	my $released = released_installation();

	instructions('counted', "prepared statement: instructions added, over `nextval`'s");
	instructions('counted_released', 'the same in the last release', install_path => $released) if $released;
	memory();
	return;
}

1;
