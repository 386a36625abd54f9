# Loaded ahead of a TAP test, this ends it at its first failed assertion, and
# prints that or the error that it died of as "failure: ...".

package FirstFailure;

use strict;
use warnings FATAL => 'all';

use Test::More;
use Test2::API qw(test2_stack);

# PostgreSQL's test modules redirect the original to a log.
open my $report, '>&', \*STDOUT    ## no critic (RequireBriefOpen)
  or die "could not duplicate standard output: $!";
$report->autoflush;

sub report
{
	my ($text) = @_;

	print {$report} 'failure: ', $text =~ s/\s+/ /gr, "\n";
	return;
}

INIT
{
	$SIG{__DIE__} = sub { report("died: $_[0]") if defined $^S && !$^S }; ## no critic (RequireLocalizedPunctuationVars)
	test2_stack->top->listen(
		sub {
			my (undef, $event) = @_;

			return unless $event->causes_fail;
			report($event->summary);
			exit 1;
		});
}

1;
