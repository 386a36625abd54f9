# A process that takes turns at a server until it is told to stop, and writes
# what happens to its journal: one event a line, as tab-separated keys and values.
#
# It works in the database "db" of its "server", or of whichever of a "pair" is
# the primary.  A subclass provides turn(), which returns the name of the service
# that it has had.  Given a generator, a turn uses no other.

package Torture::Client;

use strict;
use warnings FATAL => 'all';

use List::Util qw(pairmap);
use Time::HiRes qw(clock_gettime sleep CLOCK_MONOTONIC);
use Torture::Checker;
use Torture::Random;
use Torture::Schema;

my $RECONNECT_SECONDS = 0.1;
my $IDLE_SECONDS = 0.02;

# The limit to the size of a batch.  Only the first two tags promise order.
our %TAGS = (small => 100, growing => 50_000, cached => 50_000);

# All processes share this clock, and no fault moves it.
sub now
{
	return clock_gettime(CLOCK_MONOTONIC);
}

sub new
{
	my ($class, %fields) = @_;
	return bless { settings => '', db => 'postgres', %fields }, $class;
}

# $read_orders returns "stop", or a serial number and then either "all" or a
# generator followed by the only clients that are to go on.
sub run
{
	my ($self, $read_orders) = @_;
	my $obeyed = 0;

	while ((my $orders = $read_orders->()) ne 'stop')
	{
		my ($serial, $generator, @names) = split ' ', $orders;
		my $goes_on = $generator eq 'all' || grep { $_ eq $self->{name} } @names;

		if ($serial != $obeyed && ($goes_on || $self->wind_up))
		{
			$obeyed = $serial;
			$self->record(obeys => (serial => $serial));
		}
		if ($goes_on) { $self->_take_turn($generator eq 'all' ? undef : $generator) }
		else { sleep $IDLE_SECONDS }
	}
	delete $self->{session};
	return;
}

# Finishes what the client has begun, before it stands by; false to try again.
sub wind_up
{
	return 1;
}

sub connect
{
	my ($self) = @_;

	$self->{learned} = {};
	return $self->_connect_to_primary if $self->{pair};
	$self->{session} = eval { $self->{server}->session(db => $self->{db}) }
	  or die { sqlstate => '08006', message => $@ };
	return 1;
}

sub _connect_to_primary
{
	my ($self) = @_;

	for my $server (@{ $self->{pair} })
	{
		my $session = eval { $server->session(db => $self->{db}) } or next;

		next if $session->attempt('SELECT pg_is_in_recovery()')->{out} ne 'f';
		@$self{qw(server session)} = ($server, $session);
		@{ $self->{pair} } = ($server, grep { $_ != $server } @{ $self->{pair} });
		return 1;
	}
	return 0;
}

# Each session must ask anew: a standby that restarts may be further back.
sub is_updated
{
	my ($self) = @_;
	return $self->{learned}{is_updated} ||= $self->sql("SELECT $Torture::Schema::IS_UPDATED") eq 't';
}

# Returns what the function does, or nothing if it or connecting fails.
sub with_session
{
	my ($self, $work) = @_;
	my $result = eval { $self->{session} || $self->_open_session ? $work->() : undef };

	$self->_recover($@) if $@;
	sleep $RECONNECT_SECONDS unless $self->{session};
	return $result;
}

sub _take_turn
{
	my ($self, $generator) = @_;
	my $started = now();
	my $service = $self->with_session(sub { $self->turn($generator) });

	$self->record(served => (service => $service, started => $started)) if $service;
	return;
}

# Faults spare a connection until it has this name.
sub _open_session
{
	my ($self) = @_;

	$self->connect or return 0;
	$self->sql("$self->{settings}; SET application_name = '$self->{name}'");
	return 1;
}

# Anything but a query's outcome is a mistake of ours, and no fault explains it.
sub _recover
{
	my ($self, $error) = @_;

	$error = { sqlstate => 'none', message => $error } unless ref $error;
	$self->record(error => (%$error{qw(sqlstate message)}, server => $self->{server}->name));
	delete $self->{session} if $self->{session} && $self->{session}->attempt('ROLLBACK')->{sqlstate};
	return;
}

