# Stopping a server's processes, and seeing what state they are in.

package Torture::Process;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use Fcntl qw(F_SETLEASE F_WRLCK);
use LeafTest;

our @EXPORT = qw(children_of await_exit suspend run_until_it_opens);

# Returns a process's state and its parent.
sub _status_of
{
	my ($pid) = @_;

	open my $status, '<', "/proc/$pid/stat" or return ('gone', 0);
	return (<$status> // '') =~ /.*\) (\S) (\d+)/ ? ($1, $2) : ('gone', 0);
}

sub children_of
{
	my ($parent) = @_;
	return grep { (_status_of($_))[1] == $parent } map { /(\d+)/ } glob '/proc/[0-9]*';
}

sub await_exit
{
	my (@pids) = @_;

	wait_until("processes @pids are gone", sub { !kill 0, @pids });
	return;
}

# Sends SIGSTOP, and waits for it to take effect.
sub suspend
{
	my ($pid) = @_;

	kill STOP => $pid;
	wait_until("process $pid has stopped", sub { (_status_of($pid))[0] =~ /T|gone/ });
	return;
}

# Lets a suspended process go on, and suspends it again where it next opens this
# file, or sleeps.  Whoever opens a file on which we have a lease must wait for us.
sub run_until_it_opens
{
	my ($pid, $path) = @_;
	local $SIG{IO} = 'IGNORE';

	open my $file, '<', $path or die "could not open $path: $!";
	wait_until("nobody has $path open",
		sub { fcntl $file, F_SETLEASE, F_WRLCK or $!{EAGAIN} ? 0 : die "could not take a lease on $path: $!" });
	kill CONT => $pid;
	wait_until("process $pid waits", sub { (_status_of($pid))[0] =~ /S|gone/ });
	suspend($pid);
	close $file;
	return;
}

1;
