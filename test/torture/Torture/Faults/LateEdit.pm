# An edit of a tag between the worker's commit of a segment and its publishing.
# The worker must then drop the segment.
#
# That moment lasts microseconds, and cannot be entered early: the commit is what
# lets the editor in.  But the worker reads the clock as it publishes a segment,
# and under libfaketime that opens a file.  So in a round of two tags we catch it
# at the first, and edit the second.

package Torture::Faults::LateEdit;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Faults::Family';

use LeafTest;
use LeafTest::Fleet qw(configure);
use Time::HiRes qw(sleep);
use Torture::Cluster;
use Torture::Faults::Family;
use Torture::Process;

my @TAGS = ('published first', 'edited late');

sub weights
{
	return (edit_before_publishing => 1);
}

# Stops the worker at a moment when it sleeps, and so holds no lock.
sub _suspend_idle_worker
{
	my ($observer) = @_;
	my $idle = "SELECT pid FROM pg_stat_activity WHERE $WORKER AND datname = 'postgres' AND wait_event_type = 'Extension'";

	return wait_until(
		'the worker is stopped in its sleep',
		sub {
			my $worker = $observer->sql($idle) or return 0;

			suspend($worker);
			return $worker if $observer->sql($idle) eq $worker;
			kill CONT => $worker;
			return 0;
		});
}

# Returns the worker, suspended, with a request for each tag's next segment.
sub _queue_refills
{
	my ($client) = @_;

	for my $tag (@TAGS)
	{
		$client->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('$tag', 10, 10)"
			  . ' ON CONFLICT (biz_tag) DO UPDATE SET max_id = leaf_alloc.max_id');
		$client->draw_one($tag);
	}
	my $worker = _suspend_idle_worker($client);
	$client->draw_one($_) for @TAGS;
	return $worker;
}

# Leaves the worker suspended in a wait for the standby that is already over.
sub _commit_refills
{
	my ($self, $worker) = @_;
	my ($primary, $standby) = $self->{cluster}->servers;
	my ($receiver) = find_processes($standby, "backend_type = 'walreceiver'");

	suspend($receiver);
	kill CONT => $worker;
	find_processes($primary, "pid = $worker AND $AWAITING_STANDBY");
	suspend($worker);
	kill CONT => $receiver;
	$self->{cluster}->await_standby;
	return;
}

sub edit_before_publishing
{
	my ($self) = @_;
	my $primary = $self->{cluster}->primary;

	$self->expect_delays;
	$self->{crowd}->pause;
	configure($primary, 'leaf.idle_timeout' => 0);
	$self->{crowd}->await_obedience;
	$self->{cluster}->await_standby;

	my ($client, $editor) = ($self->{crowd}->visitor($primary), $primary->session);
	my $worker = _queue_refills($client);

	$self->_commit_refills($worker);
	run_until_it_opens($worker, $primary->basedir . '/clock');

	# If the round had other work too, the worker may have stopped holding a lock.
	$editor->submit("UPDATE leaf_alloc SET max_id = max_id + 1000 WHERE biz_tag = '$TAGS[1]' RETURNING max_id");
	$editor->is_done or sleep 0.02 for 1 .. 100;
	kill CONT => $worker;

	$client->record_advance($TAGS[1], $editor->output);
	$client->draw_one($TAGS[1]);
	configure($primary, 'leaf.idle_timeout' => $Torture::Cluster::IDLE_TIMEOUT);
	return;
}

1;
