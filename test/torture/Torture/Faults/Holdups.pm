# Faults that hold a worker up.

package Torture::Faults::Holdups;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Faults::Family';

use LeafTest;
use Torture::Cluster;
use Torture::Faults::Family;
use Torture::Random;

sub weights
{
	return (
		stall_replication => 1,
		exhaust_worker_slots => 1,
		freeze_allocator => 1);
}

# While the worker waits for the standby, editors line up for the row, and get it
# at the commit.
sub stall_replication
{
	my ($self) = @_;
	my $primary = $self->{cluster}->primary;
	my ($sender) = find_processes($primary, "backend_type = 'walsender'");

	$self->expect_delays;
	$self->{crowd}->focus('growing', $primary->name, 'editor');
	for (1 .. 8)
	{
		kill STOP => $sender;
		pause_up_to(0.15);
		kill CONT => $sender;
		pause_up_to(0.1);
	}
	return;
}

# While clients pause, the resident workers are ended and a parallel query takes all slots.
sub exhaust_worker_slots
{
	my ($self, $server) = @_;
	my $hog = $server->session(options => '-c parallel_setup_cost=0 -c parallel_tuple_cost=0');
	my $observer = $server->session;
	my $count = sub { $observer->sql("SELECT count(*) FROM pg_stat_activity WHERE backend_type = '$_[0]'") };
	my $release = sub { kill INT => $hog->pid; $hog->result };

	$self->expect_delays;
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

# At times for longer than a lease, and than a node waits for an answer.
sub freeze_allocator
{
	my ($self) = @_;
	my @processes = $self->{cluster}->hold_postmaster($self->{cluster}->primary);

	$self->expect_delays;
	kill STOP => @processes;
	pause_up_to(3);
	kill CONT => reverse @processes;
	return;
}

1;
