
=pod

=head1 NAME

LeafTest::Session - a connection that stays open between queries

=head1 DESCRIPTION

A session is a psql process, so a query may hold several statements and
backslash commands.  Each statement is sent by itself, and an error does not
stop those after it.  The outcome is a hash of strings, empty if absent:

  out                              rows, one a line, columns divided by |
  sqlstate, message, detail, hint  the first error; 08006 if the connection
                                   was lost without one
  err                              all errors, warnings and notices

=head1 METHODS

=over

=cut

package LeafTest::Session;

use strict;
use warnings FATAL => 'all';

use Carp;
use IPC::Run;

our @CARP_NOT = qw(LeafTest LeafTest::Node);

my $END_MARK = "-- end of query --";

=item LeafTest::Session->new($node, db => ..., user => ..., options => ...)

Connects, by default to C<postgres> as the superuser.  C<options> is as in
libpq: C<-c name=value>.  Warnings raised while connecting are part of the
first outcome.

=cut

sub new
{
	my ($class, $node, %connection) = @_;
	my %io = (out => '', err => '');
	my $self = bless { node => $node, io => \%io, owner => $$ }, $class;

	# IPC::Run does not write the queries: after a broken pipe it would read no
	# more, and psql's last words would be lost.
	pipe my $stdin, $self->{input} or croak "could not create a pipe: $!";
	$self->{input}->blocking(0);

	local $ENV{PGOPTIONS} = $connection{options} // '';
	local $ENV{PGCLIENTENCODING} = $ENV{PGCLIENTENCODING} // 'UTF8';
	$self->{psql} = IPC::Run::start(
		[
			$node->installed_command('psql'),
			qw(--no-psqlrc --quiet --no-align --tuples-only),
			'--set=VERBOSITY=verbose',
			'--dbname=' . $node->connstr($connection{db} // 'postgres'),
			map { "--username=$_" } $connection{user} // ()
		],
		'<' => $stdin,
		'>' => \$io{out},
		'2>' => \$io{err},
		$self->{timer} = IPC::Run::timer($PostgreSQL::Test::Utils::timeout_default));
	close $stdin;

	my $greeting = $self->attempt('SELECT pg_catalog.pg_backend_pid()');
	croak "could not connect: $greeting->{err}" if $greeting->{sqlstate};
	$self->{pid} = $greeting->{out};
	$io{err} = $greeting->{err};
	return $self;
}

=item $session->pid

The process ID of the backend.

=cut

sub pid
{
	my ($self) = @_;
	return $self->{pid};
}

=item $session->sql($sql)

Returns the rows, and dies on an error.

=cut

sub sql
{
	my ($self, $sql) = @_;
	return $self->submit($sql)->output;
}

=item $session->attempt($sql)

Returns the outcome, error or not.

=cut

sub attempt
{
	my ($self, $sql) = @_;
	return $self->submit($sql)->result;
}

=item $session->submit($sql)

Sends a query without waiting for it, and returns the session.  Collect it
with C<result> or C<output> before sending another.

=cut

sub submit
{
	my ($self, $sql) = @_;

	croak "still running: $self->{query}" if defined $self->{query};
	$self->{query} = $sql;
	my $unsent = "$sql\n;\n\\echo $END_MARK\n\\warn $END_MARK\n";
	$self->_pump_until(
		'pump_nb',
		sub {
			substr($unsent, 0, syswrite($self->{input}, $unsent) // 0, '');
			return $unsent eq '';
		});
	return $self;
}

=item $session->is_done

Whether the submitted query has ended.  Does not wait.

=cut

sub is_done
{
	my ($self) = @_;
	return !$self->_pump('pump_nb') || $self->_answered;
}

=item $session->result

Waits for the submitted query and returns its outcome.

=cut

sub result
{
	my ($self) = @_;

	$self->_pump_until('pump', sub { $self->_answered });
	my $lost = !$self->_answered
	  || $self->{io}{err} =~ /^server closed the connection/m;
	my %result;
	for my $stream (qw(out err))
	{
		$result{$stream} = $self->{io}{$stream} =~ s/\Q$END_MARK\E\n\z//r;
		$self->{io}{$stream} = '';
	}
	chomp $result{out};
	delete $self->{query};

	my ($sqlstate, $report) = $result{err} =~
	  /\b(?:ERROR|FATAL|PANIC):  (\w{5}): (.*?)(?:^LOCATION:|\z)/ms;
	$report //= '';
	$result{sqlstate} = $sqlstate // ($lost ? '08006' : '');
	($result{message}) = $report =~ /\A(.*)/;
	$result{ lc $_ } =
	  $report =~ /^$_:  (.*?)\n(?:[A-Z ]+:  |\z)/ms ? $1 : ''
	  for qw(DETAIL HINT);
	return \%result;
}

=item $session->output

Waits for the submitted query and returns its rows.  Dies on an error.

=cut

sub output
{
	my ($self) = @_;
	my $query = $self->{query};
	my $result = $self->result;

	croak "query failed: $query\n$result->{err}" if $result->{sqlstate};
	return $result->{out};
}

=item $session->wait_until_blocked($event)

Waits until the backend shows this C<wait_event> or C<wait_event_type>, by
default C<Lock>.  Dies if the submitted query ends first.

=cut

sub wait_until_blocked
{
	my ($self, $event) = @_;
	my $observer = $self->{node}->session;

	$event //= 'Lock';
	LeafTest::wait_until(
		"backend $self->{pid} waits for $event",
		sub {
			croak "query ended without waiting for $event: "
			  . join("\n", @{ $self->result }{qw(out err)})
			  if $self->is_done;
			$observer->sql(<<~"SQL");
				SELECT 1 FROM pg_stat_activity
				WHERE pid = $self->{pid} AND '$event' IN (wait_event_type, wait_event)
				SQL
		});
	return;
}

=item $session->quit

Disconnects, as going out of scope does.

=cut

sub quit
{
	my ($self) = @_;
	my $psql = delete $self->{psql} or return;

	# psql may never see the end of its input: a fork can have the pipe too.
	syswrite $self->{input}, "\\quit\n";
	close $self->{input};
	$psql->signal('KILL') if defined $self->{query} && $psql->pumpable;
	eval { $psql->finish; 1 } or $psql->kill_kill;
	return;
}

sub DESTROY
{
	my ($self) = @_;

	# Reaping psql must not change the test's exit status.
	local ($?, $@, $!) = (0, '', 0);
	$self->quit if $self->{owner} == $$ && ${^GLOBAL_PHASE} ne 'DESTRUCT';
	return;
}

sub _answered
{
	my ($self) = @_;
	return 2 == grep { substr($_, -length "$END_MARK\n") eq "$END_MARK\n" }
	  @{ $self->{io} }{qw(out err)};
}

# Moves data with the IPC::Run method of this name; false once psql has exited.
sub _pump
{
	my ($self, $method) = @_;
	return $self->{psql}->pumpable && eval { $self->{psql}->$method; 1 };
}

# Returns when the condition holds or psql has exited.
sub _pump_until
{
	my ($self, $method, $condition) = @_;

	$self->{timer}->start($PostgreSQL::Test::Utils::timeout_default);
	while (!$condition->() && $self->_pump($method))
	{
		croak "timed out waiting for: $self->{query}"
		  if $self->{timer}->is_expired;
	}
	return;
}

=back

=cut

1;
