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

done_testing();
