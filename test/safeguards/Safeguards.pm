# Reads list.txt, whose header describes the format.

package Safeguards;

use strict;
use warnings FATAL => 'all';

use Carp;
use Exporter 'import';

our @EXPORT = qw(safeguards read_file occurrences);

sub read_file
{
	my ($path) = @_;

	open my $file, '<:raw', $path or croak "could not read $path: $!";
	my $text = do { local $/ = undef; <$file> };
	close $file;
	return $text;
}

sub parse_entry
{
	my ($text) = @_;
	my @fields = $text =~ m{
		\A ([\w-]+): \s (.+) \n
		\t in \s+ (\S+) \n
		\t old \s+ (.+) \n
		\t new \s+ (.+) \n
		\t fails \s+ (\S+) \n? \z
	}x or croak "malformed entry in the list of safeguards:\n$text";
	my %entry;

	@entry{qw(name what file old new test)} = @fields;
	s/\\n/\n/g, s/\\t/\t/g for @entry{qw(old new)};
	return \%entry;
}

# The entries, as hashes of name, what, file, old, new and test
sub safeguards
{
	my $list = read_file('test/safeguards/list.txt') =~ s/^#.*\n//gmr;

	return map { parse_entry($_) } grep { /\S/ } split /\n{2,}/, $list =~ s/\A\n+//r;
}

# How often an entry's old text occurs in its file
sub occurrences
{
	my ($entry) = @_;

	return 0 unless -f $entry->{file};
	return scalar(() = read_file($entry->{file}) =~ /\Q$entry->{old}\E/g);
}

1;
