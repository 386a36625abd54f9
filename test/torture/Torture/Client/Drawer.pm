# A client that draws every kind of ID from one server, in transactions that it
# often rolls back.

package Torture::Client::Drawer;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Client';

use List::Util qw(shuffle);
use Torture::Random;

my @TAGS = sort keys %Torture::Client::TAGS;

# The narrow layout fills its milliseconds, and the coarse one its longer ticks.
my $EPOCH = 'epoch=2020-01-01T00:00:00.000Z';
my %LAYOUTS = (
	default => { kind => 'snowflake', worker_shift => 12, batch => 8000, argument => '' },
	narrow => {
		kind => 'snowflake',
		worker_shift => 3,
		batch => 50,
		argument => "'$EPOCH time=41 worker=10 sequence=3'"
	},
	coarse => {
		kind => 'coarse snowflake',
		worker_shift => 0,
		batch => 200,
		argument => "'$EPOCH time=39 worker=10 sequence=8 tick=40ms order=time/sequence/worker'"
	});

our @GENERATORS = (@TAGS, sort(keys %LAYOUTS), qw(block uuid));

# Order is promised for each worker ID, and that may change within a batch.
sub _draw_snowflake_ids
{
	my ($self, $name) = @_;
	my $layout = $LAYOUTS{$name};
	my ($runs, %draw) = $self->observe_batch("snowflake_next_id($layout->{argument})", $layout->{batch});
	my %runs_of;

	push @{ $runs_of{ (split /-/)[0] >> $layout->{worker_shift} & 1023 } }, $_ for split ' ', $runs;
	$self->record(draw =>
		  (%draw, kind => $layout->{kind}, space => $name, scope => "$draw{scope} $_", runs => "@{ $runs_of{$_} }"))
	  for keys %runs_of;
	return;
}

# UUIDs rise until the server's shared memory is made anew, with a new checkpointer.
sub _draw_uuids
{
	my ($self) = @_;
	my $start = $self->{learned}{start} ||=
	  $self->sql("SELECT pid || ' ' || backend_start FROM pg_stat_activity WHERE backend_type = 'checkpointer'")
	  or return;
	my ($uuids, %draw) = $self->observe("ARRAY(SELECT leaf_uuidv7() FROM generate_series(1, ${\ size_up_to(100)}))");

	$self->record(uuids => (%draw, scope => $self->{server}->name . " with checkpointer $start", uuids => $uuids =~ tr/{}//dr));
	return;
}

sub turn
{
	my ($self, $generator) = @_;
	my $agenda = $self->{agenda} //= [];
	my $rolls_back = chance(0.3);

	@$agenda = shuffle @GENERATORS unless @$agenda;
	$generator //= shift @$agenda;

	$self->sql(one_of('BEGIN', 'BEGIN; SAVEPOINT s')) if $rolls_back;
	if ($generator eq 'block') { $self->draw_block(one_of(@TAGS)) }
	elsif ($generator eq 'uuid') { $self->_draw_uuids }
	elsif ($LAYOUTS{$generator}) { $self->_draw_snowflake_ids($generator) }
	else { $self->draw_segment_ids($generator) }
	$self->sql('ROLLBACK') if $rolls_back;

	pause_up_to(0.01);
	return "$generator on " . $self->{server}->name;
}

1;