sub record
{
	my ($self, $event, %fields) = @_;

	$fields{space} .= " in $self->{db}" if $fields{space} && $self->{db} eq 'alone';
	syswrite $self->{journal},
	  join("\t", $event, pairmap { defined $b ? ($a, $b =~ tr/\t\n/  /r) : () } %fields) . "\n"
	  or die "could not write the journal: $!";
	return;
}

# Returns the rows, or dies with the outcome.
sub sql
{
	my ($self, $sql) = @_;
	my $result = $self->{session}->attempt($sql);

	die $result if $result->{sqlstate};
	return $result->{out};
}

# Returns a new act.  Whatever undoes the work of the same transaction, be it a
# rollback, a crash or a failover, takes the act's row with it; so the table tells
# in the end which IDs were undone.
sub witness
{
	my ($self) = @_;
	my $act = "$self->{name}/" . ++$self->{acts};

	$self->sql("INSERT INTO witness VALUES ('$act')");
	return $act;
}

# From now on, the primary has promised no ID below this one.
sub record_advance
{
	my ($self, $space, $at_least, $act) = @_;
	my $now = now();

	$self->record(advance =>
		  (space => $space, scope => 'primary', at_least => $at_least, act => $act, started => $now, ended => $now));
	return;
}

# Returns a query's one value, then its times and the database in which it ran.
# A standby is a database of its own until it is promoted.
sub observe
{
	my ($self, $expression) = @_;
	my $name = $self->{server}->name;
	my $started = now();
	my ($in_recovery, $value) = split /\|/, $self->sql("SELECT pg_is_in_recovery(), $expression");

	return ($value, started => $started, ended => now(), scope => $in_recovery eq 't' ? $name : $self->_writable_scope);
}

sub _writable_scope
{
	my ($self) = @_;
	return $self->{server}->name =~ s/^(east|west)$/primary/r;
}

# Returns the draw, for the caller to record.
sub try_insert
{
	my ($self, $table) = @_;
	my $started = now();
	my $ids = $self->sql("INSERT INTO $table SELECT FROM generate_series(1, ${\ size_up_to(30)}) RETURNING id");

	return (
		kind => "$table key",
		space => $table,
		scope => $self->_writable_scope,
		runs => Torture::Checker::to_runs($ids =~ tr/\n/,/r),
		started => $started,
		ended => now());
}

sub insert_rows
{
	my ($self, $table, $act) = @_;
	return $self->record(draw => ($self->try_insert($table), act => $act));
}

# A wait for the standby that is cancelled ends in a warning, and in no promise.
sub commit
{
	my ($self) = @_;
	my $result = $self->{session}->attempt('COMMIT');

	die $result if $result->{sqlstate};
	return $result->{err} eq '';
}

# Evaluates a call repeatedly, in one statement; returns as observe() does.
sub observe_batch
{
	my ($self, $call, $limit) = @_;
	my $size = size_up_to($limit);
	my ($array, %draw) = $self->observe("ARRAY(SELECT $call FROM generate_series(1, $size))");

	return (Torture::Checker::to_runs($array =~ tr/{}//dr), %draw);
}

sub draw_segment_ids
{
	my ($self, $tag, $act) = @_;
	my ($runs, %draw) = $self->observe_batch("leaf_next_id('$tag')", $TAGS{$tag} // $TAGS{small});
	my $kind = $self->{db} eq 'postgres' ? 'segment' : 'unshared segment';

	delete $draw{scope} if $tag eq 'cached';
	$self->record(draw => (%draw, kind => $kind, space => $tag, runs => $runs, act => $act));
	return;
}

# Returns the ID.  Unlike the others it makes no random choice.
sub draw_one
{
	my ($self, $tag) = @_;
	my ($id, %draw) = $self->observe("leaf_next_id('$tag')");

	$self->record(draw => (%draw, kind => 'segment', space => $tag, runs => "$id-$id"));
	return $id;
}

sub draw_block
{
	my ($self, $tag, $act) = @_;
	my ($range, %draw) = $self->observe("leaf_reserve('$tag', " . size_up_to(1e6) . ')');
	my ($first, $end) = $range =~ /(\d+),(\d+)/;

	delete $draw{scope};
	$self->record(draw => (%draw, kind => 'block', space => $tag, runs => "$first-" . ($end - 1), act => $act));
	return;
}

1;
