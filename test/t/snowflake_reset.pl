# The way back after the clock was a year ahead, for all databases of a server,
# and after one database was given a horizon in the future.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $YEAR = 365 * 86400;
my $DRAW = 'SELECT snowflake_next_id()';
my $RESET = 'SELECT snowflake_reset_clock()';

my $node = start_node('main', clock => 1);
for my $db (qw(second idle restored))
{
	$node->sql("CREATE DATABASE $db");
	$node->sql('CREATE EXTENSION leaf', db => $db);
}
my ($first, $second, $idle, $restored) =
  map { $node->session(db => $_) } qw(postgres second idle restored);

sub is_stopped
{
	my ($session, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return fails_with($session->attempt($DRAW),
		'58000', qr/clock is 3153\d{4}\.\d+ s behind.*in this database/s, $name);
}

# The ID has the clock's time.  The stored horizon is above it, and at most a
# second ahead of the clock, which may have moved on before it was stored.
sub draws_normally
{
	my ($session, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $result = $session->attempt(<<~'SQL');
		SELECT snowflake_timestamp(snowflake_next_id()) AS at \gset
		SELECT clock_timestamp() - :'at' BETWEEN '0' AND '1 h',
		       horizon > :'at' AND horizon - clock_timestamp() <= '1 s', clock_behind
		FROM snowflake_status
		SQL

	return is($result->{err} || $result->{out}, 't|t|00:00:00', $name);
}

# Does what restoring a dump from a server with a fast clock would.
sub restore_horizon
{
	my ($seconds) = @_;

	$restored->sql(<<~"SQL");
		DROP EXTENSION leaf;
		CREATE EXTENSION leaf;
		SELECT setval('leaf_horizon', (extract(epoch FROM now())::bigint + $seconds) * 1000)
		SQL
	return;
}

my $before = $first->sql($DRAW);
$node->set_clock($YEAR);
$_->sql($DRAW) for $first, $second, $idle;
$node->set_clock(0);
is_stopped($first, 'a jump a year ahead and back stops draws');
is_stopped($second, 'in every database');

$first->sql("BEGIN; $RESET; ROLLBACK");
draws_normally($first, 'a reset ends that, and is not undone by a rollback');
draws_normally($second, 'an open connection to another database sees it');
cmp_ok($first->sql($DRAW), '>', $before, 'IDs are above those from before the jump');

restore_horizon($YEAR);
is_stopped($restored, 'a horizon in the future stops its database');
draws_normally($first, 'but no other');
$first->sql($RESET);
is_stopped($restored, 'a reset elsewhere does not override it');
$restored->sql($RESET);
draws_normally($restored, 'a reset there does');

restore_horizon(3600);
my $waiter = $node->session(
	db => 'restored',
	options => '-c leaf.on_clock_rollback=wait -c leaf.max_clock_rollback=1d');
$restored->attempt($DRAW);
$waiter->submit($DRAW)->wait_until_blocked('Extension');
$restored->sql($RESET);
cmp_ok($waiter->output, '>', $before, 'a reset releases a draw that waits for the clock');

# This connection has been told that a whole year is covered.
$node->set_clock($YEAR);
$second->sql($DRAW);
$node->set_clock(0);
$first->sql('BEGIN; ALTER SEQUENCE leaf_horizon CACHE 1');
fails_with($node->attempt("SET lock_timeout = 1; $RESET"),
	'55P03', qr/lock timeout/, 'a reset can fail halfway');
$first->sql('ROLLBACK');
$node->sql($DRAW, db => 'second');
$node->set_clock(600);
draws_normally($second, 'which leaves no connection drawing beyond a lowered horizon');

$node->crash_restart;
draws_normally($node->session(db => 'second'), 'a lowered horizon survives a crash');
$idle = $node->session(db => 'idle');
is_stopped($idle, 'a database that did not draw between reset and restart is still stopped');
$idle->sql($RESET);
draws_normally($idle, 'until it has a reset of its own');

done_testing();
