# The benchmark.  Prints its results as a Markdown table, and leaves that and
# a chart in the output directory.  PARTS selects parts, ROUNDS the number of
# times that each measurement is repeated.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::Bin;

use Bench::Report;
use Bench::Setup;
use File::Basename;
use Module::Load;
use Test::More;

# A part is a module under Bench/ that has a "run", named in lower case.
my %parts;
for my $name (map { basename($_, '.pm') } glob "$FindBin::Bin/Bench/*.pm")
{
	load "Bench::$name";
	my $run = "Bench::$name"->can('run') or next;
	$parts{ lc $name } = $run;
}

my @wanted = $ENV{PARTS} ? split ' ', $ENV{PARTS} : sort keys %parts;
$parts{$_} or BAIL_OUT("PARTS names \"$_\", which is none of: @{[ sort keys %parts ]}") for @wanted;

my $node = start_bench_node('bench', 'fsync = on');
my $version = $node->sql('SHOW server_version') =~ s/ .*//r;

progress("PostgreSQL $version");
for my $part (@wanted)
{
	progress("measuring $part");
	$parts{$part}->($node);
}
write_report($version);

# A missed target is in the report, and is no failure: machines differ.
ok(reported_rows() > 0, 'the benchmark has results');
done_testing();
