
=pod

=head1 NAME

Release - servers whose files of leaf can be replaced, as by a package upgrade

=head1 DESCRIPTION

The builds are C<released>, C<new> and C<variant>: see
F<test/scripts/with-release>.  There is one installation to replace files in,
so the tests that use it take turns.  Servers from C<start_node> always run
C<new>.

=head1 FUNCTIONS

=over

=cut

package Release;

use strict;
use warnings FATAL => 'all';

use Carp;
use Exporter 'import';
use Fcntl qw(:flock);
use File::Copy qw(cp);
use IPC::Run;
use LeafTest;
use LeafTest::Docs;
use PostgreSQL::Test::Utils;

our @EXPORT = qw($RELEASED $NEW tree_of install_build installed update_leaf version_of dump_of);

our ($RELEASED, $NEW);

# Not while a test is only being compiled
INIT
{
	($RELEASED, $NEW) = map { slurp_file(tree_of($_) . '/leaf.control') =~ /^default_version = '(.*)'/m } qw(released new);
}

my $turn;

sub _installation
{
	return "$ENV{LEAF_SANDBOX}/released";
}

=item tree_of($build)

The directory in which it was built.

=cut

sub tree_of
{
	my ($build) = @_;
	return "$ENV{LEAF_SANDBOX}/$build/tree";
}

sub _output_of
{
	my (@command) = @_;

	IPC::Run::run(\@command, \undef, \my $out, \my $err) or croak "$command[0] failed";
	croak "$command[0] complained: $err" if $err;
	return $out;
}

# Running processes keep the files that they have open.
sub _replace
{
	my ($option, $subdirectory, @files) = @_;
	my $directory = _output_of(_installation() . '/bin/pg_config', $option) =~ s/\n/$subdirectory/r;

	croak "$directory is outside the sandbox" unless $directory =~ m{/released/install/};
	unlink glob "$directory/leaf[._-]*";
	cp($_, $directory) or croak "could not copy $_: $!" for @files;
	return $directory;
}

=item install_build($build, default_version => ...)

Replaces leaf's files in the installation.  The option chooses the catalog that
C<CREATE EXTENSION> makes.

=item installed()

The options with which C<start_node> uses that installation.

=cut

sub install_build
{
	my ($build, %options) = @_;
	my $tree = tree_of($build);

	unless ($turn)
	{
		open $turn, '<', _installation() or croak "could not open the installation: $!"; ## no critic (RequireBriefOpen)
		flock $turn, LOCK_EX or croak "could not lock the installation: $!";
	}
	_replace('--pkglibdir', '', glob "$tree/leaf*.so");
	my $scripts = _replace('--sharedir', '/extension', "$tree/leaf.control", glob "$tree/sql/leaf--*.sql");

	# The last of two lines counts.
	append_to_file("$scripts/leaf.control", "$_ = '$options{$_}'\n") for keys %options;
	return;
}

sub installed
{
	return (install_path => _installation());
}

=item update_leaf($client, %connection)

Runs the manual's update command, and dies unless it brings the new version.

=item version_of($client, %connection)

The version of the catalog.

=cut

sub update_leaf
{
	my ($client, %connection) = @_;

	$client->sql((doc_examples('upgrading', 'Upgrading leaf'))[-1], %connection);
	croak "the update did not bring $NEW" if version_of($client, %connection) ne $NEW;
	return;
}

sub version_of
{
	my ($client, %connection) = @_;
	return $client->sql("SELECT extversion FROM pg_extension WHERE extname = 'leaf'", %connection);
}

=item dump_of($node, $database, @options)

What C<pg_dump> writes, less the lines that differ from run to run.  Dies on
any warning.

=cut

sub dump_of
{
	my ($node, $database, @options) = @_;
	return _output_of('pg_dump', @options, $node->connstr($database)) =~ s/^\\(un)?restrict .*\n//gmr;
}

=back

=cut

1;
