# A client that inserts with a sequence which leaf confines to blocks of a tag,
# uses up those blocks, and reserves others of the same tag for itself.
#
# A sequence repeats values that no commit has made durable, so it reports only
# those whose commit it has been promised.

package Torture::Client::Sequencer;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Client';

use Torture::Random;

my $ATTACH = "SELECT leaf_attach('confined', 'id', 'sequence')";
my $TAG = 'public.confined.id';

sub _insert
{
	my ($self) = @_;

	$self->sql('BEGIN');
	my %draw = $self->try_insert('confined');
	$self->record(draw => %draw, space => $TAG, scope => undef) if $self->commit;
	return;
}

sub _use_up_block
{
	my ($self) = @_;

	$self->sql(<<~'SQL');
		SELECT setval(seqrelid, greatest(nextval(seqrelid), seqmax - 1000000)) FROM pg_sequence
		WHERE seqrelid = 'confined_id_seq'::regclass
		SQL
	$self->_insert;
	$self->sql($ATTACH);
	return;
}

sub turn
{
	my ($self) = @_;
	my $step = one_of(qw(insert insert insert reserve use_up));

	if ($self->is_updated)
	{
		$self->{learned}{attached} ||= length $self->sql("SET synchronous_commit = on; $ATTACH; SELECT 1");
		if ($step eq 'insert') { $self->_insert }
		elsif ($step eq 'reserve') { $self->draw_block($TAG) }
		else { $self->_use_up_block }
	}
	pause_up_to(0.1);
	return 'sequences';
}

1;
