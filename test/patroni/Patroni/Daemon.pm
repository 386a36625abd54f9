
=pod

=head1 NAME

Patroni::Daemon - programs that run beside a test, and end with it

=head1 FUNCTIONS

=over

=cut

package Patroni::Daemon;

use strict;
use warnings FATAL => 'all';

use Carp;
use Exporter 'import';
use LeafTest;
use POSIX ();

our @EXPORT = qw($LOOPBACK free_port log_path start_daemon kill_daemon);

our $LOOPBACK = '127.0.0.1';

my %running;

=item free_port()

=item log_path($name)

=cut

sub free_port { return PostgreSQL::Test::Cluster::get_free_port(); }

sub log_path
{
	my ($name) = @_;
	return "$PostgreSQL::Test::Utils::log_path/$name.log";
}

=item start_daemon($name, @command)

Starts the command with its output appended to C<log_path($name)>, and returns
its process ID.

=cut

sub start_daemon
{
	my ($name, @command) = @_;
	my $pid = fork // croak "could not fork: $!";

	if ($pid == 0)
	{
		open STDOUT, '>>', log_path($name) and open STDERR, '>&', \*STDOUT and exec @command;
		POSIX::_exit(127);
	}
	$running{$pid} = 1;
	return $pid;
}

=item kill_daemon($pid)

Ends it at once, as a power cut would.

=cut

sub kill_daemon
{
	my ($pid) = @_;

	delete $running{$pid} or return;
	kill 'KILL', $pid;
	waitpid $pid, 0;
	return;
}

END
{
	local $? = $?;
	kill_daemon($_) for keys %running;
}

=back

=cut

1;
