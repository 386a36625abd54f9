# The clock steps while the server runs.  Steps and limits are long, so that a
# slow machine cannot outlast them.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main', clock => 1, conf => "leaf.max_clock_rollback = '1h'");
my $session = $node->session;
my @ids;

# Returns how many milliseconds a new ID is ahead of the clock, at least.
sub draw_lead
{
	my ($id, $lead) = split /\|/, $session->sql(<<~'SQL');
		SELECT id, extract(epoch FROM snowflake_timestamp(id) - clock_timestamp()) * 1000
		FROM snowflake_next_id() id
		SQL
	push @ids, $id;
	return $lead;
}

sub status
{
	my ($expression) = @_;
	return $node->sql("SELECT $expression FROM snowflake_status");
}

# Policy "continue"
draw_lead();
$node->set_clock(-600);
cmp_ok(draw_lead(), '>', 300_000, 'continue does not wait for the clock');
cmp_ok(($ids[1] >> 22) - ($ids[0] >> 22), '<=', 1, 'it goes on from the last timestamp');
is(status("clock_behind BETWEEN '5 min' AND '10 min', clock_steps_seen"),
	't|1', 'the status shows the step');

$node->set_clock(-7200);
for my $policy (qw(wait continue))
{
	fails_with(
		$session->attempt("SET leaf.on_clock_rollback = $policy; SELECT snowflake_next_id()"),
		'58000',
		qr/clock is 7[012]\d\d\.\d{3} s behind.*allows 3600\.000 s.*snowflake_reset_clock/s,
		"beyond the limit, $policy fails and says how far");
}
is(status("clock_behind > '1 h', clock_steps_seen"), 't|2', 'the status works meanwhile');

$node->set_clock(0);
cmp_ok(draw_lead(), '<=', 0, 'draws follow the clock again once it is corrected');
is(status('clock_behind, clock_steps_seen'), '00:00:00|2', 'a step forward is not counted');

# Policy "wait"
$session->sql('SET leaf.on_clock_rollback = wait');
$node->set_clock(-0.3);
cmp_ok(draw_lead(), '<=', 0, 'wait lets the clock catch up');

$node->set_clock(-600);
$session->submit('SELECT snowflake_next_id()')->wait_until_blocked('Extension');
$node->sql('SELECT pg_cancel_backend(' . $session->pid . ')');
fails_with($session->result, '57014', qr/user request/, 'the wait sleeps, and can be cancelled');

fails_with(
	$node->attempt(
		"SET statement_timeout = '100ms'; SELECT snowflake_next_id()",
		options => '-c leaf.on_clock_rollback=wait'),
	'57014',
	qr/statement timeout/,
	'it obeys statement_timeout');

$session->submit('SELECT snowflake_next_id()')->wait_until_blocked('Extension');
$node->set_clock(0);
push @ids, $session->output;
all_rising(\@ids, 'it ends when the clock is corrected, and IDs have risen throughout');

# With one ID to a millisecond, every millisecond is full.
my $narrow = "'epoch=2024-01-01Z worker=0 sequence=0'";
my $burst = "SELECT snowflake_next_id($narrow) FROM generate_series(1, 500)";
my $offset = 0;

# Sets the clock amid draws that go on until one of them has seen the step.
sub step_amid_draws
{
	my ($policy, $seconds) = @_;
	my $steps = status('clock_steps_seen');

	$session->submit(<<~"SQL")->wait_until_blocked('Extension');
		SET leaf.on_clock_rollback = $policy;
		WITH RECURSIVE drawn (id) AS (
		    SELECT snowflake_next_id($narrow)
		    UNION ALL
		    SELECT snowflake_next_id($narrow) FROM drawn
		    WHERE (snowflake_state()).clock_steps_seen = $steps)
		SELECT id FROM drawn
		SQL

	# Should the server be kept off the processor for longer, step again.
	wait_until(
		'the step is seen',
		sub {
			$node->set_clock($offset += $seconds);
			status('clock_steps_seen') > $steps;
		});
	return split /\n/, $session->output;
}

my @narrow_ids = (step_amid_draws('wait', -0.2), step_amid_draws('continue', -600));
all_rising(\@narrow_ids, 'IDs rise over a step in a full millisecond, under both policies');

my ($start, @crowded) = split /\n/,
  $session->sql("SELECT clock_timestamp(); $burst");
my $elapsed = $session->sql(
	"SELECT ceil(extract(epoch FROM clock_timestamp() - '$start') * 1000)");
is_deeply(
	\@crowded,
	[ map { $narrow_ids[-1] + $_ } 1 .. 500 ],
	'behind the clock, a full millisecond moves the time on by one');
cmp_ok($elapsed, '>=', 500, 'but only once for each real millisecond');

$node->set_clock(0);
$session->submit("SELECT count(snowflake_next_id($narrow)) FROM generate_series(1, 1000000)")
  ->wait_until_blocked('Extension');
$node->sql('SELECT pg_cancel_backend(' . $session->pid . ')');
fails_with($session->result, '57014', qr/user request/,
	'waiting for the next millisecond can be cancelled');

# The end of a layout arrives while it is in use.
my $brief = $session->sql("SELECT make_snowflake_layout(date_trunc('second', now()), 22)");
$session->sql("SELECT snowflake_next_id('$brief')");
$node->set_clock(7200);
fails_with($session->attempt("SELECT snowflake_next_id('$brief')"),
	'2200H', qr/is exhausted.*ran out at/s, 'the time field does not wrap');

done_testing();
