# Faults that leave the servers running: signals, and steps of the clock.

package Torture::Faults::Signals;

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
		cancel_backends => 4,
		terminate_backends => 4,
		cancel_worker => 1,
		terminate_worker => 6,
		step_clock => 4,
		set_clock_far_back => 1);
}

sub cancel_backends { return shift->interrupt(shift, INT => $BACKENDS) }
sub terminate_backends { return shift->interrupt(shift, TERM => $BACKENDS) }
sub cancel_worker { return shift->interrupt(shift, INT => $WORKER) }
sub terminate_worker { return shift->interrupt(shift, TERM => $WORKER) }

sub set_clock_far_back
{
	my ($self, $server) = @_;

	$self->{crowd}->expect($server, '58000');
	$self->expect_delays;
	$server->set_clock(-60);
	pause_up_to(0.5);
	$self->step_clock($server);
	return;
}

1;
