# What the families of faults have in common.
#
# A subclass has a method for each fault, which is given a random server, and
# weights(), which says how often each is in the deck.  A fault names the errors
# that it may cause, and leaves all servers running.  It makes no random choice
# in a loop that timing can lengthen.

package Torture::Faults::Family;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use LeafTest;
use Torture::Random;

our @EXPORT = qw($BACKENDS $WORKER $AWAITING_STANDBY find_processes);

# Conditions on pg_stat_activity.  Backends include those that serve nodes.
our $BACKENDS = "backend_type = 'client backend' AND application_name <> '$ENV{PGAPPNAME}'";
our $WORKER = "backend_type = 'leaf worker'";
our $AWAITING_STANDBY = "wait_event = 'SyncRep'";

# Clocks stay this close, which with the horizon's lead is within the default of
# leaf.max_clock_rollback.
my $CLOCK_SPREAD_SECONDS = 4;

my @CANCELED = qw(57014);
my @DISCONNECTED = qw(08006 57P01);

sub new
{
	my ($class, $cluster, $crowd) = @_;
	return bless { cluster => $cluster, crowd => $crowd }, $class;
}

# May the random server be one of the two peers?
sub suits_peers
{
	return 0;
}

# Waits until the server has processes that meet the condition, and returns them.
sub find_processes
{
	my ($server, $condition) = @_;
	my $session = $server->session;

	return split /\n/,
	  wait_until($server->name . " has a process with $condition",
		sub { $session->sql("SELECT pid FROM pg_stat_activity WHERE $condition") });
}

# Any server's clients may time out, as they depend on the primary.
sub expect_delays
{
	my ($self) = @_;

	$self->{crowd}->expect($_, '53000') for $self->{cluster}->servers, $self->{cluster}->peers;
	return;
}

sub expect_outage
{
	my ($self, $server) = @_;

	$self->{crowd}->expect($server, @DISCONNECTED);
	$self->expect_delays;
	return;
}

# These are the signals of pg_cancel_backend() and pg_terminate_backend().
sub interrupt
{
	my ($self, $server, $signal, $condition) = @_;

	$self->{crowd}->expect($server, $signal eq 'INT' ? @CANCELED : @DISCONNECTED) if $condition ne $WORKER;
	kill $signal, find_processes($server, $condition);
	return;
}

sub step_clock
{
	my ($self, $server) = @_;

	$server->set_clock(-rand $CLOCK_SPREAD_SECONDS);
	return;
}

# $how is a mode of pg_ctl stop, or "kill".
sub stop
{
	my ($self, $server, $how) = @_;

	$self->expect_outage($server);
	if ($how eq 'kill') { $self->{cluster}->kill_postmaster($server) }
	else { $server->stop($how) }
	return;
}

# The server comes back with its clock set back, so that only the horizon keeps
# it from using the same ticks again.
sub stop_and_start
{
	my ($self, $server, $how) = @_;
	my $layout = one_of(qw(default coarse));

	$self->{crowd}->focus($layout, $server->name) if chance(0.5);
	pause_up_to(0.2);
	$server->set_clock(0);
	pause_up_to(0.2);
	$self->stop($server, $how);
	$self->step_clock($server);
	$server->start;
	return;
}

1;
