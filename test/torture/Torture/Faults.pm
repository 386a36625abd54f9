# The faults, and the order in which a seed deals them.
#
# Each fault names the errors that it may cause, and leaves all servers running.

package Torture::Faults;

use strict;
use warnings FATAL => 'all';

use LeafTest;
use List::Util qw(shuffle sum0);
use Torture::Cluster;
use Torture::Random;

# How often each is in the deck, which is shuffled whenever it is used up.
my %WEIGHTS = (
	cancel_backends => 4,
	terminate_backends => 4,
	cancel_worker => 1,
	terminate_worker => 4,
	stall_replication => 1,
	step_clock => 4,
	set_clock_far_back => 1,
	kill_backend => 1,
	kill_worker => 2,
	kill_postmaster => 1,
	shut_down_immediately => 2,
	restart => 1,
	exhaust_worker_slots => 1,
	stop_allocator => 1,
	freeze_allocator => 1,
	interrupt_standby_wait => 1,
	crash_during_standby_wait => 1,
	fail_over => 1,
	fail_over_during_standby_wait => 1);

# Clocks stay this close, which with the horizon's lead is within the default of
# leaf.max_clock_rollback.
my $CLOCK_SPREAD_SECONDS = 4;

# Conditions on pg_stat_activity.  Backends include those that serve nodes.
my $BACKENDS = "backend_type = 'client backend' AND application_name <> '$ENV{PGAPPNAME}'";
my $WORKER = "backend_type = 'leaf worker'";
my $AWAITING_STANDBY = "wait_event = 'SyncRep'";

my @CANCELED = qw(57014);
my @DISCONNECTED = qw(08006 57P01);

sub new
{
	my ($class, $cluster, $crowd, $seed) = @_;

	srand $seed;
	return bless { cluster => $cluster, crowd => $crowd, deck => [], injected => {} }, $class;
}

