# A client that follows the primary and writes invoices with gapless numbers, in
# savepoints and prepared transactions too.
#
# It reports the numbers whose commit it has been promised.  Were a fault to lose
# such a commit, they would come again, and the checker would find them twice.
# gaps() judges what is stored at the end.

package Torture::Client::Bookkeeper;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Client::Editor';

use Torture::Random;

# Returns the numbers that no rollback to a savepoint has returned.
sub _write_invoices
{
	my ($self, $tenant, $depth) = @_;
	my @numbers;

	for (0 .. rand 3)
	{
		if ($depth < 2 && chance(0.4))
		{
			$self->sql('SAVEPOINT s');
			my @inner = $self->_write_invoices($tenant, $depth + 1);

			if (chance(0.5)) { $self->sql('ROLLBACK TO s') }
			else { push @numbers, @inner }
			$self->sql('RELEASE s');
		}
		else
		{
			push @numbers, split /\n/,
			  $self->sql("INSERT INTO invoices SELECT $tenant FROM generate_series(1, ${\ size_up_to(50)}) RETURNING number");
		}
	}
	return @numbers;
}

# A wait for the standby that is cancelled ends in a warning, and in no promise.
sub _commit
{
	my ($self) = @_;
	my $result = $self->{session}->attempt('COMMIT');

	die $result if $result->{sqlstate};
	return $result->{err} eq '';
}

sub _keep_books
{
	my ($self) = @_;
	my $started = Torture::Client::now();
	my $tenant = int($started / 5) - one_of(0, 1);
	my $ending = one_of('COMMIT', 'COMMIT', 'ROLLBACK', "PREPARE TRANSACTION '$self->{name}'");

	$self->_finish_prepared;
	$self->sql('BEGIN');
	my @numbers = $self->_write_invoices($tenant, 0);

	if ($ending ne 'COMMIT') { $self->sql($ending) }
	elsif ($self->_commit && @numbers)
	{
		$self->record(
			draw => (
				kind => 'gapless',
				space => "invoices of $tenant",
				scope => 'primary',
				runs => Torture::Checker::to_runs(join ',', @numbers),
				started => $started,
				ended => Torture::Client::now()));
	}
	$self->_finish_prepared;
	return;
}

sub turn
{
	my ($self) = @_;

	$self->_keep_books if $self->is_updated;
	pause_up_to(0.05);
	return 'invoices';
}

# Returns a message for each counter whose stored numbers are not exactly 1 to n.
sub gaps
{
	my ($primary) = @_;

	return split /\n/, $primary->sql(<<~'SQL');
		SELECT format('tenant %s has %s invoices, with %s numbers from %s to %s, and its counter is at %s',
		              scope, invoices, numbers, lowest, highest, last_number)
		FROM (SELECT tenant::text, count(*), count(DISTINCT number), min(number), max(number)
		      FROM invoices GROUP BY 1) stored (scope, invoices, numbers, lowest, highest)
		FULL JOIN leaf_counter USING (scope)
		WHERE (invoices, numbers, lowest, highest) IS DISTINCT FROM (last_number, last_number, 1, last_number)
		SQL
}

1;
