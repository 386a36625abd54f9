
=pod

=head1 NAME

Patroni::Cluster - etcd, two members and HAProxy, configured as the manual says

=head1 METHODS

=over

=cut

package Patroni::Cluster;

use strict;
use warnings FATAL => 'all';

use Carp;
use LeafTest;
use LeafTest::Docs;
use Patroni::Daemon;
use Patroni::Member;
use PostgreSQL::Test::Utils;
use Time::HiRes qw(sleep);

# What the manual's configuration is added to
my $BASE = <<'YAML';
scope: shop
bootstrap:
  dcs:
    ttl: 20
    loop_wait: 2
    retry_timeout: 5
    postgresql:
      use_pg_rewind: true
  initdb: [data-checksums, {encoding: UTF8}]
postgresql:
  authentication:
    superuser: {username: postgres, password: change-me}
    replication: {username: replicator, password: change-me}
  pg_hba:
    - host all all samenet scram-sha-256
    - host replication replicator samenet scram-sha-256
YAML

=item Patroni::Cluster->start($mode)

The mode is C<strict>, C<local> or C<async>.  The last sets nothing of leaf's but
the worker IDs.

=cut

sub start
{
	my ($class, $mode) = @_;
	my ($strict, $local) = doc_examples('replication', 'Patroni');
	my @files = ($BASE, @{ { strict => [$strict], local => [ $strict, $local ], async => [] }->{$mode} });
	my $etcd = _start_etcd();
	my $self = bless { is_synchronous => $mode ne 'async', port => free_port() }, $class;

	# The skip would hide a reservation that has not waited for the standby.
	push @files, 'postgresql: {parameters: {leaf.failover_skip: 0}}' if $self->is_synchronous;

	@$self{qw(primary standby)} = map { Patroni::Member->new($_, $etcd, @files) } 1, 2;
	$self->primary->start;
	_wait_for_api($self->primary, '/primary');
	$self->standby->start;
	$self->_start_haproxy;
	$self->_wait_for_standby;
	return $self;
}

sub _start_etcd
{
	my ($clients, $peers) = map { "$LOOPBACK:" . free_port() } 1, 2;

	start_daemon(
		'etcd', qw(etcd --name=etcd --unsafe-no-fsync),
		'--data-dir=' . PostgreSQL::Test::Utils::tempdir('etcd'),
		(map { "--$_-client-urls=http://$clients" } qw(listen advertise)),
		(map { "--$_-peer-urls=http://$peers" } qw(listen initial-advertise)),
		"--initial-cluster=etcd=http://$peers");
	wait_until('etcd serves',
		sub { -e log_path('etcd') && slurp_file(log_path('etcd')) =~ /ready to serve client/ });
	return $clients;
}

sub _start_haproxy
{
	my ($self) = @_;
	my ($conf) = doc_examples('replication', 'An allocator behind HAProxy');
	my $file = PostgreSQL::Test::Utils::tempdir('haproxy') . '/haproxy.cfg';

	$conf =~ s/bind \S+/bind $LOOPBACK:$self->{port}/ or croak 'HAProxy has no address';
	for my $member ($self->primary, $self->standby)
	{
		my ($name, $port, $api_port) = map { $member->$_ } qw(name port api_port);

		$conf =~ s/server $name \K\S+ check port \d+/$LOOPBACK:$port check port $api_port/
		  or croak "HAProxy does not know $name";
	}
	append_to_file($file, $conf);
	start_daemon('haproxy', qw(haproxy -db -n 200 -f), $file);
	return;
}

# Each question costs Patroni a query, so they come slowly.
sub _wait_for_api
{
	my ($member, @request) = @_;

	wait_until($member->name . " accepts $request[0]", sub { sleep 0.25; $member->api(@request) });
	return;
}

sub _wait_for_standby
{
	my ($self) = @_;
	my $streaming = "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'";

	_wait_for_api($self->standby, $self->is_synchronous ? '/synchronous' : '/replica');
	wait_until('the standby streams', sub { sleep 0.25; $self->primary->sql($streaming) });
	return;
}

sub _wait_for_promotion
{
	my ($self) = @_;

	@$self{qw(primary standby)} = @$self{qw(standby primary)};
	_wait_for_api($self->primary, '/primary');
	return;
}

=item $cluster->primary, $cluster->standby

The members that have these roles now.

=item $cluster->port

Where HAProxy leads to the primary.

=item $cluster->is_synchronous

=cut

sub primary { return shift->{primary}; }
sub standby { return shift->{standby}; }
sub port { return shift->{port}; }
sub is_synchronous { return shift->{is_synchronous}; }

=item $cluster->switch_over

=cut

sub switch_over
{
	my ($self) = @_;
	my %roles = (leader => $self->primary->name, candidate => $self->standby->name);

	# A slow switchover is reported as a failure, so the answer does not count.
	wait_until(
		'the standby is promoted',
		sub {
			$self->primary->api('/switchover', \%roles);
			sleep 0.25;
			$self->standby->api('/leader');
		});
	$self->_wait_for_promotion;
	$self->_wait_for_standby;
	return;
}

=item $cluster->fail_over

Crashes the primary, and waits until Patroni has promoted the standby.

=item $cluster->rejoin

Starts the member that crashed, and returns whether Patroni ran C<pg_rewind>.

=cut

sub fail_over
{
	my ($self) = @_;

	$self->primary->crash;
	$self->_wait_for_promotion;
	return;
}

sub rejoin
{
	my ($self) = @_;
	my $log = log_path($self->standby->name);
	my $offset = -s $log;

	$self->standby->start;
	$self->_wait_for_standby;
	return scalar(slurp_file($log, $offset) =~ /pg_rewind exit code=0/);
}

=back

=cut

1;
