
=pod

=head1 NAME

LeafTest::Node - a PostgreSQL::Test::Cluster with what leaf's tests need

=head1 DESCRIPTION

A node listens on a Unix socket only.  Its superuser is named after whoever
runs the tests.  Methods that connect take the options of
L<LeafTest::Session>: C<db>, C<user> and C<options>.

=head1 METHODS

=over

=cut

package LeafTest::Node;

use strict;
use warnings FATAL => 'all';

use parent 'PostgreSQL::Test::Cluster';

use Carp;
use Cwd qw(abs_path);
use Digest::MD5 qw(md5_hex);
use Fcntl qw(:flock);
use LeafTest::Session;
use PostgreSQL::Test::Utils;

=item $node->init(%options)

Creates the data directory, in UTF8 with the C locale.  Settings keep
PostgreSQL's defaults, except that C<fsync> and C<restart_after_crash> are off
and C<shared_buffers> is small, so any node can have a standby.

  conf              lines for postgresql.conf
  allows_streaming  'logical' for logical replication
  has_archiving     archive WAL, for point-in-time recovery
  extra             array of further arguments for initdb
  clock             make the clock movable with set_clock

=cut

sub init
{
	my ($self, %options) = @_;
	my ($host, $port) = ($self->host, $self->port);

	mkdir $_ for $self->backup_dir, $self->archive_dir;
	system_or_bail('cp', '-a', $self->_template(@{ $options{extra} // [] }),
		$self->data_dir);
	$self->append_conf('postgresql.conf', <<~"CONF");
		port = $port
		listen_addresses = ''
		unix_socket_directories = '$host'
		fsync = off
		restart_after_crash = off
		shared_buffers = 16MB
		wal_retrieve_retry_interval = 100ms
		log_line_prefix = '%m [%p] %q%a '
		CONF
	$self->append_conf('postgresql.conf', 'wal_level = logical')
	  if ($options{allows_streaming} // '') eq 'logical';
	$self->enable_archiving if $options{has_archiving};
	$self->_configure(%options);
	return;
}

# Returns a new cluster to copy.  All tests of a run share one initdb.
sub _template
{
	my ($self, @arguments) = @_;
	my $initdb = $self->installed_command('initdb');
	my $path = ($ENV{LEAF_SANDBOX} // $PostgreSQL::Test::Utils::tmp_check)
	  . '/template-'
	  . md5_hex($initdb, @arguments);

	open my $lock, '>', "$path.lock" or croak "could not create $path.lock: $!";
	flock $lock, LOCK_EX or croak "could not lock $path.lock: $!";
	system_or_bail($initdb, qw(--auth=trust --no-sync --encoding=UTF8 --locale=C),
		@arguments, $path)
	  unless -d $path;
	close $lock;
	return $path;
}

sub _configure
{
	my ($self, %options) = @_;

	$self->append_conf('postgresql.conf', $options{conf}) if $options{conf};
	$self->set_clock(0) if $options{clock};
	return;
}

=item $node->start_standby($name, %options)

Returns a running streaming standby of the node, whose C<application_name> is
its name.  Takes C<conf> and C<clock>.

=cut

sub start_standby
{
	my ($self, $name, %options) = @_;
	my $standby = LeafTest::Node->new($name);

	$self->backup($name);
	$standby->init_from_backup($self, $name, has_streaming => 1);
	$standby->_configure(%options);
	$standby->start;
	return $standby;
}

=item $node->set_clock($seconds)

Sets the server's clock this far from the real one, at once and across
restarts: C<-3>, C<0.25>, C<86400>.  The server must have started after the
first call, which the option C<clock> makes.  Its monotonic clock is not moved.

=cut

sub set_clock
{
	my ($self, $seconds) = @_;
	my $file = $self->_clock_file;

	append_to_file("$file.new", sprintf("%+f\n", $seconds));
	rename "$file.new", $file or croak "could not replace $file: $!";
	return;
}

sub _clock_file
{
	my ($self) = @_;
	return $self->basedir . '/clock';
}

sub _server_environment
{
	my ($self) = @_;

	return %ENV unless -e $self->_clock_file;
	return (
		%ENV,
		LD_PRELOAD => abs_path('test/lib/faketime_shim.so')
		  . ' /usr/$LIB/faketime/libfaketime.so.1',
		FAKETIME_TIMESTAMP_FILE => $self->_clock_file,
		FAKETIME_NO_CACHE => 1,
		FAKETIME_DISABLE_SHM => 1,
		FAKETIME_DONT_FAKE_MONOTONIC => 1,
		NO_FAKE_STAT => 1);
}

sub start
{
	my ($self, @options) = @_;
	local %ENV = $self->_server_environment;
	return $self->SUPER::start(@options);
}

sub restart
{
	my ($self, @options) = @_;
	local %ENV = $self->_server_environment;
	return $self->SUPER::restart(@options);
}

# A server that has crashed must not make the whole run bail out.  An immediate
# shutdown would lose the counts of "make coverage".
sub teardown_node
{
	my ($self) = @_;

	$self->stop('fast', fail_ok => 1) if $ENV{GCOV_PREFIX};
	$self->stop('immediate', fail_ok => 1);
	return;
}

=item $node->crash_restart

Stops the server without a checkpoint, losing WAL that it has not written, and
starts it again.

=cut

sub crash_restart
{
	my ($self) = @_;

	$self->stop('immediate');
	$self->start;
	return;
}

=item $node->session(%connection)

Returns a new L<LeafTest::Session>.

=cut

sub session
{
	my ($self, %connection) = @_;
	return LeafTest::Session->new($self, %connection);
}

=item $node->sql($sql, %connection)

=item $node->attempt($sql, %connection)

The session methods of these names, on a connection of their own.

=cut

sub sql
{
	my ($self, $sql, %connection) = @_;
	return $self->session(%connection)->sql($sql);
}

sub attempt
{
	my ($self, $sql, %connection) = @_;
	return $self->session(%connection)->attempt($sql);
}

=item $node->wait_for($query, %connection)

Waits until the query returns true.

=cut

sub wait_for
{
	my ($self, $query, %connection) = @_;
	my $session = $self->session(%connection);

	LeafTest::wait_until("this is true: $query",
		sub { $session->sql($query) eq 't' });
	return;
}

=item $node->wait_for_start($query)

The same, on a server that may refuse or drop connections meanwhile.  (With
C<poll_query_until> that can end in a broken pipe.)

=cut

sub wait_for_start
{
	my ($self, $query) = @_;

	LeafTest::wait_until(
		"the server is up and this is true: $query",
		sub {
			(eval { $self->sql($query) } // '') eq 't';
		});
	return;
}

=item $node->wait_for_no_worker

Waits until no database has a leaf worker, and has resident ones leave for it.

=cut

sub wait_for_no_worker
{
	my ($self) = @_;

	my $change = sub { $self->sql("LOAD 'leaf'; ALTER SYSTEM $_[0]; SELECT pg_reload_conf()") };
	my $has_residents = $self->sql("LOAD 'leaf'; SELECT current_setting('leaf.resident_workers', true) <> '0'") eq 't';

	$change->('SET leaf.resident_workers = 0') if $has_residents;
	$self->wait_for("SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'leaf worker'");
	$change->('RESET leaf.resident_workers') if $has_residents;
	return;
}

=item $node->draw($expression, clients => $n, draws => $m, %connection)

Has C<$n> connections evaluate the expression at the same time, in C<$m>
transactions each.  Returns an array for each, of the values in the order that
it received them.  Dies on any error.

=cut

sub draw
{
	my ($self, $expression, %options) = @_;
	my @sessions = map { $self->session(%options) } 1 .. $options{clients};
	my $gate = $self->session(%options);

	# Nobody starts before everybody has been told what to do.
	$gate->sql('SELECT pg_advisory_lock(-1)');
	$_->submit(<<~"SQL") for @sessions;
		SELECT pg_advisory_xact_lock_shared(-1) \\g /dev/null
		SELECT \$draw\$SELECT $expression\$draw\$
		FROM generate_series(1, $options{draws}) \\gexec
		SQL
	$gate->quit;
	return map { [ split /\n/, $_->output ] } @sessions;
}

=back

=cut

1;