# Injects a few faults in a row, so that some strike during a recovery.
sub inject_round
{
	my ($self) = @_;

	for (0 .. rand 3)
	{
		@{ $self->{deck} } = shuffle map { ($_) x $WEIGHTS{$_} } sort keys %WEIGHTS
		  unless @{ $self->{deck} };
		my $fault = shift @{ $self->{deck} };
		my $server = one_of($self->{cluster}->primary, $self->{cluster}->servers);

		$self->{injected}{$fault}++;
		printf "# fault %d at %.4f: %s (%s)\n", $self->count, Torture::Client::now(), $fault, $server->name;
		$self->$fault($server);
		$self->{crowd}->resume;
		pause_up_to(0.1);
	}
	return;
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

# Waits until the server has processes that meet the condition, and returns them.
sub _find
{
	my ($server, $condition) = @_;
	my $session = $server->session;

	return split /\n/,
	  wait_until($server->name . " has a process with $condition",
		sub { $session->sql("SELECT pid FROM pg_stat_activity WHERE $condition") });
}

# Any server's clients may time out, as they depend on the primary.
sub _expect_delays
{
	my ($self) = @_;

	$self->{crowd}->expect($_, '53000') for $self->{cluster}->servers;
	return;
}

sub _expect_outage
{
	my ($self, $server) = @_;

	$self->{crowd}->expect($server, @DISCONNECTED);
	$self->_expect_delays;
	return;
}

# These are the signals of pg_cancel_backend() and pg_terminate_backend().
sub _interrupt
{
	my ($self, $server, $signal, $condition) = @_;

	$self->{crowd}->expect($server, $signal eq 'INT' ? @CANCELED : @DISCONNECTED) if $condition ne $WORKER;
	kill $signal, _find($server, $condition);
	return;
}

sub cancel_backends { return shift->_interrupt(shift, INT => $BACKENDS) }
sub terminate_backends { return shift->_interrupt(shift, TERM => $BACKENDS) }
sub cancel_worker { return shift->_interrupt(shift, INT => $WORKER) }
sub terminate_worker { return shift->_interrupt(shift, TERM => $WORKER) }

# While the worker waits for the standby, editors line up for the row.  They get
# it at the commit, and race the worker as it publishes what it has reserved.
sub stall_replication
{
	my ($self) = @_;
	my $primary = $self->{cluster}->primary;
	my ($sender) = _find($primary, "backend_type = 'walsender'");

	$self->_expect_delays;
	$self->{crowd}->focus('growing', $primary->name, 'editor');
	for (1 .. 15)
	{
		kill STOP => $sender;
		pause_up_to(0.15);
		kill CONT => $sender;
		pause_up_to(0.1);
	}
	return;
}

sub step_clock
{
	my ($self, $server) = @_;

	$server->set_clock(-rand $CLOCK_SPREAD_SECONDS);
	return;
}

sub set_clock_far_back
{
	my ($self, $server) = @_;

	$self->{crowd}->expect($server, '58000');
	$self->_expect_delays;
	$server->set_clock(-60);
	pause_up_to(0.5);
	$self->step_clock($server);
	return;
}

sub _kill_one
{
	my ($self, $server, $condition) = @_;

	$self->_expect_outage($server);
	$self->{cluster}->kill_child($server, one_of(_find($server, $condition)));
	return;
}

sub kill_backend { return shift->_kill_one(shift, $BACKENDS) }
sub kill_worker { return shift->_kill_one(shift, $WORKER) }

# $how is a mode of pg_ctl stop, or "kill".
sub _stop
{
	my ($self, $server, $how) = @_;

	$self->_expect_outage($server);
	if ($how eq 'kill') { $self->{cluster}->kill_postmaster($server) }
	else { $server->stop($how) }
	return;
}

# The server comes back with its clock set back, so that only the horizon keeps
# it from using the same milliseconds again.
sub _stop_and_start
{
	my ($self, $server, $how) = @_;

	$self->{crowd}->focus('default', $server->name) if chance(0.5);
	pause_up_to(0.2);
	$server->set_clock(0);
	pause_up_to(0.2);
	$self->_stop($server, $how);
	$self->step_clock($server);
	$server->start;
	return;
}

sub kill_postmaster { return shift->_stop_and_start(shift, 'kill') }
sub shut_down_immediately { return shift->_stop_and_start(shift, 'immediate') }
sub restart { return shift->_stop_and_start(shift, 'fast') }

# While clients pause, the resident worker is ended and a parallel query takes all slots.
sub exhaust_worker_slots
{
	my ($self, $server) = @_;
	my $hog = $server->session(options => '-c parallel_setup_cost=0 -c parallel_tuple_cost=0');
	my $observer = $server->session;
	my $count = sub { $observer->sql("SELECT count(*) FROM pg_stat_activity WHERE backend_type = '$_[0]'") };
	my $release = sub { kill INT => $hog->pid; $hog->result };

	$self->_expect_delays;
	$self->{crowd}->pause;
	wait_until(
		'parallel workers have all slots',
		sub {
			return 0 if $observer->sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE $WORKER");
			$hog->submit('SELECT count(*) FROM ballast WHERE pg_sleep(60) IS NULL');
			$hog->wait_until_blocked('PgSleep');
			return 1 if $count->('parallel worker') == $Torture::Cluster::WORKER_SLOTS;
			$release->();
			return 0;
		});
	$self->{crowd}->resume;
	pause_up_to(1);
	$release->();
	return;
}

sub stop_allocator
{
	my ($self) = @_;
	my $primary = $self->{cluster}->primary;

	$self->_stop($primary, one_of(qw(fast immediate)));
	pause_up_to(2.5);
	$primary->start;
	return;
}

# At times for longer than a lease, and than a node waits for an answer.
sub freeze_allocator
{
	my ($self) = @_;
	my @processes = $self->{cluster}->hold_postmaster($self->{cluster}->primary);

	$self->_expect_delays;
	kill STOP => @processes;
	pause_up_to(3);
	kill CONT => reverse @processes;
	return;
}

# Stops the standby, and cuts short the waits of commits that it will never see.
# Given a tag, the primary's clients draw nothing else.
sub _strand_commits
{
	my ($self, $tag) = @_;
	my ($primary, $standby) = $self->{cluster}->servers;

	if ($tag)
	{
		$self->{crowd}->focus($tag, $primary->name);
		pause_up_to(0.5);
	}
	$self->_stop($standby, 'immediate');
	for my $signal (shuffle qw(INT TERM))
	{
		$self->_interrupt($primary, $signal, $AWAITING_STANDBY);
		pause_up_to(0.2);
	}
	return;
}

sub interrupt_standby_wait
{
	my ($self) = @_;

	$self->_strand_commits;
	$self->{cluster}->standby->start;
	return;
}

sub crash_during_standby_wait
{
	my ($self) = @_;

	$self->_strand_commits;
	$self->shut_down_immediately($self->{cluster}->primary);
	$self->{cluster}->standby->start;
	return;
}

sub fail_over
{
	my ($self) = @_;

	$self->_stop($self->{cluster}->primary, one_of(qw(kill immediate)));
	$self->{cluster}->fail_over(drop_allocator => chance(0.5));
	return;
}

sub fail_over_during_standby_wait
{
	my ($self) = @_;

	$self->_strand_commits(one_of(qw(small growing)));
	$self->_stop($self->{cluster}->primary, 'immediate');
	$self->{cluster}->standby->start;
	$self->{cluster}->fail_over(drop_allocator => chance(0.5));
	return;
}

1;
