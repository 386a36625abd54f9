# A client that draws scoped IDs from one server.  The scopes move on with the
# clock, so all servers keep meeting at new ones.

package Torture::Client::Scoper;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Client::Drawer';

use Torture::Random;

sub turn
{
	my ($self, $generator) = @_;
	my $rolls_back = chance(0.3);

	return $self->SUPER::turn($generator) if $generator;

	# Old scopes may have gone idle, or have lost their buffers to a fault.
	my $scope = int(Torture::Client::now() * 2) - size_up_to(30);

	$self->sql('BEGIN') if $rolls_back;
	my ($runs, %draw) = $self->observe_batch("leaf_next_scoped_id('scoped', $scope)", 100);
	$self->record(draw => (%draw, kind => 'scoped', space => "scoped:$scope", runs => $runs));
	$self->sql('ROLLBACK') if $rolls_back;

	pause_up_to(0.02);
	return 'scopes on ' . $self->{server}->name;
}

1;
