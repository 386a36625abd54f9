# check.pl
#
# Fails unless each entry in list.txt still fits the source and names a test
# that exists.  Unlike run.pl it builds nothing, so "make lint" can run it.

use strict;
use warnings FATAL => 'all';

use lib 'test/safeguards';

use Safeguards;

my (%seen, @problems);

for my $entry (safeguards())
{
	my $name = $entry->{name};
	my $count = occurrences($entry);

	push @problems, "$name: another entry has this name" if $seen{$name}++;
	push @problems, "$name: only a .c file can be edited" unless $entry->{file} =~ /\.c\z/;
	push @problems, "$name: the old text occurs $count times in $entry->{file}" if $count != 1;
	push @problems, "$name: there is no test $entry->{test}" unless -f $entry->{test};
}

print "test/safeguards/list.txt: $_\n" for @problems;
exit(@problems ? 1 : 0);
