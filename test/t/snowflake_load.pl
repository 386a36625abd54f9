# Snowflake IDs under load, from several connections and databases.  The clock
# is right, and the least step back would be an error.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main', conf => 'leaf.max_clock_rollback = 0');
$node->sql('CREATE DATABASE other');
$node->sql('CREATE EXTENSION leaf', db => 'other');
my @sessions = map { $node->session(db => $_) } qw(postgres other) x 2;

# Has all sessions run a query at the same time, and returns their outcomes.
sub together
{
	my ($sql) = @_;

	$_->submit($sql) for @sessions;
	return map { $_->result } @sessions;
}

is($node->sql(<<~'SQL'), '1000000|t', 'a million rows get IDs in one insert');
	CREATE UNLOGGED TABLE events (id bigint DEFAULT snowflake_next_id());
	INSERT INTO events SELECT FROM generate_series(1, 1000000);
	SELECT count(DISTINCT id), snowflake_timestamp(max(id)) <= clock_timestamp() FROM events
	SQL

# Nobody sleeps with this layout, so draws overtake each other at every point.
my @outcomes = together(<<~'SQL');
	SELECT count(snowflake_next_id('epoch=2024-01-01Z worker=2 sequence=20'))
	FROM (SELECT generate_series(1, 3000000)) numbers
	SQL
is_deeply(
	[ map { $_->{err} || $_->{out} } @outcomes ],
	[ (3000000) x @sessions ],
	"another's newer ID is not mistaken for a clock set back");
is($node->sql('SELECT clock_steps_seen FROM snowflake_status'),
	0, 'nor counted as a step');

# With 16 IDs to a millisecond, all of them compete for each.
my $narrow = "'epoch=2024-01-01Z sequence=4'";
my @drawn = map { [ split /\n/, $_->{out} ] }
  together("SELECT snowflake_next_id($narrow) FROM generate_series(1, 3000)");
is(scalar(map { @$_ } @drawn), 3000 * @sessions, 'full milliseconds are no error');
all_unique([ map { @$_ } @drawn ], 'databases with one worker ID do not collide');
all_rising($drawn[$_], "connection $_ sees rising IDs") for 0 .. $#drawn;
is($node->sql('SELECT last_timestamp <= clock_timestamp() FROM snowflake_status'),
	't', 'load has not pushed IDs ahead of the clock');

all_rising(
	[ map { $_->sql('SELECT snowflake_next_id()') } (@sessions) x 50 ],
	'a draw that starts after another gets a larger ID');

is($node->sql(
		'SELECT snowflake_reset_clock(); SELECT snowflake_next_id() > max(id) FROM events'),
	"\nt",
	'a needless reset does no harm');

# Draws that outrun a narrow sequence wait for the next millisecond.
for my $bits (1, 2, 4)
{
	my $layout = "'epoch=2024-01-01T00:00:00Z worker=10 sequence=$bits'";

	is($node->sql(<<~"SQL", options => '-c leaf.worker_id=5'), '500|{5}', "a $bits-bit sequence never spills into the worker ID");
		SELECT count(DISTINCT id), array_agg(DISTINCT (id >> $bits) & 1023)
		FROM (SELECT snowflake_next_id($layout) AS id FROM generate_series(1, 500)) drawn
		SQL
}

done_testing();
