
=pod

=head1 NAME

Release - servers that go from one build of leaf to another

=head1 DESCRIPTION

The builds are C<first>, C<released>, C<new> and C<variant>: see
F<test/scripts/with-builds>.  Each has an installation of its own.  Servers run
C<new> unless they are told otherwise.

=head1 FUNCTIONS

=over

=cut

package Release;

use strict;
use warnings FATAL => 'all';

use Carp;
use Exporter 'import';
use IPC::Run;
use LeafTest;
use LeafTest::Docs;
use PostgreSQL::Test::Utils;

our @EXPORT = qw(has_build tree_of version_in running switch_build update_leaf version_of needs_update dump_of);

=item has_build($build)

Whether the sandbox has it.

=item tree_of($build)

The directory in which it was built.

=item version_in($build)

The version of the catalog that it creates.

=cut

sub has_build
{
	my ($build) = @_;
	return -d "$ENV{LEAF_SANDBOX}/$build";
}

sub _installation
{
	my ($build) = @_;

	croak "this needs the build \"$build\"" unless has_build($build);
	return "$ENV{LEAF_SANDBOX}/$build";
}

sub tree_of
{
	my ($build) = @_;
	return _installation($build) . '/tree';
}

sub version_in
{
	my ($build) = @_;
	return (slurp_file(tree_of($build) . '/leaf.control') =~ /^default_version = '(.*)'/m)[0];
}

=item running($build)

The options with which C<start_node> uses that build.

=item switch_build($node, $build)

Stops the server, if it runs, and starts it with another build.

=cut

sub running
{
	my ($build) = @_;
	return (install_path => _installation($build));
}

sub switch_build
{
	my ($node, $build) = @_;

	$node->stop;
	$node->{_install_path} = _installation($build);
	$node->start;
	return;
}

=item update_leaf($client, %connection)

Runs the manual's update command, and dies unless it brings the new version.

=item version_of($client, %connection)

The version of the catalog.

=item needs_update($result, $name)

Asserts that the result is the error which asks for the update.

=cut

sub update_leaf
{
	my ($client, %connection) = @_;

	$client->sql((doc_examples('install', 'Upgrading'))[-1], %connection);
	croak 'the update did not bring the new version' if version_of($client, %connection) ne version_in('new');
	return;
}

sub version_of
{
	my ($client, %connection) = @_;
	return $client->sql("SELECT extversion FROM pg_extension WHERE extname = 'leaf'", %connection);
}

sub needs_update
{
	my ($result, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return fails_with($result, '55000', qr/ALTER EXTENSION leaf UPDATE/, $name);
}

=item dump_of($node, $database, @options)

What C<pg_dump> writes, less the lines that differ from run to run.  Dies on
any warning.

=cut

sub dump_of
{
	my ($node, $database, @options) = @_;
	my $succeeded = IPC::Run::run([ 'pg_dump', @options, $node->connstr($database) ], \undef, \my $out, \my $err);

	croak "pg_dump complained: $err" if $err || !$succeeded;
	return $out =~ s/^\\(un)?restrict .*\n//gmr;
}

=back

=cut

1;
