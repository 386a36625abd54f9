# The servers under test, and the ways to stop, start and replace them.
#
# "east" and "west" take turns as the primary and its synchronous standby.  The
# standby and a third server, "node", have the primary as their allocator.  For
# the two peers, see Torture::Peers.

package Torture::Cluster;

use strict;
use warnings FATAL => 'all';

use File::Path qw(remove_tree);
use LeafTest;
use PostgreSQL::Test::Utils;
use Release;
use Torture::Peers;
use Torture::Process;
use Torture::Schema;

# One for each of two databases, and one for REPACK
our $WORKER_SLOTS = 3;
our $IDLE_TIMEOUT = '100ms';

# More segments than a lost history has time to reserve
my $SKIP = 1_000_000;
my $SYNCHRONOUS = "synchronous_standby_names = 'east, west'";

# Commits are asynchronous and WAL is written late, so that a crash loses all
# that nobody has flushed on purpose.  A skip would hide what a failover loses.
my $CONF = <<~"CONF";
	synchronous_commit = off
	wal_writer_delay = 10s
	restart_after_crash = on
	max_prepared_transactions = 10
	max_worker_processes = $WORKER_SLOTS
	max_parallel_workers_per_gather = $WORKER_SLOTS
	max_logical_replication_workers = 0
	wal_keep_size = 128MB
	hot_standby_feedback = on
	max_standby_streaming_delay = -1
	jit = off
	leaf.worker_lease = 2s
	leaf.idle_timeout = $IDLE_TIMEOUT
	leaf.resident_workers = 2
	leaf.failover_skip = 0
	CONF

# The databases are made by the last release, if there is a build of it.
sub new
{
	my ($class, %options) = @_;
	my $self = bless { last_worker_id => 0, killed => {}, timeline => 1, peers => [] }, $class;
	my @common = (running(has_build('released') ? 'released' : 'new'), clock => 1, extension => 0);
	my $primary = $self->{primary} = start_node('east', conf => $CONF, @common);

	$self->{standby} = LeafTest::Node->new('west');
	$self->{standby}->set_clock(0);
	$self->{node} = start_node('node', conf => $CONF . $self->_allocator_setting, @common);

	Torture::Schema::create($primary, $self->{node});

	# Otherwise REPACK (CONCURRENTLY) raises the level, and waits for each backend to
	# confirm that.  One whose statements keep timing out may never do so.
	if ($primary->sql('SHOW server_version_num') >= 190000)
	{
		$_->append_conf('postgresql.conf', 'wal_level = logical') for $primary, $self->{node};
	}

	$primary->append_conf('postgresql.conf', "$SYNCHRONOUS\n" . $self->_new_worker_id_setting);
	switch_build($_, 'new') for $primary, $self->{node};
	$self->_rebuild_standby;
	Torture::Schema::create_guest($self->{node});

	$self->{peers} = [ Torture::Peers::start($CONF, $options{peers_are_nodes} ? $self->_allocator_setting : undef) ]
	  if $self->{node}->sql('SHOW server_version_num') >= 160000;
	return $self;
}

sub primary { return shift->{primary} }
sub standby { return shift->{standby} }
sub node { return shift->{node} }

sub servers
{
	my ($self) = @_;
	return @$self{qw(primary standby node)};
}

sub peers
{
	my ($self) = @_;
	return @{ $self->{peers} };
}

sub has_repack
{
	my ($self) = @_;
	return $self->primary->sql("SELECT 1 FROM pg_available_extensions WHERE name = 'pg_repack'");
}

sub allocator_address
{
	my ($self) = @_;
	my @pair = @$self{qw(primary standby)};

	return sprintf 'host=%s,%s port=%d,%d dbname=postgres user=node target_session_attrs=primary connect_timeout=2',
	  (map { $_->host } @pair), (map { $_->port } @pair);
}

sub _allocator_setting
{
	my ($self) = @_;
	return "leaf.allocator = '" . $self->allocator_address . "'\n";
}

# Snowflake IDs are safe over a failover only if the standby has a worker ID of
# its own.  Leases take the lowest, so these come from the upper half.
sub _new_worker_id_setting
{
	my ($self) = @_;
	return sprintf "leaf.worker_id = %d\n", 512 + $self->{last_worker_id}++ % 512;
}

sub _rebuild_standby
{
	my ($self) = @_;
	my ($primary, $standby) = $self->servers;

	remove_tree($standby->data_dir);
	system_or_bail(qw(pg_basebackup --checkpoint=fast --no-sync --no-manifest),
		'--dbname' => $primary->connstr, '--pgdata' => $standby->data_dir);
	$standby->append_conf('postgresql.conf',
		'port = ' . $standby->port . "\n" . $self->_allocator_setting . $self->_new_worker_id_setting);
	$standby->enable_streaming($primary);
	$standby->start;
	return;
}

