# Faults after which a server starts again.

package Torture::Faults::Crashes;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Faults::Family';

use Torture::Faults::Family;
use Torture::Random;

sub suits_peers
{
	return 1;
}

sub weights
{
	return (
		kill_backend => 1,
		kill_worker => 2,
		kill_postmaster => 1,
		shut_down_immediately => 2,
		restart => 2,
		stop_allocator => 1);
}

sub _kill_one
{
	my ($self, $server, $condition) = @_;

	$self->expect_outage($server);
	$self->{cluster}->kill_child($server, one_of(find_processes($server, $condition)));
	return;
}

sub kill_backend { return shift->_kill_one(shift, $BACKENDS) }
sub kill_worker { return shift->_kill_one(shift, $WORKER) }

sub kill_postmaster { return shift->stop_and_start(shift, 'kill') }
sub shut_down_immediately { return shift->stop_and_start(shift, 'immediate') }
sub restart { return shift->stop_and_start(shift, 'fast') }

sub stop_allocator
{
	my ($self) = @_;
	my $primary = $self->{cluster}->primary;

	$self->stop($primary, one_of(qw(fast immediate)));
	pause_up_to(2.5);
	$primary->start;
	return;
}

1;
