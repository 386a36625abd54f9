# A client that inserts rows in the unshared database, whose keys come from three
# tags:
#
#   followed    also gets IDs of the client's own, at times with triggers disabled
#   appearing   the same, and its tag is dropped, for the next draws to bring back
#   attached    is detached, draws from its sequence, and is attached again
#
# An ID of the client's own counts as an advance of the tag.

package Torture::Client::Inserter;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Client';

use Torture::Random;

my %STEPS = (
	followed => [qw(_insert _insert _insert _import _import _load_fixture _follow_again)],
	appearing => [qw(_insert _insert _insert _import _drop_tag)],
	attached => [qw(_insert _insert _insert _detach_and_attach)]);

sub _end
{
	my ($self) = @_;
	return $self->sql(one_of(qw(COMMIT COMMIT ROLLBACK)));
}

# A tag that appears knows only the stored IDs, so there each insert is an act.
sub _insert
{
	my ($self, $table) = @_;

	$self->sql('BEGIN');
	$self->insert_rows($table, $table eq 'appearing' ? $self->witness : undef);
	return $self->_end;
}

# The ID may lie in the buffers, or beyond them.
sub _insert_own_id
{
	my ($self, $table) = @_;
	return $self->sql("INSERT INTO $table SELECT coalesce(max(id), 0) + ${\ size_up_to(5000)} FROM $table RETURNING id");
}

sub _import
{
	my ($self, $table) = @_;

	$self->sql('BEGIN');
	my $act = $self->witness;
	$self->record_advance($table, $self->_insert_own_id($table) + 1, $act);
	return $self->_end;
}

sub _load_fixture
{
	my ($self, $table) = @_;

	$self->sql("BEGIN; ALTER TABLE $table DISABLE TRIGGER ALL");
	my ($id, $act) = ($self->_insert_own_id($table), $self->witness);
	$self->sql("ALTER TABLE $table ENABLE TRIGGER ALL");
	$self->sql('COMMIT');
	$self->record_advance($table, $id + 1, $act);
	return;
}

# Without this, every new buffer would sync and so hide a trigger's mistakes.
sub _follow_again
{
	my ($self, $table) = @_;
	return $self->is_updated && $self->sql("SELECT leaf_follow('$table', 'id')");
}

# The lock keeps out inserts that have drawn an ID and not yet stored it.
sub _drop_tag
{
	my ($self, $table) = @_;

	$self->sql("BEGIN; LOCK $table IN SHARE MODE");
	$self->sql("DELETE FROM leaf_alloc WHERE biz_tag = 'public.$table.id'");
	return $self->_end;
}

sub _detach_and_attach
{
	my ($self, $table) = @_;

	return unless $self->is_updated;
	$self->sql("BEGIN; SELECT leaf_detach('$table', 'id')");
	$self->insert_rows($table, $self->witness);
	$self->sql("SELECT leaf_attach('$table', 'id', tag => '$table')");
	return $self->_end;
}

sub turn
{
	my ($self) = @_;
	my $table = one_of(sort keys %STEPS);
	my $step = one_of(@{ $STEPS{$table} });

	$self->$step($table);
	pause_up_to(0.04);
	return 'keys';
}

1;
