
=pod

=head1 NAME

LeafTest::Access - assertions about the right to draw

=head1 FUNCTIONS

=over

=cut

package LeafTest::Access;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use LeafTest;
use Test::More;

our @EXPORT = qw(allowed denied);

=item allowed($session, $role, $sql, $name)

=item denied($session, $role, $sql, $name)

Assert that the SQL succeeds as this role, or that it is refused for want of a
right to a tag.

=cut

sub _attempt_as
{
	my ($session, $role, $sql) = @_;

	$session->sql("SET ROLE $role");
	my $result = $session->attempt($sql);

	# This fails in a transaction that the SQL has aborted.
	$session->attempt('RESET ROLE');
	return $result;
}

sub allowed
{
	my ($session, $role, $sql, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(_attempt_as($session, $role, $sql)->{message}, '', $name);
}

sub denied
{
	my ($session, $role, $sql, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return fails_with(_attempt_as($session, $role, $sql), '42501', qr/permission denied for tag/, $name);
}

=back

=cut

1;
