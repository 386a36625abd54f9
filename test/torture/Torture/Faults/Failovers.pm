# Faults that take the standby away, or promote it.

package Torture::Faults::Failovers;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Faults::Family';

use List::Util qw(shuffle);
use Torture::Faults::Family;
use Torture::Random;
use Torture::Schema;

sub weights
{
	return (
		interrupt_standby_wait => 1,
		crash_during_standby_wait => 1,
		fail_over => 1,
		fail_over_during_standby_wait => 1,
		fail_over_asynchronously => 1,
		fail_over_with_default_skip => 1);
}

# Stops the standby, and cuts short the waits of commits that it will never see.
# Given a tag, the primary's clients draw nothing else.
sub _strand_commits
{
	my ($self, $tag) = @_;
	my ($primary, $standby) = $self->{cluster}->servers;

	if ($tag)
	{
		$self->{crowd}->focus($tag, $primary->name, 'alone');
		pause_up_to(0.5);
	}
	$self->stop($standby, 'immediate');
	for my $signal (shuffle qw(INT TERM))
	{
		$self->interrupt($primary, $signal, $AWAITING_STANDBY);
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
	$self->stop_and_start($self->{cluster}->primary, 'immediate');
	$self->{cluster}->standby->start;
	return;
}

sub fail_over
{
	my ($self) = @_;

	$self->stop($self->{cluster}->primary, one_of(qw(kill immediate fast)));
	$self->{cluster}->fail_over(drop_allocator => chance(0.5));
	return;
}

sub fail_over_during_standby_wait
{
	my ($self) = @_;

	$self->_strand_commits(one_of(qw(small growing)));
	$self->stop($self->{cluster}->primary, 'immediate');
	$self->{cluster}->standby->start;
	$self->{cluster}->fail_over(drop_allocator => chance(0.5));
	return;
}

# The history that is lost holds only segments of a tag that existed before: the
# skip promises nothing for blocks, edits, new tags, leases or gapless numbers.
sub fail_over_asynchronously
{
	my ($self) = @_;
	my ($primary, $standby, $node) = $self->{cluster}->servers;
	my $tag = one_of(qw(small growing cached));
	my $max_id = "(SELECT max_id FROM leaf_alloc WHERE biz_tag = '$tag')";

	$self->{crowd}->focus($tag, $primary->name, $node->name, 'alone');
	$self->{crowd}->await_obedience;
	$self->{cluster}->await_standby;
	$self->stop($standby, 'immediate');

	my $replicated = $primary->sql("SELECT $max_id");
	$primary->append_conf('postgresql.conf', "synchronous_standby_names = ''");
	$primary->reload;
	$primary->wait_for("SELECT $max_id >= $replicated + 3 * max_step FROM leaf_alloc WHERE biz_tag = '$tag'");
	pause_up_to(0.2);

	$self->stop($primary, one_of(qw(kill immediate)));
	$self->{cluster}->prepare_to_skip;
	$standby->start;
	$self->{cluster}->fail_over(drop_allocator => chance(0.5));
	return;
}

# The same with no setting of leaf's, and so with a history short enough for that.
sub fail_over_with_default_skip
{
	my ($self) = @_;
	my $cluster = $self->{cluster};
	my $draw = sub {
		for my $visitor (map { $self->{crowd}->visitor($cluster->primary, $_) } @Torture::Schema::DATABASES)
		{
			$visitor->draw_segment_ids('small') for 1, 2;
		}
	};

	$self->{crowd}->pause;
	$self->{crowd}->await_obedience;
	$cluster->settle;
	$cluster->await_standby;
	$self->stop($cluster->standby, 'immediate');

	$cluster->primary->append_conf('postgresql.conf', "synchronous_standby_names = ''");
	$cluster->primary->reload;
	$draw->();

	$self->stop($cluster->primary, one_of(qw(kill immediate)));
	$cluster->prepare_default_skip;
	$cluster->standby->start;
	$cluster->fail_over(drop_allocator => chance(0.5));
	$draw->();
	$cluster->end_default_skip;
	return;
}

1;
