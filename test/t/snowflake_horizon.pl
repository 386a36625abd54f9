# The horizon keeps snowflake IDs rising when the server forgets its last one:
# over a restart, a crash, a promotion, and a dump and restore.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $DRAW = 'SELECT snowflake_next_id()';

# Nothing but the draw itself is to write the horizon's WAL.
my $node = start_node('main', clock => 1, conf => <<~'CONF');
	leaf.max_clock_rollback = '1h'
	synchronous_commit = off
	wal_writer_delay = 10s
	autovacuum = off
	CONF
my @ids = $node->sql($DRAW);

$node->set_clock(-600);
$node->restart;
is($node->sql("SELECT last_timestamp, clock_behind > '5 min' FROM snowflake_status"),
	'|t', 'after a restart the status shows the clock behind, before any draw');
push @ids, $node->sql($DRAW);
all_rising(\@ids, 'IDs rise over a restart with the clock set back');

$node->set_clock(600);
my $session = $node->session;
push @ids, $session->sql("BEGIN; $DRAW");
$node->set_clock(0);
$node->crash_restart;
push @ids, $node->sql($DRAW);
all_rising(\@ids, 'and over a crash, even those of an open transaction');

$node->set_clock(-7200);
$node->crash_restart;
fails_with($node->attempt($DRAW), '58000', qr/clock is 7[678]\d\d\.\d{3} s behind/,
	'the limit holds over a crash');

$node->set_clock(0);
$session = $node->session(options => '-c leaf.on_clock_rollback=wait');
$session->submit($DRAW)->wait_until_blocked('Extension');
$node->set_clock(1200);
push @ids, $session->output;
is($node->sql("SELECT snowflake_timestamp($ids[-1]) <= clock_timestamp()"),
	't', 'so does the policy to wait');

# Were a draw to start over whenever the new horizon is already past, it would
# never end on a disk that takes a second to flush.
my $holder = $node->session;
$holder->sql('BEGIN; ALTER SEQUENCE leaf_horizon CACHE 1');
$node->set_clock(1500);
$session->submit($DRAW)->wait_until_blocked('Lock');
$node->set_clock(2100);
$holder->sql('ROLLBACK');
push @ids, $session->output;
is($node->sql(<<~"SQL"), 't|t', 'a draw that is slow to raise the horizon does so only once');
	SELECT horizon < now() - interval '5 min', horizon > snowflake_timestamp($ids[-1])
	FROM snowflake_status
	SQL

# The other server's clock is the real one, and so 25 minutes behind.
my $dump = "$PostgreSQL::Test::Utils::tmp_check/dump.sql";
system_or_bail('pg_dump', "--file=$dump", $node->connstr('postgres'));
my $standby = $node->start_standby('standby');
fails_with($standby->attempt($DRAW), '25006', qr/read-only/, 'a standby does not draw');

$standby->promote;
my $promoted = $standby->sql($DRAW);
all_rising([ @ids, $promoted ], 'once promoted, it resumes above its primary');

$standby->restart;
$standby->sql('CREATE DATABASE restored');
$standby->sql("\\i $dump", db => 'restored');
all_rising([ @ids, $standby->sql($DRAW, db => 'restored') ],
	'a restored database resumes above the dumped one');

for my $rollback ('ROLLBACK', 'ROLLBACK TO before; COMMIT')
{
	my $session = $standby->session(db => 'template1');

	is($session->sql(<<~"SQL"), 't', "the old horizon covers draws after a reinstallation and $rollback");
		CREATE EXTENSION leaf;
		BEGIN;
		SAVEPOINT before;
		DROP EXTENSION leaf;
		CREATE EXTENSION leaf;
		$DRAW \\g /dev/null
		$rollback;
		$DRAW AS id \\gset
		SELECT snowflake_timestamp(:id) < horizon FROM snowflake_status;
		DROP EXTENSION leaf;
		SQL
}

# Loading an old data-only dump does not lower the horizon.
my $server = start_node('reloaded', clock => 1, conf => "leaf.max_clock_rollback = '1h'");

$server->sql($DRAW);
system_or_bail('pg_dump', '--data-only', "--file=$dump", $server->connstr('postgres'));
$server->set_clock(600);
my $last = $server->sql($DRAW);

$server->sql("\\i $dump");
is($server->sql(<<~"SQL"), 't|t', 'the dump sets leaf_horizon back, but not the horizon');
	SELECT to_timestamp(last_value / 1000.0) < at, horizon > at
	FROM leaf_horizon, snowflake_status, snowflake_timestamp($last) at
	SQL

$server->set_clock(0);
$server->crash_restart;
cmp_ok($server->sql($DRAW), '>', $last, 'so IDs rise over a restart with the clock set back');

is($server->sql(<<~'SQL'), "\nt", 'a reset lowers both sequences');
	SELECT snowflake_reset_clock();
	SELECT a.last_value = b.last_value AND to_timestamp(a.last_value / 1000.0) < now() + '1 min'
	FROM leaf_horizon a, leaf_horizon_copy b
	SQL

# DROP EXTENSION may come to either sequence first.
my ($locker, $reader) = map { $server->session } 1 .. 2;
for my $order ([qw(leaf_horizon leaf_horizon_copy)], [qw(leaf_horizon_copy leaf_horizon)])
{
	$locker->sql("BEGIN; ALTER SEQUENCE $order->[0] CACHE 1");
	$reader->submit('SELECT horizon FROM snowflake_status')->wait_until_blocked('Lock');
	my $second = $locker->attempt("ALTER SEQUENCE $order->[1] CACHE 1");
	$locker->sql('ROLLBACK');
	is($second->{err} . $reader->result->{err}, '', "locking $order->[0] first causes no deadlock");
}

# A server in a crash loop.  Each start finds a horizon ahead of the clock.
# Resuming there would push IDs further ahead each time, up to an error.
my $looping = start_node('looping');
my (@drawn, @faults);

for my $round (0 .. 20)
{
	# Every other pair of rounds has the strictest settings.
	my $options =
	  $round & 2 ? '-c leaf.max_clock_rollback=0 -c leaf.on_clock_rollback=wait' : '';

	$round & 1 ? $looping->crash_restart : $looping->restart if $round > 0;
	my $result = $looping->attempt(
		'SELECT id, snowflake_timestamp(id) > clock_timestamp() FROM snowflake_next_id() id',
		options => $options);
	my ($id, $is_ahead) = split /\|/, $result->{out};

	push @drawn, $id // ();
	push @faults, "round $round: " . ($result->{message} || 'ahead of the clock')
	  if $result->{sqlstate} || $is_ahead eq 't';
}

is_deeply(\@faults, [], 'twenty quick restarts cause no error and no ID ahead of the clock');
all_rising(\@drawn, 'IDs rise throughout');

done_testing();
