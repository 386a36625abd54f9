# run.pl [NAME...]
#
# Takes each safeguard in list.txt out of leaf, one at a time, and expects its
# test to fail.  It runs in the sandbox, so the tree that it edits is a copy.
# Last, those tests must pass with nothing taken out, or they prove nothing.
#
# TESTS names test files to try in place of the entry's own.

use strict;
use warnings FATAL => 'all';

use lib 'test/safeguards';

use File::Copy qw(copy);
use File::Path qw(make_path remove_tree);
use List::Util qw(uniq);
use Safeguards;

my $sandbox = $ENV{LEAF_SANDBOX} or die "run this with make test-safeguards\n";
my ($installed) = split /\n/, qx(find $sandbox/new/install -name leaf.so);
my $logs = $ENV{TESTDIR};
my $ROW = "%-24s %-7s %4s  %-36s %s\n";

STDOUT->autoflush;

sub write_file
{
	my ($path, $text) = @_;

	open my $file, '>:raw', $path or die "could not write $path: $!\n";
	print {$file} $text;
	close $file or die "could not write $path: $!\n";
	return;
}

# An edit may leave a variable unused, so warnings are no errors here.
sub make
{
	my ($log, $arguments) = @_;

	delete local @ENV{qw(MAKEFLAGS MAKELEVEL MFLAGS)};
	return system("make -s with_llvm=no PG_CFLAGS=-Wno-error $arguments >$log 2>&1") == 0;
}

sub install
{
	unlink $installed;
	copy('leaf.so', $installed) or die "could not install leaf.so: $!\n";
	return;
}

# Installs a library without this safeguard; false if it does not compile.
# Putting the object back, after its source, spares compiling that again.
sub install_without
{
	my ($entry) = @_;
	my @files = ($entry->{file}, $entry->{file} =~ s/\.c\z/.o/r);
	my %original = map { $_ => read_file($_) } @files;

	write_file($entry->{file},
		$original{ $entry->{file} } =~ s/\Q$entry->{old}\E/$entry->{new}/r);
	unlink $files[1];
	my $built = make("$logs/$entry->{name}.make", 'leaf.so');
	write_file($_, $original{$_}) for @files;

	install() if $built;
	return $built;
}

# Returns the test's first failure, or nothing if it passes.
sub run_test
{
	my ($test, $label) = @_;
	local $ENV{TESTDIR} = "$logs/$label";
	local $ENV{PG_TEST_PORT_DIR} = "$logs/portlock";
	my $command =
	  $test =~ /\.pl\z/
	  ? "perl -Itest/safeguards -MFirstFailure $test"
	  : "test/scripts/run-test $test";

	remove_tree($ENV{TESTDIR});
	make_path($ENV{TESTDIR});
	my $output = qx($command 2>&1);
	my $status = $?;

	remove_tree(glob "$ENV{TESTDIR}/{,*/,*/*/}t_*_data");
	return $1 if $output =~ /^(?:failure: |not ok \d* ?-? ?)(.*)/m;
	return $status ? "exit status $status" : ();
}

# Returns the verdict, the test and the reason.
sub judge
{
	my ($entry) = @_;
	my @tests = $ENV{TESTS} ? glob $ENV{TESTS} : $entry->{test};
	my $count = occurrences($entry);

	return ('BROKEN', '', "the old text occurs $count times") if $count != 1;
	return ('BROKEN', $_, 'no such test') for grep { !-f } @tests;
	return ('BROKEN', '', 'the edit does not compile') unless install_without($entry);

	for my $test (@tests)
	{
		my ($failure) = run_test($test, $entry->{name});

		next unless defined $failure;

		# A busy machine can cause a timeout as well.
		return ($failure =~ /^died: timed out/ ? 'UNSURE' : 'caught', $test, $failure);
	}
	return ('MISSED', $tests[-1], "it passes without: $entry->{what}");
}

sub chosen_entries
{
	my @entries = safeguards();
	my %named = map { $_->{name} => $_ } @entries;

	return @entries unless @ARGV;
	return map { $named{$_} // die "no safeguard is named $_\n" } @ARGV;
}

my @entries = chosen_entries();
my (@catchers, @unsound);

# The copy's files all have new times, in no useful order.
make("$logs/touch.make", '--touch leaf.so') or die "make failed\n";
my $intact = read_file($installed);

printf $ROW, qw(safeguard verdict secs test), 'first failure';
for my $entry (@entries)
{
	my $began = time;
	my ($verdict, $test, $reason) = judge($entry);

	printf $ROW, $entry->{name}, $verdict, time - $began, $test, substr($reason, 0, 120);
	push @catchers, $test if $verdict eq 'caught';
}
printf "%d of %d caught in %d s\n", scalar @catchers, scalar @entries, time - $^T;

write_file('leaf.so', $intact);
install();
for my $test (uniq @catchers)
{
	my ($failure) = run_test($test, 'intact-' . $test =~ s{.*/}{}r) or next;

	print "$test fails with nothing taken out: $failure\n";
	push @unsound, $test;
}
printf "their tests pass with nothing taken out; %d s in all\n", time - $^T unless @unsound;

exit(@catchers == @entries && !@unsound ? 0 : 1);
