
=pod

=head1 NAME

Patroni::Ledger - clients that never stop drawing, and all that they received

=head1 DESCRIPTION

A I<site> is a server or a proxy that clients connect to.  A I<generator> is
C<segment>, C<snowflake> or C<sequence>.  IDs are compared across all sites.

=head1 METHODS

=over

=cut

package Patroni::Ledger;

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet qw($ORDER $SNOWFLAKE);
use Patroni::Daemon;
use PostgreSQL::Test::Utils;
use Time::HiRes qw(sleep);

my %EXPRESSIONS = (segment => $ORDER, snowflake => $SNOWFLAKE, sequence => "nextval('plain')");

=item Patroni::Ledger->new

=item $ledger->start_clients($site, $conninfo, @generators)

=cut

sub new
{
	my ($class) = @_;
	return bless { sites => {}, totals => {} }, $class;
}

sub start_clients
{
	my ($self, $site, $conninfo, @generators) = @_;

	append_to_file(log_path("clients_$site"), '');
	start_daemon("clients_$site", '/usr/bin/python3', 'test/patroni/client.py',
		$conninfo, map { "$_=$EXPRESSIONS{$_}" } @generators);
	$self->{sites}{$site} = { offset => 0, commits => { map { $_ => 0 } @generators } };
	return;
}

sub _enter
{
	my ($self, $site, $event, $generator, @values) = @_;
	my $seen = $self->{seen}{$event}{$generator} //= {};

	$self->{totals}{$event}{$generator} += @values;
	$self->{totals}{"$event twice"}{$generator} += grep { $seen->{$_}++ } @values;
	$site->{latest}{$generator} = $values[-1] if $event eq 'received';
	$site->{commits}{$generator}++ if $event eq 'committed';
	return;
}

sub _catch_up
{
	my ($self) = @_;

	while (my ($name, $site) = each %{ $self->{sites} })
	{
		my $lines = slurp_file(log_path("clients_$name"), $site->{offset}) =~ s/[^\n]*\z//r;

		$site->{offset} += length $lines;
		$self->_enter($site, split / /) for split /\n/, $lines;
	}
	return;
}

=item $ledger->latest($site, $generator)

The ID that was last received there.

=cut

sub latest
{
	my ($self, $site, $generator) = @_;

	$self->_catch_up;
	return $self->{sites}{$site}{latest}{$generator};
}

=item $ledger->wait_for_commits($count)

Waits until each generator of each site has had this many more commits.

=cut

sub wait_for_commits
{
	my ($self, $count) = @_;
	my @counters = map { $_->{commits} } values %{ $self->{sites} };

	$self->_catch_up;
	@$_{ keys %$_ } = (0) x keys %$_ for @counters;
	wait_until(
		'all clients commit',
		sub {
			sleep 0.1;
			$self->_catch_up;
			!grep { $_ < $count } map { values %$_ } @counters;
		});
	return;
}

=item $ledger->take_totals

Counts of IDs since the last call, by event and generator.  The events are
C<received>, C<committed>, C<received twice> and C<committed twice>.

=cut

sub take_totals
{
	my ($self) = @_;

	$self->_catch_up;
	return delete $self->{totals};
}

=item $ledger->sqlstates

Those of all errors that clients have had.

=cut

sub sqlstates
{
	my ($self) = @_;

	$self->_catch_up;
	return map { keys %$_ } values %{ $self->{seen}{failed} };
}

=back

=cut

1;
