# A worker ID changes hands in the middle of a long tick.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use POSIX qw(ceil);
use Test::More;
use Time::HiRes qw(time);

# One ID to a tick, and one worker ID to lease: any shared tick is a repeat.
my $LAYOUT = "'epoch=2024-01-01Z time=32 worker=1 sequence=0 tick=1s'";
my $DRAW = "snowflake_next_id($LAYOUT)";

my $allocator = start_allocator('allocator', clock => 1, conf => 'leaf.worker_lease = 1h');
my ($old, $new) =
  map { start_member($_, address($allocator), clock => 1, conf => 'leaf.worker_lease = 1h') } qw(old new);

# Sets clocks to so many seconds from a time.
sub set_clocks
{
	my ($time, $seconds, @servers) = @_;

	$_->set_clock($time + $seconds - time) for @servers;
	return;
}

sub time_of
{
	my ($id) = @_;
	return $allocator->sql("SELECT extract(epoch FROM snowflake_timestamp($id, $LAYOUT))");
}

sub lease
{
	my ($column) = @_;
	return $allocator->sql("SELECT extract(epoch FROM $column) FROM leaf_worker WHERE worker_id = 1");
}

# The new holder has used this layout before, so that only its lease can make it
# leave out a tick.
my $local = add_database($new, 'local', 'leaf.allocator' => '');
take($local, $DRAW);

# The lease is to end in the middle of a tick.
set_clocks(int(time) + 10, 0.5, $allocator, $old, $new);
my $holder = $old->session;
cmp_ok(time_of(take($holder, $DRAW)), '>=', lease('leased_from'), 'the first tick begins within the lease');

# Its holder is cut off, and draws in that tick.
my $end = lease('leased_until');
my $last_tick = ceil($end) - 1;
$allocator->sql(<<~'SQL');
	ALTER ROLE node NOLOGIN;
	SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = 'node'
	SQL
$holder->sql('SET leaf.refill_timeout = 100');
my $last = wait_until(
	'a draw is quick enough to fall in the tick',
	sub {
		set_clocks($last_tick, 0, $old);
		$holder->attempt("SELECT $DRAW")->{out};
	});
cmp_ok(time_of(record($DRAW, $last)), '==', $last_tick, "a tick that begins within the lease is the holder's");
times_out($holder, "SELECT $DRAW", qr/could not lease/, 'the next is not');
$old->stop;

$allocator->sql('ALTER ROLE node LOGIN');
my $successor = $new->session;
set_clocks($end, 0, $allocator, $new);
cmp_ok(time_of(take($successor, $DRAW)), '>=', $end, 'the next holder leaves the divided tick alone');

nothing_repeated();
done_testing();
