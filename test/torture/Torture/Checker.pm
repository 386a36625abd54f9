# Finds repeated and misordered IDs in what the clients have received.
#
# A draw is a hash that describes the result of one statement:
#
#   kind     its generator, such as "segment" or "block"
#   space    the tag or layout, within which IDs must be unique
#   scope    the draws of its space with which it must be in order, if any
#   runs     its IDs in the order received, as from to_runs()
#   started  a time before the statement was sent
#   ended    a time after its result arrived
#   client   who received it
#   act      if its transaction held the tag's row, the act that gave it the row
#
# The IDs of an act that did not survive are undone: they may be handed out
# again, but must themselves have been new and in order.  That is the only
# exception.

package Torture::Checker;

use strict;
use warnings FATAL => 'all';

# First ID, last ID and number of the draw.  These sort as strings.
my $RUN = 'Q> Q> N';
my $RUN_BYTES = length pack $RUN, 0, 0, 0;

# Turns "1,2,3,7" into "1-3 7-7".
sub to_runs
{
	my ($first, @rest) = split /,/, shift;
	my ($runs, $last) = ($first, $first + 0);

	for my $id (@rest)
	{
		$runs .= "-$last $id" if $id != $last + 1;
		$last = $id + 0;
	}
	return "$runs-$last";
}

sub new
{
	my ($class) = @_;
	return bless { draws => [], disordered => [], count => {}, uuids => '' }, $class;
}

sub add_draw
{
	my ($self, %draw) = @_;
	my @bounds = split /[- ]/, delete $draw{runs};
	my $number = push(@{ $self->{draws} }, \%draw) - 1;

	$draw{first} = $bounds[0];
	while (my ($first, $last) = splice @bounds, 0, 2)
	{
		push @{ $self->{disordered} }, "$first follows $draw{last} in " . _describe(\%draw)
		  if $draw{scope} && defined $draw{last} && $first <= $draw{last};
		$draw{last} = $last;
		$self->{runs}{ $draw{space} } .= pack $RUN, $first, $last, $number;
		$self->{count}{ $draw{kind} } += $last - $first + 1 if $draw{kind} ne 'block';
	}
	$self->{count}{block}++ if $draw{kind} eq 'block';
	$self->_add_to_scope(\%draw);
	return;
}

# The time and the counter of a version 7 UUID, as one number.  The time's upper
# bits, which are 0 until the year 2248, make room for the counter.
sub _tick_of
{
	my ($high, $low) = unpack 'Q> Q>', shift;
	return ($high >> 16 << 12 | $high & 0xFFF) << 8 | $low >> 54 & 0xFF;
}

# Takes a draw with a list of "uuids" instead of a space and runs.  They must be
# unique anywhere, and their ticks must rise within the scope.
sub add_uuids
{
	my ($self, %draw) = @_;
	my @uuids = map { pack 'H*', tr/-//dr } split /,/, delete $draw{uuids};

	$self->{uuids} .= join '', @uuids;
	$self->add_draw(%draw, kind => 'UUID', space => "UUIDs of $draw{scope}", runs => to_runs(join ',', map { _tick_of($_) } @uuids));
	return;
}

# Takes a draw with "at_least" instead of runs: later IDs must not be lower.
sub add_advance
{
	my ($self, %advance) = @_;

	$self->_add_to_scope({ %advance, kind => 'advance', last => $advance{at_least} - 1 });
	return;
}

sub _add_to_scope
{
	my ($self, $draw) = @_;

	push @{ $self->{scopes}{"$draw->{space} $draw->{scope}"} }, $draw if $draw->{scope};
	return;
}

# How many IDs there are of each kind.  A block counts as one.
sub counts
{
	my ($self) = @_;
	return $self->{count};
}

sub set_survivors
{
	my ($self, @acts) = @_;

	$self->{survived} = { map { $_ => 1 } @acts };
	return;
}

sub _is_undone
{
	my ($self, $draw) = @_;
	return $draw->{act} && !$self->{survived}{ $draw->{act} };
}

sub _may_come_again
{
	my ($self, $draw, $again) = @_;

	return $self->_is_undone($draw)
	  && $draw->{act} ne ($again->{act} // '')
	  && $draw->{started} < $again->{ended};
}

sub _describe
{
	my ($draw) = @_;

	return sprintf '%s of "%s" by %s from %.4f to %.4f%s',
	  @$draw{qw(kind space client started ended)},
	  $draw->{act} ? " under act $draw->{act}" : '';
}

sub _repeated_uuids
{
	my ($self) = @_;
	my @sorted = sort(unpack '(a16)*', $self->{uuids});

	return map { unpack('H*', $sorted[$_]) . ' is a UUID that came twice' } grep { $sorted[$_] eq $sorted[ $_ - 1 ] } 1 .. $#sorted;
}

# Returns a message for each pair of runs that overlap, and of equal UUIDs.
sub repeats
{
	my ($self) = @_;
	my @found = $self->_repeated_uuids;

	for my $runs (values %{ $self->{runs} })
	{
		my @open;

		for my $run (sort(unpack "(a$RUN_BYTES)*", $runs))
		{
			my ($first, $last, $number) = unpack $RUN, $run;
			my $draw = $self->{draws}[$number];

			@open = grep { $_->{last} >= $first } @open;
			for my $other (map { $_->{draw} } @open)
			{
				next if $self->_may_come_again($draw, $other) || $self->_may_come_again($other, $draw);
				push @found, "$first is in " . _describe($other) . ' and in ' . _describe($draw);
			}
			push @open, { last => $last, draw => $draw };
		}
	}
	return @found;
}

# Returns a message for each draw that is not above all that ended before it.
sub inversions
{
	my ($self) = @_;

	return @{ $self->{disordered} }, map { $self->_inversions_among($_) } values %{ $self->{scopes} };
}

sub _inversions_among
{
	my ($self, $draws) = @_;
	my @by_end = sort { $a->{ended} <=> $b->{ended} } @$draws;
	my @found;

	# An undone draw binds only those of its own act; the rest are under ''.
	my %highest;

	for my $draw (sort { $a->{started} <=> $b->{started} } grep { defined $_->{first} } @$draws)
	{
		while ($by_end[0]{ended} < $draw->{started})
		{
			my $earlier = shift @by_end;
			my $top = \$highest{ $self->_is_undone($earlier) ? $earlier->{act} : '' };

			$$top = $earlier if !$$top || $earlier->{last} > $$top->{last};
		}
		push @found,
		  map { "$draw->{first} in " . _describe($draw) . " follows $_->{last} in " . _describe($_) }
		  grep { $_ && $_->{last} >= $draw->{first} } @highest{ '', $draw->{act} || () };
	}
	return @found;
}

1;
