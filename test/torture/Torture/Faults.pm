# Deals the faults, in an order that the seed decides.

package Torture::Faults;

use strict;
use warnings FATAL => 'all';

use List::Util qw(head shuffle sum0);
use Torture::Client;
use Torture::Faults::Crashes;
use Torture::Faults::Failovers;
use Torture::Faults::Holdups;
use Torture::Faults::LateEdit;
use Torture::Faults::Membership;
use Torture::Faults::Signals;
use Torture::Faults::Tools;
use Torture::Random;

my @FAMILIES = map { "Torture::Faults::$_" } qw(Crashes Failovers Holdups LateEdit Membership Signals Tools);

# A run opens with these, among a few of the others.
my @UPDATES = qw(update_allocator update_node update_unshared_database);
my $FAULTS_AMONG_UPDATES = 3;
my %NEEDS_UPDATE = (join_or_leave => 1);

# If any kinds are named, the deck has no others.
sub new
{
	my ($class, $cluster, $crowd, $seed, @only) = @_;
	my $self = bless { cluster => $cluster, crowd => $crowd, injected => {} }, $class;

	for my $family (map { $_->new($cluster, $crowd) } @FAMILIES)
	{
		my %weights = $family->weights;

		$self->{kinds}{$_} = { family => $family, weight => $weights{$_} } for keys %weights;
	}
	$self->_keep_only(@only) if @only;

	srand $seed;
	$self->{deck} = [ $self->_first_deck ];
	return $self;
}

sub _keep_only
{
	my ($self, @only) = @_;
	my $kinds = $self->{kinds};
	my @dealt = grep { $kinds->{$_}{weight} } sort keys %$kinds;
	my %is_kept = map { $_ => 1 } @only;

	for my $name (@only)
	{
		die "ONLY names $name, which is not one of: @dealt\n" unless grep { $_ eq $name } @dealt;
	}
	delete @$kinds{ grep { !$is_kept{$_} } @dealt };
	return;
}

sub _full_deck
{
	my ($self) = @_;
	return shuffle map { ($_) x $self->{kinds}{$_}{weight} } sort keys %{ $self->{kinds} };
}

# It has each kind once, so that a short run meets as many as it can.
sub _first_deck
{
	my ($self) = @_;
	my @kinds = shuffle grep { $self->{kinds}{$_}{weight} } sort keys %{ $self->{kinds} };
	my @early = head($FAULTS_AMONG_UPDATES, grep { !$NEEDS_UPDATE{$_} } @kinds);
	my %is_early = map { $_ => 1 } @early;

	return shuffle(@UPDATES, @early), grep { !$is_early{$_} } @kinds;
}

# Injects a few faults in a row, so that some strike during a recovery.
sub inject_round
{
	my ($self) = @_;

	for (0 .. rand 3)
	{
		@{ $self->{deck} } = $self->_full_deck unless @{ $self->{deck} };
		my $fault = shift @{ $self->{deck} };
		my $server = one_of($self->{cluster}->primary, $self->{cluster}->servers);
		my $peer = one_of($self->{cluster}->peers, (undef) x 8);

		$server = $peer if $peer && $self->{kinds}{$fault}{family}->suits_peers;

		$self->{injected}{$fault}++;
		printf "# fault %d at %.4f: %s (%s)\n", $self->count, Torture::Client::now(), $fault, $server->name;
		$self->{kinds}{$fault}{family}->$fault($server);
		$self->{crowd}->resume;
		pause_up_to(0.1);
	}
	return;
}

sub have_updated
{
	my ($self) = @_;
	return !grep { !$self->{injected}{$_} } @UPDATES;
}

# How often each fault has been injected.
sub injected
{
	my ($self) = @_;
	return $self->{injected};
}

sub count
{
	my ($self) = @_;
	return sum0 values %{ $self->{injected} };
}

1;
