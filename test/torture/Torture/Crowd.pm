# Starts the clients and follows their journals: passes what they receive to the
# checker, judges their errors, and knows when all are being served.

package Torture::Crowd;

use strict;
use warnings FATAL => 'all';

use LeafTest;
use POSIX ();
use PostgreSQL::Test::Utils;
use Torture::Bookkeeper;
use Torture::Drawer;
use Torture::Editor;
use Torture::Scoper;

# The orders are the target of a symbolic link, which is cheap to read.
sub _orders_link
{
	return "$PostgreSQL::Test::Utils::tmp_check/orders";
}

sub _give_orders
{
	my ($orders) = @_;
	my $link = _orders_link();

	symlink $orders, "$link.new" and rename "$link.new", $link or die "could not replace $link: $!";
	return;
}

# The third gives up on every wait, so its timeouts need no explanation.
sub _drawers_for
{
	my ($server) = @_;
	my $name = $server->name;

	return (
		(map { Torture::Drawer->new(name => "$name-$_", server => $server) } 1, 2),
		Torture::Scoper->new(name => "$name-scoper", server => $server),
		Torture::Drawer->new(
			name => "$name-hasty",
			server => $server,
			settings => 'SET leaf.refill_timeout = 50; SET leaf.on_clock_rollback = wait;'
			  . 'SET statement_timeout = 200',
			tolerates => { 53000 => 1, 57014 => 1 }));
}

sub new
{
	my ($class, $cluster, $checker, $seed) = @_;
	my $self = bless { checker => $checker, surprises => [], errors => {} }, $class;
	my @pair = ($cluster->primary, $cluster->standby);
	my @clients = (
		(map { _drawers_for($_) } $cluster->servers),
		(map { Torture::Editor->new(name => "editor-$_", pair => \@pair, server => $pair[0]) } 1, 2),
		(map { Torture::Bookkeeper->new(name => "bookkeeper-$_", pair => \@pair, server => $pair[0]) } 1, 2));

	$pair[0]->sql("SET synchronous_commit = on; $_") for $Torture::Scoper::SET_UP, $Torture::Bookkeeper::SET_UP;
	_give_orders('all');
	$self->_spawn($_, ++$seed) for @clients;
	for my $server ($cluster->servers)
	{
		$self->{served_at}{ "$_ on " . $server->name } = 0 for @Torture::Drawer::GENERATORS;
	}
	return $self;
}

sub _spawn
{
	my ($self, $client, $seed) = @_;
	my $path = "$PostgreSQL::Test::Utils::log_path/$client->{name}.journal";

	open my $writer, '>', $path or die "could not create $path: $!";
	open my $reader, '<', $path or die "could not open $path: $!";
	my $pid = fork // die "could not fork: $!";

	# A child must not run the END blocks, which stop the servers.
	if ($pid == 0)
	{
		local @SIG{qw(INT TERM)} = ('DEFAULT') x 2;
		srand $seed;
		eval { $client->run($writer, sub { readlink _orders_link() }); 1 } or warn $@;
		POSIX::_exit(0);
	}
	push @{ $self->{members} }, { name => $client->{name}, pid => $pid, journal => $reader, unread => '' };
	$self->{served_at}{ $client->{name} } = 0;
	$self->{tolerated}{ $client->{name} } = $client->{tolerates};
	return;
}

# Lets clients of the server get these errors, until service has resumed.
sub expect
{
	my ($self, $server, @sqlstates) = @_;

	$self->{expected}{ $server->name }{$_} = 1 for @sqlstates;
	return;
}

sub _digest
{
	my ($self, $client, $event, %fields) = @_;

	if ($event eq 'draw') { $self->{checker}->add_draw(%fields, client => $client) }
	elsif ($event eq 'advance') { $self->{checker}->add_advance(%fields, client => $client) }
	elsif ($event eq 'served')
	{
		for my $at (@{ $self->{served_at} }{ $client, $fields{service} })
		{
			$at = $fields{started} if $fields{started} > ($at // 0);
		}
	}
	else
	{
		$self->{errors}{ $fields{sqlstate} }++;
		push @{ $self->{surprises} }, "$client on $fields{server}: $fields{sqlstate} $fields{message}"
		  unless $self->{expected}{ $fields{server} }{ $fields{sqlstate} }
		  || $self->{tolerated}{$client}{ $fields{sqlstate} };
	}
	return;
}

sub _read_journals
{
	my ($self) = @_;

	for my $member (@{ $self->{members} })
	{
		1 while sysread $member->{journal}, $member->{unread}, 1 << 16, length $member->{unread};
		my $lines = substr $member->{unread}, 0, rindex($member->{unread}, "\n") + 1, '';

		$self->_digest($member->{name}, split /\t/, $_, -1) for split /\n/, $lines;
	}
	return;
}

# Waits until every client, and every generator on every server, has completed a
# turn that begins after this call.
sub await_service
{
	my ($self) = @_;
	my $since = Torture::Client::now();
	my $served_at = $self->{served_at};
	my @waiting;

	eval {
		wait_until(
			'service resumes',
			sub {
				$self->_read_journals;
				@waiting = grep { $served_at->{$_} < $since } sort keys %$served_at;
				return !@waiting;
			});
	} or die $@, 'not served: ', join(', ', @waiting), "\n";
	delete $self->{expected};
	return;
}

# Has the clients whose names start with one of these use one generator alone,
# and the rest wait.  A mixed load hides some mistakes: its commits flush WAL
# that others forgot to, and it gets stuck early when the standby is away.
sub focus
{
	my ($self, $generator, @prefixes) = @_;
	my %chosen = map { $_ => 1 } @prefixes;

	_give_orders(join ' ', $generator, grep { $chosen{s/-.*//r} } map { $_->{name} } @{ $self->{members} });
	return;
}

sub pause
{
	_give_orders('nothing');
	return;
}

sub resume
{
	_give_orders('all');
	return;
}

sub stop
{
	my ($self) = @_;

	_give_orders('stop');
	waitpid $_->{pid}, 0 for @{ $self->{members} };
	$self->_read_journals;
	return;
}

# The errors that no fault explains.
sub surprises
{
	my ($self) = @_;
	return @{ $self->{surprises} };
}

# How often each SQLSTATE has been seen.
sub errors
{
	my ($self) = @_;
	return $self->{errors};
}

1;
