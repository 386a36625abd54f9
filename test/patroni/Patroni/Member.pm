
=pod

=head1 NAME

Patroni::Member - a Patroni process and the server that it manages

=head1 METHODS

=over

=cut

package Patroni::Member;

use strict;
use warnings FATAL => 'all';

use HTTP::Tiny;
use JSON::PP;
use LeafTest::Session;
use Patroni::Daemon;
use PostgreSQL::Test::Utils;

my @members;

=item Patroni::Member->new($number, $etcd, @files)

Configures member C<db$number> with the text of these files.  A last file moves
all their addresses to the loopback interface, and makes the server small.

=cut

sub new
{
	my ($class, $number, $etcd, @files) = @_;
	my $self = bless {
		name => "db$number",
		home => PostgreSQL::Test::Utils::tempdir("db$number"),
		port => free_port(),
		api_port => free_port(),
	}, $class;

	push @files, encode_json($self->_overrides($number, $etcd));
	mkdir "$self->{home}/conf.d";
	append_to_file("$self->{home}/conf.d/$_.yml", $files[$_]) for 0 .. $#files;
	push @members, $self;
	return $self;
}

sub _overrides
{
	my ($self, $number, $etcd) = @_;
	my ($api, $server) = map { "$LOOPBACK:$_" } @$self{qw(api_port port)};

	return {
		name => $self->{name},
		etcd3 => { hosts => $etcd },
		restapi => { listen => $api, connect_address => $api },
		watchdog => { mode => 'off' },
		postgresql => {
			listen => $server,
			connect_address => $server,
			data_dir => "$self->{home}/data",
			pgpass => "$self->{home}/pgpass",
			basebackup => { checkpoint => 'fast' },
			parameters => {
				'leaf.worker_id' => $number,
				'leaf.segment_duration' => 1,
				fsync => 'off',
				shared_buffers => '16MB',
				unix_socket_directories => '',
			},
		},
	};
}

=item $member->name, $member->port, $member->api_port

=item $member->sql($sql)

Returns the rows, and dies on an error.

=cut

sub name { return shift->{name}; }
sub port { return shift->{port}; }
sub api_port { return shift->{api_port}; }

sub sql
{
	my ($self, $sql) = @_;
	return LeafTest::Session->new($self)->sql($sql);
}

# These two are for LeafTest::Session.
sub installed_command { return pop; }

sub connstr
{
	my ($self) = @_;
	return "host=$LOOPBACK port=$self->{port} dbname=postgres user=postgres password=change-me";
}

=item $member->api($path, $body)

Whether Patroni's REST API answers with a success.  With a body it is a POST.

=cut

sub api
{
	my ($self, $path, $body) = @_;
	my $http = HTTP::Tiny->new(no_proxy => $LOOPBACK);
	my $url = "http://$LOOPBACK:$self->{api_port}$path";

	return ($body ? $http->post($url, { content => encode_json($body) }) : $http->get($url))->{success};
}

=item $member->start

=cut

sub start
{
	my ($self) = @_;

	$self->{patroni} = start_daemon($self->{name}, 'patroni', "$self->{home}/conf.d");
	return;
}

=item $member->stop_sending

Suspends the WAL sender, so that the standby gets nothing more.

=cut

sub stop_sending
{
	my ($self) = @_;

	$self->{sender} = $self->sql('SELECT pid FROM pg_stat_replication');
	kill 'STOP', $self->{sender};
	return;
}

=item $member->crash

Ends Patroni and the server without a word to anyone.

=cut

sub crash
{
	my ($self) = @_;
	my $pid_file = "$self->{home}/data/postmaster.pid";

	kill_daemon(delete $self->{patroni} // return);
	kill 'QUIT', slurp_file($pid_file) =~ /\A(\d+)/ if -e $pid_file;
	kill 'KILL', delete $self->{sender} // ();
	return;
}

END
{
	local $? = $?;
	$_->crash for @members;
}

=back

=cut

1;
