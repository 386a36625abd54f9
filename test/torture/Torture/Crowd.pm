# Starts the clients and follows their journals: passes what they receive to the
# checker, judges their errors, and knows when all are being served.

package Torture::Crowd;

use strict;
use warnings FATAL => 'all';

use LeafTest;
use POSIX ();
use PostgreSQL::Test::Utils;
use Torture::Client::Bookkeeper;
use Torture::Client::Drawer;
use Torture::Client::Editor;
use Torture::Client::Idler;
use Torture::Client::Inserter;
use Torture::Client::Scoper;
use Torture::Client::Sequencer;
use Torture::Client::Writer;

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
		(map { Torture::Client::Drawer->new(name => "$name-$_", server => $server) } 1, 2),
		Torture::Client::Scoper->new(name => "$name-scoper", server => $server),
		Torture::Client::Drawer->new(
			name => "$name-hasty",
			server => $server,
			settings => 'SET leaf.refill_timeout = 50; SET leaf.on_clock_rollback = wait;'
			  . 'SET statement_timeout = 200',
			tolerates => { 53000 => 1, 57014 => 1 }));
}

sub _followers_of
{
	my (@pair) = @_;
	my $follower = sub {
		my ($class, $name, %fields) = @_;
		return "Torture::Client::$class"->new(name => $name, pair => \@pair, server => $pair[0], %fields);
	};
	my @tags = sort keys %Torture::Client::TAGS;

	return (
		(map { $follower->(Editor => "editor-$_") } 1, 2),
		(map { $follower->(Bookkeeper => "bookkeeper-$_") } 1, 2),
		$follower->(Sequencer => 'sequencer'),
		$follower->(Idler => 'idler', tags => ['idle']),
		$follower->(Editor => 'editor-alone', db => 'alone', rest => 0.2),
		(map { $follower->(Idler => "alone-$_", db => 'alone', tags => \@tags) } 1, 2),
		(map { $follower->(Inserter => "inserter-$_", db => 'alone') } 1, 2));
}

sub _others_in
{
	my ($cluster) = @_;
	my $node = $cluster->node;

	return (
		Torture::Client::Sequencer->new(name => 'sequencer-node', server => $node),
		(map { Torture::Client::Writer->new(name => "guest-$_", server => $node, db => 'guest', table => 'guests') } 1, 2),
		(map { Torture::Client::Writer->new(name => 'peer-' . $_->name, server => $_, table => 'peers') } $cluster->peers));
}

sub new
{
	my ($class, $cluster, $checker, $seed) = @_;
	my $self = bless { checker => $checker, surprises => [], errors => {}, give_backs => {} }, $class;

	$self->resume;
	$self->_spawn($_, ++$seed)
	  for (map { _drawers_for($_) } $cluster->servers), _followers_of($cluster->primary, $cluster->standby),
	  _others_in($cluster);
	$self->{visitors_journal} = $self->_open_journal('visitors');
	for my $server ($cluster->servers)
	{
		$self->{served_at}{ "$_ on " . $server->name } = 0 for @Torture::Client::Drawer::GENERATORS;
	}
	return $self;
}

# Returns the end to write to.
sub _open_journal
{
	my ($self, $name) = @_;
	my $path = "$PostgreSQL::Test::Utils::log_path/$name.journal";

	open my $writer, '>', $path or die "could not create $path: $!";
	open my $reader, '<', $path or die "could not open $path: $!";
	push @{ $self->{journals} }, { name => $name, file => $reader, unread => '' };
	return $writer;
}

sub _spawn
{
	my ($self, $client, $seed) = @_;

	$client->{journal} = $self->_open_journal($client->{name});
	my $pid = fork // die "could not fork: $!";

	# A child must not run the END blocks, which stop the servers.
	if ($pid == 0)
	{
		local @SIG{qw(INT TERM)} = ('DEFAULT') x 2;
		srand $seed;
		eval { $client->run(sub { readlink _orders_link() }); 1 } or warn $@;
		POSIX::_exit(0);
	}
	$self->{members}{ $client->{name} } = { pid => $pid, tolerates => $client->{tolerates}, obeys => 0 };
	$self->{served_at}{ $client->{name} } = 0;
	return;
}

# Returns a connected client for a fault's own use.  Faults spare it.
sub visitor
{
	my ($self, $server, $db) = @_;
	my $client = Torture::Client->new(
		name => 'visitor-' . ++$self->{visitors},
		server => $server,
		db => $db // 'postgres',
		journal => $self->{visitors_journal});

	$client->connect;
	return $client;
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
	elsif ($event eq 'uuids') { $self->{checker}->add_uuids(%fields, client => $client) }
	elsif ($event eq 'give_back') { $self->{give_backs}{ $fields{db} }++ }
	elsif ($event eq 'obeys') { $self->{members}{$client}{obeys} = $fields{serial} }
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
		  || $self->{members}{$client}{tolerates}{ $fields{sqlstate} };
	}
	return;
}

sub _read_journals
{
	my ($self) = @_;

	for my $journal (@{ $self->{journals} })
	{
		1 while sysread $journal->{file}, $journal->{unread}, 1 << 16, length $journal->{unread};
		my $lines = substr $journal->{unread}, 0, rindex($journal->{unread}, "\n") + 1, '';

		$self->_digest($journal->{name}, split /\t/, $_, -1) for split /\n/, $lines;
	}
	return;
}

# Follows the journals until the function names nothing that is missing.
sub await
{
	my ($self, $what, $find_missing) = @_;
	my @missing;

	eval {
		wait_until($what, sub { $self->_read_journals; !(@missing = $find_missing->()) });
	} or die $@, 'missing: ', join(', ', sort @missing), "\n";
	return;
}

# Waits until every client, and every generator on every server, has completed a
# turn that begins after this call; or until there is an error that ends the run.
sub await_service
{
	my ($self) = @_;
	my $since = Torture::Client::now();
	my $served_at = $self->{served_at};

	$self->await('service resumes', sub { $self->surprises ? () : grep { $served_at->{$_} < $since } keys %$served_at });
	printf "# service was awaited from %.4f to %.4f\n", $since, Torture::Client::now();
	delete $self->{expected};
	return;
}

# Waits until no client does anything that the latest orders do not allow.
sub await_obedience
{
	my ($self) = @_;
	my $members = $self->{members};

	$self->await('the clients obey', sub { grep { $members->{$_}{obeys} < $self->{serial} } keys %$members });
	return;
}

# Has the clients whose names start with one of these use one generator alone,
# and the rest wait.  A mixed load hides some mistakes: its commits flush WAL
# that others forgot to, and it gets stuck early when the standby is away.
sub focus
{
	my ($self, $generator, @prefixes) = @_;
	my %chosen = map { $_ => 1 } @prefixes;

	_give_orders(join ' ', ++$self->{serial}, $generator, grep { $chosen{s/-.*//r} } keys %{ $self->{members} });
	return;
}

sub pause
{
	return shift->focus('nothing');
}

sub resume
{
	return shift->focus('all');
}

sub stop
{
	my ($self) = @_;

	_give_orders('stop');
	waitpid $_->{pid}, 0 for values %{ $self->{members} };
	$self->_read_journals;
	return;
}

# The errors that no fault explains.
sub surprises
{
	my ($self) = @_;
	return @{ $self->{surprises} };
}

# How many times a client has seen max_id fall in this database.
sub give_backs
{
	my ($self, $db) = @_;
	return $self->{give_backs}{$db} // 0;
}

# How often each SQLSTATE has been seen.
sub errors
{
	my ($self) = @_;
	return $self->{errors};
}

1;
