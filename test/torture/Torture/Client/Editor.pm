# A client that follows the primary, and mixes draws from a tag with edits of
# its row, savepoints and prepared transactions.
#
# Each edit or lock is an "act", with a witness.

package Torture::Client::Editor;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Client';

use Torture::Random;

# A new tag is used this often, so that it is created again after a rollback.
my $TURNS_PER_NEW_TAG = 20;

# Takes hold of the row.  To lock the table later than first might deadlock.
sub _hold
{
	my ($self, $tag, $is_first) = @_;
	my $row = "WHERE biz_tag = '$tag'";
	my @ways = (
		"SELECT FROM leaf_alloc $row FOR UPDATE",
		"UPDATE leaf_alloc SET description = 'edited' $row",
		"UPDATE leaf_alloc SET step = least(max_step, " . size_up_to(1000) . " + 10) $row",
		"UPDATE leaf_alloc SET biz_tag = '$tag renamed' $row;"
		  . "UPDATE leaf_alloc SET biz_tag = '$tag' WHERE biz_tag = '$tag renamed'");

	push @ways, 'UPDATE leaf_alloc SET cache = ' . size_up_to(100) . " $row" if $tag eq 'cached';
	push @ways, 'LOCK TABLE leaf_alloc IN EXCLUSIVE MODE' if $is_first;
	$self->sql(one_of(@ways));
	return $self->witness;
}

sub _create
{
	my ($self, $tag) = @_;

	$self->sql("INSERT INTO leaf_alloc (biz_tag, step) VALUES ('$tag', 10)"
		  . ' ON CONFLICT (biz_tag) DO UPDATE SET step = 10');
	return $self->witness;
}

sub _advance
{
	my ($self, $tag) = @_;
	my $row = "WHERE biz_tag = '$tag'";
	my $gap = size_up_to(1e6) - 1;
	my $at_least =
	  chance(0.5)
	  ? $self->sql("UPDATE leaf_alloc SET max_id = max_id + $gap $row RETURNING max_id")
	  : $self->sql("SELECT max_id + $gap, leaf_advance_tag('$tag', max_id + $gap) FROM leaf_alloc $row") =~
	  tr/|//dr;
	my $act = $self->witness;

	$self->record_advance($tag, $at_least, $act);
	return $act;
}

# Some transactions start without one.
sub _first_act
{
	my ($self, $tag, $is_new) = @_;

	return $self->_create($tag) if $is_new;
	return if chance(0.3);
	return chance(0.5) ? $self->_hold($tag, 1) : $self->_advance($tag);
}

# Takes random steps, in savepoints too.  $act is the oldest that still stands,
# which is the one that the transaction's draws depend on.
sub _improvise
{
	my ($self, $tag, $act, $depth) = @_;

	for (0 .. rand 3)
	{
		my $step = one_of(qw(hold advance draw draw block), ('savepoint') x (2 - $depth));

		if ($step eq 'draw') { $self->draw_segment_ids($tag, $act) }
		elsif ($step eq 'block') { $self->draw_block($tag, $act) }
		elsif ($step eq 'savepoint')
		{
			$self->sql('SAVEPOINT s');
			my $inner = $self->_improvise($tag, $act, $depth + 1);

			if (chance(0.7)) { $self->sql('ROLLBACK TO s') }
			else { $act = $inner }
			$self->sql('RELEASE s');
		}
		else
		{
			my $latest = $step eq 'hold' ? $self->_hold($tag, !$act) : $self->_advance($tag);
			$act //= $latest;
		}
	}
	return $act;
}

# A fault may have come between preparing and finishing, even on another server.
sub _finish_prepared
{
	my ($self) = @_;
	my $verb = one_of(qw(COMMIT COMMIT ROLLBACK));

	$self->sql("$verb PREPARED '$self->{name}'")
	  if $self->sql("SELECT count(*) FROM pg_prepared_xacts WHERE gid = '$self->{name}'");
	return;
}

# A transaction left prepared would hold its row against those who go on.
sub wind_up
{
	my ($self) = @_;
	return $self->with_session(sub { $self->_finish_prepared; 1 });
}

sub _advance_alone
{
	my ($self, $tag) = @_;

	$self->sql('SET synchronous_commit = off; BEGIN');
	$self->_advance($tag);
	$self->sql('COMMIT');
	pause_up_to(0.1);
	return 'edits';
}

sub turn
{
	my ($self, $tag) = @_;
	my $new_tag = "$self->{name} tag " . int($self->{turns}++ / $TURNS_PER_NEW_TAG);

	$self->_finish_prepared;
	return $self->_advance_alone($tag) if $tag;

	$tag = one_of($new_tag, sort keys %Torture::Client::TAGS);
	$self->sql('SET synchronous_commit = ' . one_of(qw(on off)) . '; BEGIN');
	$self->_improvise($tag, scalar $self->_first_act($tag, $tag eq $new_tag), 0);
	$self->sql(one_of('COMMIT', 'COMMIT', 'ROLLBACK', "PREPARE TRANSACTION '$self->{name}'"));
	pause_up_to(0.01);
	$self->_finish_prepared;

	pause_up_to($self->{rest} // 0.05);
	return 'edits';
}

1;
