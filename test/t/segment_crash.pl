# IDs stay used through crashes, and through prepared transactions.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node(
	'main',
	extension => 0,
	conf => <<~'CONF');
	synchronous_commit = off
	max_prepared_transactions = 2
	restart_after_crash = on
	autovacuum = off
	bgwriter_lru_maxpages = 0
	CONF

# Runs a query while nothing writes WAL in the background, then crashes the
# server.  Only what the query has flushed survives.
sub crash_after
{
	my ($query) = @_;
	my $session = $node->session;
	my $writer = wait_until(
		'the WAL writer is idle',
		sub {
			$session->sql(<<~'SQL');
				CHECKPOINT;
				SELECT pid FROM pg_stat_activity
				WHERE backend_type = 'walwriter' AND wait_event_type = 'Activity'
				SQL
		});

	kill 'STOP', $writer;
	my $out = $session->sql($query);
	kill 'KILL', $writer;
	$node->wait_for_start("SELECT pid <> $writer FROM pg_stat_activity WHERE backend_type = 'walwriter'");
	return $out;
}

# A migration that is prepared, with a savepoint rolled back at its very end
my $migration = $node->session;
$migration->sql(<<~'SQL');
	CREATE TABLE items AS SELECT generate_series(1, 250) AS n;
	BEGIN;
	CREATE EXTENSION leaf;
	INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('item', 100, 100);
	SAVEPOINT s;
	ALTER TABLE items ADD id bigint PRIMARY KEY DEFAULT leaf_next_id('item');
	ROLLBACK TO s;
	ALTER TABLE items ADD id bigint PRIMARY KEY DEFAULT leaf_next_id('item');
	SAVEPOINT s;
	INSERT INTO items SELECT generate_series(1, 50);
	ROLLBACK TO s;
	SQL
is($migration->sql("SELECT leaf_last_id('item'); PREPARE TRANSACTION 'migration'"),
	550, 'a migration can draw and be prepared');
$migration->quit;
crash_after('SELECT 1');
is($node->sql(
		"COMMIT PREPARED 'migration'; INSERT INTO items DEFAULT VALUES RETURNING id"
	),
	601,
	'after a crash and its commit, IDs go on above all that it drew');

is(crash_after("BEGIN; SELECT leaf_next_id('item'); ROLLBACK"),
	602, 'an ID is drawn from the buffers and rolled back');
is(crash_after("BEGIN; SELECT leaf_next_id('item'); ROLLBACK"),
	701, 'a crash skips the rest of the segment');
is(crash_after("BEGIN; SELECT leaf_reserve('item', 10); ROLLBACK"),
	'[801,811)', 'a segment reserved just before a crash stays reserved');
is(crash_after(
		"BEGIN; LOCK leaf_alloc; SELECT leaf_next_id('item'); COMMIT"),
	811,
	'so does a block');
is($node->sql("SELECT leaf_next_id('item')"),
	911, 'so does a private segment, once committed');

# A prepared edit keeps draws waiting like any other.
my $drawer = $node->session;
for my $case ([ ROLLBACK => 1011 ], [ COMMIT => 5100 ])
{
	my ($fate, $expected) = @$case;

	$node->sql(<<~'SQL');
		BEGIN;
		SELECT leaf_advance_tag('item', 5000), leaf_next_id('item');
		PREPARE TRANSACTION 'edit';
		SQL
	$drawer->submit("SELECT leaf_next_id('item')")->wait_until_blocked('Lock');
	$node->sql("$fate PREPARED 'edit'");
	is($drawer->output, $expected, "a draw follows $fate PREPARED of an edit");
}

done_testing();
