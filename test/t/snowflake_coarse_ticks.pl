# Layouts whose tick is longer than a millisecond, under load, restarts and
# steps of the clock.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $SECONDS = "'epoch=2024-01-01T00:00:00.25Z time=32 sequence=2 tick=1s'";

my $node = start_node('main', clock => 1, conf => 'leaf.max_clock_rollback = 0');
my @sessions = ($node->session, add_database($node, 'other'));

# Their ticks overlap in part, so these must not share a sequence.
my @layouts = ('sonyflake', map { "epoch=2024-01-01T00:00:00.00${_}Z sequence=8 tick=10ms" } 3, 7);
my $columns = join ',', map { "snowflake_next_id('$_')" } @layouts;
$_->submit("SELECT $columns FROM generate_series(1, 4000)") for @sessions;
my @outputs = map { $_->output } @sessions;
for my $i (0 .. $#layouts)
{
	my @drawn = map {
		[ map { (split /\|/)[$i] } split /\n/ ]
	} @outputs;

	all_unique([ map { @$_ } @drawn ], "$layouts[$i]: databases with one worker ID do not collide");
	all_rising($drawn[0], 'IDs rise');
}
is($node->sql('SELECT last_timestamp <= clock_timestamp() FROM snowflake_status'),
	't', 'load has not pushed IDs ahead of the clock');

# A restart takes less than a tick, and one database's horizon does not cover
# the other.
my (@ids, @ahead);
my $offset = 0;
for my $db (qw(postgres other postgres))
{
	my ($id, $is_ahead) = split /\|/, $node->sql(<<~"SQL", db => $db);
		SELECT id, snowflake_timestamp(id, $SECONDS) > clock_timestamp() FROM snowflake_next_id($SECONDS) id
		SQL

	push @ids, $id;
	push @ahead, $id if $is_ahead eq 't';
	$node->crash_restart;

	# However long that took, it is now early in the same tick.
	$offset += $node->sql("SELECT extract(epoch FROM snowflake_timestamp($id, $SECONDS) - now()) + 0.1");
	$node->set_clock($offset);
}
all_rising(\@ids, 'IDs rise over restarts within a tick, whichever database draws');
is_deeply(\@ahead, [], 'and none is ahead of the clock');

my $session = $node->session(options => '-c leaf.max_clock_rollback=1h');
$node->set_clock($offset - 600);
push @ids, take($session, "snowflake_next_id($SECONDS)", 5);
all_rising(\@ids, 'and with the clock set back, beyond a full tick');
is($ids[-1] >> 12, ($ids[2] >> 12) + 2, 'time then moves on one tick at a time');
fails_with($node->attempt("SELECT snowflake_next_id($SECONDS)"),
	'58000', qr/clock is \d{3}\.\d+ s behind/, 'the limit holds');

$node->sql('SELECT snowflake_reset_clock()');
is($node->sql("SELECT snowflake_timestamp(snowflake_next_id($SECONDS), $SECONDS) <= clock_timestamp()"),
	't', 'a reset reaches such a layout too');

$session->submit("SELECT count(snowflake_next_id($SECONDS)) FROM generate_series(1, 100000)")
  ->wait_until_blocked('Extension');
is($node->sql(<<~'SQL'), 400, 'a full tick holds up no other layout of its width');
	SELECT count(snowflake_next_id('epoch=2024-01-01Z sequence=2'))
	     + count(snowflake_next_id('epoch=2024-01-01Z sequence=2 tick=2ms'))
	FROM generate_series(1, 200)
	SQL
$node->sql('SELECT pg_cancel_backend(' . $session->pid . ')');
fails_with($session->result, '57014', qr/user request/, 'the wait for a tick can be cancelled');

# Behind a horizon in the future, draws take a place and fail without waiting.
$node->sql("SELECT setval('leaf_horizon', 9000000000000)", db => 'other');
fails_with($node->attempt(<<~'SQL', db => 'other'), '53400', qr/too many.*4096/s, 'the number of ticks has a limit');
	DO $$ BEGIN
	    FOR n IN -1..4096 LOOP
	        BEGIN
	            PERFORM snowflake_next_id(CASE WHEN n < 0 THEN 'default' ELSE
	                format('epoch=%s tick=%sms', 1700000000000 + n % 100, 100 + n / 100) END::snowflake_layout);
	        EXCEPTION WHEN system_error THEN
	        END;
	    END LOOP;
	END $$
	SQL
is($node->attempt("SELECT snowflake_next_id('epoch=2024-01-01Z sequence=2 tick=2ms')")->{err},
	'', 'which does not stop layouts that are in use');

done_testing();
