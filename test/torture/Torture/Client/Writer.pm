# A client that only inserts into its "table", and takes the keys that it gets.

package Torture::Client::Writer;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Client';

use Torture::Random;

sub turn
{
	my ($self) = @_;

	$self->insert_rows($self->{table});
	pause_up_to(0.04);
	return "$self->{table} on " . $self->{server}->name;
}

1;
