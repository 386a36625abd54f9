# The checker of "make torture" finds what it should, and excuses only IDs that
# were undone.

use strict;
use warnings FATAL => 'all';

use lib 'test/torture';

use Test::More;
use Torture::Checker;

# Draws take place one after another unless they say otherwise.  The act "kept"
# survives, and any other is undone.
sub verdict_is
{
	my ($name, $draws, $repeats, $inversions) = @_;
	my $checker = Torture::Checker->new;
	my $time = 0;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	for my $fields (@$draws)
	{
		my %draw = (
			kind => 'segment', space => 'tag', scope => 'primary', client => 'client',
			started => $time++, ended => $time++, %$fields);

		my $add = $draw{at_least} ? 'add_advance' : $draw{uuids} ? 'add_uuids' : 'add_draw';

		$checker->$add(%draw);
	}
	$checker->set_survivors('kept');
	return is_deeply([ map { [ map { /(\d+)/ } @$_ ] } [ $checker->repeats ], [ $checker->inversions ] ],
		[ $repeats, $inversions ], $name);
}

sub ids
{
	my ($list, %fields) = @_;
	return { runs => Torture::Checker::to_runs($list), %fields };
}

sub block
{
	my ($runs) = @_;
	return { runs => $runs, kind => 'block', scope => undef };
}

is(Torture::Checker::to_runs('1,2,3,7,7,8,5'), '1-3 7-7 7-8 5-5', 'runs keep repeats and order');

verdict_is('rising IDs pass', [ ids('1,2,3'), ids('4,9'), block('5-8'), ids('10') ], [], []);
verdict_is('a repeat between draws', [ ids('1,2,3'), ids('3,4') ], [3], [3]);
verdict_is('a repeat within a draw', [ ids('1,2,2') ], [2], [2]);
verdict_is('a repeat between servers', [ ids('1,2,3'), ids('2', scope => 'node') ], [2], []);
verdict_is('repeats inside a block', [ block('1-100'), ids('5'), ids('100,101') ], [ 5, 100 ], []);
verdict_is('tags do not collide', [ ids('1,2'), ids('1', space => 'other') ], [], []);

my ($big, $bigger) = qw(9223372036854775001 9223372036854775002);
verdict_is('large IDs stay apart', [ ids($big), ids($bigger) ], [], []);
verdict_is('large IDs keep their order', [ ids($bigger), ids($big) ], [], [$big]);
verdict_is('a large ID repeated', [ ids("$big,$bigger"), block("$bigger-$bigger") ], [$bigger], []);

verdict_is('an inversion between draws', [ ids('1,9'), ids('5'), ids('6') ], [], [ 5, 6 ]);
verdict_is('an inversion within a draw', [ ids('1,9,5') ], [], [5]);
verdict_is('concurrent draws have no order', [ ids('9', ended => 10), ids('5') ], [], []);
verdict_is('an ID below an advance', [ { at_least => 10 }, ids('9,10') ], [], [9]);
verdict_is('an ID at an advance', [ { at_least => 10 }, ids('10') ], [], []);

verdict_is('undone IDs may come again', [ ids('1,2', act => 'lost'), ids('1,2') ], [], []);
verdict_is('but not under the same act', [ ids('1', act => 'lost'), ids('1', act => 'lost') ], [1], [1]);
verdict_is('nor if the act survived', [ ids('1', act => 'kept'), ids('1') ], [1], [1]);
verdict_is('undone IDs must have been new', [ ids('1'), ids('1', act => 'lost') ], [1], [1]);
verdict_is('an undone advance binds nobody else', [ { at_least => 10, act => 'lost' }, ids('9') ], [], []);
verdict_is('one that survived does', [ { at_least => 10, act => 'kept' }, ids('9') ], [], [9]);
verdict_is('giving back unused IDs passes', [ ids('1,2'), block('21-30'), ids('3'), ids('31') ], [], []);
verdict_is('giving back a block does not', [ ids('1,2'), block('21-30'), ids('3'), ids('21') ], [21], []);

# A tick is the milliseconds, times 2^20, plus the counter.
sub uuids
{
	my ($scope, @parts) = @_;

	return {
		scope => $scope,
		uuids => join ',',
		map { sprintf '%08x-%04x-7%03x-%04x-%012x', $_->[0] >> 16, $_->[0] & 0xFFFF, $_->[1] >> 8, 0x8000 | ($_->[1] & 0xFF) << 6, $_->[2] } @parts
	};
}

my $ms = 1_800_000_000_000;
my $tick = $ms << 20;
verdict_is('rising UUIDs pass', [ uuids('east', [ $ms, 255, 9 ], [ $ms, 256, 8 ]), uuids('east', [ $ms + 1, 0, 7 ]) ], [], []);
verdict_is('a UUID out of order', [ uuids('east', [ $ms, 300, 1 ]), uuids('east', [ $ms, 5, 2 ]) ], [], [ $tick + 5 ]);
verdict_is('random bits do not make up for a tick used twice', [ uuids('east', [ $ms, 0, 1 ], [ $ms, 0, 2 ]) ], [$tick], [$tick]);
verdict_is('two servers may share a tick', [ uuids('east', [ $ms, 0, 1 ]), uuids('west', [ $ms, 0, 2 ]) ], [], []);

my $checker = Torture::Checker->new;
my %when = (client => 'client', started => 0, ended => 1);
$checker->add_uuids(%when, %{ uuids($_, [ 1, 0, 1 ]) }) for qw(east west);
is_deeply([ $checker->repeats ], ['00000000000170008000000000000001 is a UUID that came twice'], 'but not a UUID');

$checker->add_draw(%when, space => 'tag', %$_) for ids('1,2,7', kind => 'scoped'), block('10-99');
is_deeply($checker->counts, { UUID => 2, scoped => 3, block => 1 }, 'IDs are counted by generator, and blocks whole');

done_testing();
