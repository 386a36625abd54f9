# The last release's own regression and isolation tests, on this version.  Their
# output may differ only as differences.txt lists; a failure prints what differs
# in that file's format.

use strict;
use warnings FATAL => 'all';

use lib 'test/release';

use File::Basename;
use LeafTest;
use PostgreSQL::Test::Utils;
use Release;
use Test::More;

my $tree = tree_of('released');
my %kinds = (
	'.sql' => { driver => $ENV{PG_REGRESS}, inputs => $tree },
	'.spec' => {
		driver => dirname($ENV{PG_REGRESS}) . '/../isolation/pg_isolation_regress',
		inputs => "$tree/test"
	});

# Returns the accepted differences by test.
sub read_accepted
{
	my %accepted;

	for my $entry (grep { /^@/m } split /\n{2,}/, slurp_file('test/release/differences.txt'))
	{
		my ($explanation, @hunks) = split /^(?=@)/m, "$entry\n" =~ s/\n+\z/\n/r;

		BAIL_OUT("no explanation for: $explanation") unless $explanation =~ /\A(# .*\n)+\z/;
		for my $hunk (@hunks)
		{
			my ($test) = $hunk =~ /\A@ (\S+):\d+\n/ or BAIL_OUT("could not read: $hunk");
			push @{ $accepted{$test} }, $hunk;
		}
	}
	return %accepted;
}

# psql pads a table to its widest value, which would make every row differ.
sub differences
{
	my ($test, $expected, $results) = @_;
	my ($diff) = run_command([ qw(diff -U0 --ignore-space-change), $expected, $results ]);
	my (undef, @hunks) = split /^(?=@@)/m, "$diff\n" =~ s/ +$//gmr;

	return map { s/\A@@ -(\d+).*/\@ $test:$1/r } @hunks;
}

sub run_test
{
	my ($file) = @_;
	my ($name, undef, $suffix) = fileparse($file, keys %kinds);
	my $node = start_node("$name$suffix", extension => 0);
	my $kind = $kinds{$suffix};

	# Its status says only that something differs.
	run_log(
		[
			$kind->{driver}, '--bindir=', '--encoding=UTF8', '--no-locale',
			'--host=' . $node->host,
			'--port=' . $node->port,
			'--dbname=contrib_regression',
			"--inputdir=$kind->{inputs}",
			'--outputdir=' . $node->basedir, $name
		]);
	$node->stop;

	my $results = $node->basedir . "/results/$name.out";
	BAIL_OUT("could not run $file") unless -s $results;
	return differences("$name$suffix", "$kind->{inputs}/expected/$name.out", $results);
}

my %accepted = read_accepted();
my @files = grep { !/leaf--/ } glob "$tree/sql/*.sql $tree/test/specs/*.spec";

for my $file (@files)
{
	my $test = basename($file);
	my %listed = map { $_ => 1 } @{ delete $accepted{$test} // [] };
	my @unlisted = grep { !delete $listed{$_} } run_test($file);

	ok(!@unlisted && !%listed, $test)
	  or diag(@unlisted, map { "listed, but not found:\n$_" } sort keys %listed);
}
is_deeply([ keys %accepted ], [], 'every accepted difference is of a test that ran');

done_testing();
