# The database "guest" joins the allocator and leaves it, while its clients insert.

package Torture::Faults::Membership;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Faults::Family';

use LeafTest;
use Torture::Random;

sub weights
{
	return (join_or_leave => 3);
}

# Only a join that is cut short may cause an error.
sub _join
{
	my ($self, $guest, $timeout) = @_;
	my $join = "SELECT leaf_join('" . $self->{cluster}->allocator_address . "')";
	my $result = $guest->attempt("SET statement_timeout = $timeout; $join");

	$guest->attempt('RESET statement_timeout');
	return unless $result->{sqlstate};
	die $result unless $result->{sqlstate} =~ /^(57014|53000)/;

	$self->{crowd}->expect($self->{cluster}->node, '55000');
	wait_until('the join is finished', sub { !$guest->attempt($join)->{sqlstate} });
	return;
}

# A database that has left repeats the allocator's later IDs.  So the allocator
# draws only while the guest is its node, and the guest gets above that.
sub join_or_leave
{
	my ($self) = @_;
	my ($primary, undef, $node) = $self->{cluster}->servers;
	my $guest = $node->session(db => 'guest');
	my $is_node = $guest->sql("LOAD 'leaf'; SHOW leaf.allocator") ne '';
	my $timeout = one_of(0, 0, size_up_to(100));

	$self->expect_delays;
	$self->_join($guest, $timeout) unless $is_node;
	$self->{crowd}->visitor($primary)->draw_one('guests');
	$guest->sql("SELECT leaf_reserve('guests', 1); SELECT leaf_leave()") if $is_node;
	return;
}

1;
