# A client that follows the primary and writes invoices with gapless numbers, in
# savepoints and prepared transactions too.  It also upserts them, and imports some
# with their numbers.
#
# It reports the numbers whose commit it has been promised.  Were a fault to lose
# such a commit, they would come again, and the checker would find them twice.
# gaps() judges what is stored at the end.

package Torture::Client::Bookkeeper;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Client::Editor';

use Torture::Random;

my %KINDS = (_insert => 'gapless', _upsert => 'upserted gapless', _import => 'imported gapless');

# Each of these three returns the new numbers.
sub _insert
{
	my ($self, $tenant) = @_;

	return split /\n/,
	  $self->sql("INSERT INTO invoices SELECT $tenant FROM generate_series(1, ${\ size_up_to(50)}) RETURNING number");
}

# Some of the references are taken.
sub _upsert
{
	my ($self, $tenant) = @_;
	my ($first, $count) = (size_up_to(1000), size_up_to(20));
	my $action = one_of('NOTHING', 'UPDATE SET amended = true');

	return split /\n/, $self->sql(<<~"SQL");
		WITH written AS (
		    INSERT INTO invoices SELECT $tenant, $first + 3 * generate_series(1, $count)
		    ON CONFLICT (tenant, reference) DO $action RETURNING number, amended)
		SELECT number FROM written WHERE amended IS NULL
		SQL
}

# Drawing a number first keeps the other bookkeeper out.
sub _import
{
	my ($self, $tenant) = @_;
	my @drawn = $self->_insert($tenant);

	return @drawn, split /\n/, $self->sql(<<~"SQL");
		INSERT INTO invoices (tenant, number, imported)
		SELECT $tenant, $drawn[-1] + generate_series(1, ${\ size_up_to(20)}), true RETURNING number
		SQL
}

# Returns the numbers that no rollback to a savepoint has returned.
sub _write_invoices
{
	my ($self, $tenant, $way, $depth) = @_;
	my @numbers;

	for (0 .. rand 3)
	{
		if ($depth < 2 && chance(0.4))
		{
			$self->sql('SAVEPOINT s');
			my @inner = $self->_write_invoices($tenant, $way, $depth + 1);

			if (chance(0.5)) { $self->sql('ROLLBACK TO s') }
			else { push @numbers, @inner }
			$self->sql('RELEASE s');
		}
		else { push @numbers, $self->$way($tenant) }
	}
	return @numbers;
}

sub _keep_books
{
	my ($self) = @_;
	my $started = Torture::Client::now();
	my $tenant = int($started / 5) - one_of(0, 1);
	my $ending = one_of('COMMIT', 'COMMIT', 'ROLLBACK', "PREPARE TRANSACTION '$self->{name}'");
	my $way = one_of($self->is_updated ? sort keys %KINDS : '_insert');

	$self->_finish_prepared;
	$self->sql('BEGIN');
	my @numbers = $self->_write_invoices($tenant, $way, 0);

	if ($ending ne 'COMMIT') { $self->sql($ending) }
	elsif ($self->commit && @numbers)
	{
		$self->record(
			draw => (
				kind => $KINDS{$way},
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

	$self->_keep_books;
	pause_up_to(0.05);
	return 'invoices';
}

# Returns a message for each counter whose stored numbers are not exactly 1 to n,
# or that is not at the last one that was drawn.
sub gaps
{
	my ($primary) = @_;

	return split /\n/, $primary->sql(<<~'SQL');
		SELECT format('tenant %s has %s invoices, with %s numbers from %s to %s, and its counter is at %s',
		              scope, invoices, numbers, lowest, highest, last_number)
		FROM (SELECT tenant::text, count(*), count(DISTINCT number), min(number), max(number),
		             max(number) FILTER (WHERE imported IS NULL)
		      FROM invoices GROUP BY 1) stored (scope, invoices, numbers, lowest, highest, drawn)
		FULL JOIN leaf_counter USING (scope)
		WHERE (invoices, numbers, lowest, drawn) IS DISTINCT FROM (highest, highest, 1, last_number)
		SQL
}

1;