# Returns once the standby has all that the primary has committed.
sub await_standby
{
	my ($self) = @_;

	$self->primary->sql("SET synchronous_commit = on; INSERT INTO witness VALUES ('flush')");
	return;
}

# Call this while the standby is down, if its promotion will lose history.
sub prepare_to_skip
{
	my ($self) = @_;

	$self->standby->append_conf('postgresql.conf', "leaf.failover_skip = $SKIP");
	$self->{skipping_timeline} = $self->{timeline} + 1;
	return;
}

# The setting must outlive failovers until all tags have made their skip.
sub _end_skipping
{
	my ($self) = @_;
	my $timeline = $self->{skipping_timeline} or return;
	my $settled = "SELECT last_value & 4294967295 >= $timeline FROM leaf_timeline";

	return if grep { $self->standby->sql($settled, db => $_) ne 't' } @Torture::Schema::DATABASES;
	$self->standby->append_conf('postgresql.conf', 'leaf.failover_skip = 0');
	$self->standby->reload;
	delete $self->{skipping_timeline};
	return;
}

# The same, for one promotion with the default settings of an asynchronous pair.
sub prepare_default_skip
{
	my ($self) = @_;

	$self->standby->append_conf('postgresql.conf', "leaf.failover_skip = -1\nsynchronous_standby_names = ''");
	delete $self->{skipping_timeline};
	return;
}

# Returns once the primary's tags have all made their skips.
sub settle
{
	my ($self) = @_;

	for my $db (@Torture::Schema::DATABASES)
	{
		$self->primary->wait_for(
			"SELECT last_value & 4294967295 >= $self->{timeline} OR $self->{timeline} = 1"
			  . " FROM leaf_timeline, leaf_reserve('quiet', 1)",
			db => $db);
	}
	return;
}

sub end_default_skip
{
	my ($self) = @_;

	$self->settle;
	for my $server ($self->primary, $self->standby)
	{
		$server->append_conf('postgresql.conf', "leaf.failover_skip = 0\n$SYNCHRONOUS");
		$server->reload;
	}
	$self->primary->wait_for("SELECT count(*) = 1 FROM pg_stat_replication WHERE sync_state = 'sync'");
	return;
}

# Promotes the standby and replaces the primary, which must be down.  The new
# primary is its own allocator, unless it is told to have none.
sub fail_over
{
	my ($self, %options) = @_;

	$self->_end_skipping;
	$self->{timeline}++;
	@$self{qw(primary standby)} = @$self{qw(standby primary)};
	$self->primary->promote;
	if ($options{drop_allocator})
	{
		$self->primary->append_conf('postgresql.conf', "leaf.allocator = ''");
		$self->primary->reload;
	}
	$self->_rebuild_standby;
	return;
}

# Stops the postmaster with SIGSTOP, and returns its ID and its children's.
sub hold_postmaster
{
	my ($self, $server) = @_;
	my ($postmaster) = slurp_file($server->data_dir . '/postmaster.pid') =~ /(\d+)/;

	kill STOP => $postmaster;
	return $postmaster, children_of($postmaster);
}

# The children are left to notice by themselves.
sub kill_postmaster
{
	my ($self, $server) = @_;
	my @processes = $self->hold_postmaster($server);

	$server->kill9;
	await_exit(@processes);
	return;
}

# Returns once the postmaster has recovered from the loss.
sub kill_child
{
	my ($self, $server, $pid) = @_;

	$self->{killed}{$pid} = 1;
	kill KILL => $pid;
	await_exit($pid);
	wait_until($server->name . ' has recovered', sub { eval { $server->session } });
	return;
}

# Returns the log lines that tell of a crash other than by kill_child().
sub crashes
{
	my ($self) = @_;
	my $crash = qr/PANIC:|TRAP:|was terminated by signal|exited with exit code (?!1$)/;

	return grep { !(/\(PID (\d+)\) was terminated by signal 9/ && $self->{killed}{$1}) }
	  grep { /$crash/ } map { split /\n/, slurp_file($_->logfile) } $self->servers, $self->peers;
}

# Returns the acts that are part of the primary's history.
sub witnesses
{
	my ($self) = @_;
	return map { split /\n/, $self->primary->sql('SELECT act FROM witness', db => $_) } @Torture::Schema::DATABASES;
}

1;
