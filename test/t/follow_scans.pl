# A column without an index is scanned when rows may have come unseen, whatever has
# happened to its tag since, and at no other time.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main', conf => 'autovacuum = off');

subtest 'giving back' => sub {
	# Draws the ID 1, and then attaches a partition with a series of IDs.
	my $attach_after_draw = sub {
		my ($table, $key, $ids) = @_;

		$node->sql(<<~"SQL");
			SELECT leaf_create_tag('$table');
			CREATE TABLE $table (tenant integer DEFAULT 1, id bigint DEFAULT leaf_next_key('$table'), PRIMARY KEY ($key))
				PARTITION BY LIST (tenant);
			CREATE TABLE ${table}_1 PARTITION OF $table FOR VALUES IN (1);
			CREATE TABLE ${table}_2 (LIKE $table);
			INSERT INTO ${table}_2 SELECT 2, generate_series($ids);
			SELECT leaf_follow('$table', 'id');
			SQL
		insert($node, $table);
		$node->sql("ALTER TABLE $table ATTACH PARTITION ${table}_2 FOR VALUES IN (2)");
		return;
	};

	$attach_after_draw->('small', 'tenant, id', '2, 2000');
	$attach_after_draw->('large', 'tenant, id', '2, 9000');
	$attach_after_draw->('indexed', 'id, tenant', '-9000, 0');
	$attach_after_draw->('behind', 'tenant, id', '-9, 0');
	$attach_after_draw->('within', 'tenant, id', '2, 20');
	$attach_after_draw->('synced', 'tenant, id', '-9000, 3');
	insert($node, 'synced');
	$node->restart;
	is(insert($node, 'small'), 2001, 'a partition that came before a restart is read after it');
	is(insert($node, 'large'), 9001, 'whatever its size');
	is(insert($node, 'indexed'), 2, 'a tag gives back if an index shows that it is ahead');
	is(insert($node, 'behind'), 2, 'or a short scan');
	is(insert($node, 'synced'), 5, 'or if a draw has read the partition');
	is(insert($node, 'within'), 21, 'it gives back only what lies above the IDs that it finds');

	$attach_after_draw->('idle', 'tenant, id', '2, 5000');
	$node->append_conf('postgresql.conf', 'leaf.idle_timeout = 200ms');
	$node->reload;
	$node->wait_for("SELECT count(*) = 0 FROM leaf_buffers()");
	is(insert($node, 'idle'), 5001, 'one that came before the tag fell idle is read too');
	$node->append_conf('postgresql.conf', 'leaf.idle_timeout = 1h');
	$node->reload;
};

subtest 'skips and edits' => sub {
	start_afresh($node);

	partitioned_table($node, $_) for qw(unused used);
	insert($node, 'used');
	$node->sql(attach_partition($_)) for qw(unused used);
	$node->sql("INSERT INTO $_ VALUES (5000)") for qw(unused used);
	is(insert($node, 'unused'), 9001, 'a partition is read although an insert has since advanced the tag');
	$node->restart;
	is(insert($node, 'used'), 9001, 'even after a restart');

	partitioned_table($node, 'edited');
	insert($node, 'edited');
	$node->sql(attach_partition('edited'));
	$node->restart;
	$node->sql("UPDATE leaf_alloc SET description = 'idle' WHERE biz_tag = 'edited'");
	is(insert($node, 'edited'), 9001, 'a partition is read although the tag has since been edited');

	# The buffer is older than the trigger, and its IDs end above the partition's.
	$node->sql(<<~'SQL');
		SELECT leaf_create_tag('buffered', step => 100000);
		CREATE TABLE buffered (id bigint DEFAULT leaf_next_key('buffered'), tenant integer DEFAULT 1) PARTITION BY LIST (tenant);
		CREATE TABLE buffered_1 PARTITION OF buffered FOR VALUES IN (1);
		INSERT INTO buffered DEFAULT VALUES;
		SELECT leaf_follow('buffered', 'id');
		CREATE TABLE buffered_2 AS SELECT generate_series(2, 9000::bigint) AS id, 2 AS tenant;
		ALTER TABLE buffered ATTACH PARTITION buffered_2 FOR VALUES IN (2);
		UPDATE leaf_alloc SET description = 'in use' WHERE biz_tag = 'buffered';
		SQL
	cmp_ok(insert($node, 'buffered'), '>', 9000, 'even if its IDs are buffered');
};

subtest 'merges, and edits that wait' => sub {
	start_afresh($node);

	partitioned_table($node, $_) for qw(merged ahead waited);
	$node->sql(attach_partition($_)) for qw(merged ahead);
	$node->sql(<<~'SQL');
		SET check_function_bodies = off;
		SET row_security = off;
		INSERT INTO leaf_alloc (biz_tag, max_id) VALUES ('merged', 5), ('ahead', 20000);
		SQL
	is(insert($node, 'merged'), 9001, 'a partition is read although a dump has since brought the tag');
	is(insert($node, 'ahead'), 20000, 'a dump that is above the partition keeps its max_id');

	# Runs a command while an edit waits for the tag's row.
	my $during_edit = sub {
		my ($tag, $command) = @_;
		my ($holder, $editor) = ($node->session, $node->session);
		my $edit = "UPDATE leaf_alloc SET description = 'edited' WHERE biz_tag = '$tag'";

		$editor->sql($edit);
		$holder->sql("BEGIN; SELECT FROM leaf_alloc WHERE biz_tag = '$tag' FOR UPDATE");
		$editor->submit($edit)->wait_until_blocked;
		$node->sql($command);
		$holder->sql('COMMIT');
		$editor->output;
		return;
	};

	$during_edit->(waited => attach_partition('waited'));
	is(insert($node, 'waited'), 9001, 'a partition is read that came while an edit waited for the row');

	# A restore creates the trigger after the rows.
	$node->sql(<<~'SQL');
		SELECT leaf_create_tag('restored');
		CREATE TABLE restored (id bigint DEFAULT leaf_next_key('restored'));
		SELECT leaf_follow('restored', 'id');
		SQL
	my $trigger = $node->sql("SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = 'restored'::regclass");
	$node->sql("SELECT leaf_follow('restored', 'id', false); INSERT INTO restored VALUES (9000)");
	$during_edit->(restored => "$trigger; ALTER TABLE restored ENABLE ALWAYS TRIGGER leaf_follow_restored_id");
	is(insert($node, 'restored'), 9001, "so is a table that got the tag's first trigger meanwhile");
};

subtest 'freezing' => sub {
	start_afresh($node);

	partitioned_table($node, $_) for qw(unused used);
	insert($node, 'used');
	$node->sql(attach_partition($_)) for qw(unused used);

	$node->sql('VACUUM FREEZE pg_trigger, leaf_alloc');
	is(insert($node, 'used'), 9001, 'a partition is read although its trigger has been frozen');
	is(insert($node, 'unused'), 9001, 'even if the tag has no buffer');
};

subtest 'following another table' => sub {
	start_afresh($node);

	partitioned_table($node, 'orders');
	$node->sql(attach_partition('orders'));
	$node->sql(<<~'SQL');
		CREATE TABLE quotes (id bigint DEFAULT leaf_next_key('orders'));
		INSERT INTO quotes VALUES (50);
		SELECT leaf_follow('quotes', 'id');
		SQL
	$node->crash_restart;
	cmp_ok(insert($node, 'orders'), '>', 9000, 'a partition is read although following another table has since advanced the tag');
};

subtest 'triggers without a column' => sub {
	start_afresh($node);

	partitioned_table($node, 'orders');
	add_idle_follower($node, 'orders');
	$node->restart;

	my @sessions = map { $node->session } 1, 2;

	$sessions[0]->sql('BEGIN; ' . attach_partition('orders'));
	$node->sql('UPDATE leaf_alloc SET step = step + 1');
	$node->sql('ALTER TABLE former_orders DISABLE TRIGGER ALL, ENABLE TRIGGER ALL');
	scans_by_insert($sessions[1], 'orders');
	$sessions[0]->sql('COMMIT');
	is(insert($node, 'orders'), 9001, 'a partition that was being attached at the last draw is read');

	$node->sql(<<~'SQL');
		SELECT leaf_create_tag('items');
		CREATE TABLE items (id bigint DEFAULT leaf_next_key('items'));
		SELECT leaf_follow('items', 'id');
		SQL
	$node->sql(unseen('items', 5000));
	$_->sql(q{CREATE TEMP TABLE drafts (LIKE items INCLUDING DEFAULTS); SELECT leaf_follow('drafts', 'id')}) for @sessions;
	scans_by_insert($_, 'items') for @sessions;
	is(join('', map { scans_by_insert($_, 'items') } @sessions, @sessions),
		'0000', "others' temporary tables cause no scan in each transaction");

	$sessions[0]->sql(unseen('drafts', 9000));
	insert($node, 'items');
	is(insert($sessions[0], 'drafts'), 9001, "another connection's draw does not stand for reading one");

	$node->sql(<<~'SQL');
		SELECT leaf_create_tag('papers');
		CREATE TABLE invoices (id text PRIMARY KEY DEFAULT leaf_next_key('papers'));
		CREATE TABLE receipts (id bigint DEFAULT leaf_next_key('papers'));
		SELECT leaf_follow('invoices', 'id'), leaf_follow('receipts', 'id');
		ALTER TABLE invoices DISABLE TRIGGER ALL, ENABLE TRIGGER ALL;
		ALTER TABLE receipts ALTER id DROP DEFAULT;
		SQL
	insert($node, 'invoices');
	$node->sql('INSERT INTO receipts VALUES (1)');
	is(scans_by_insert($node->session, 'invoices'), 0, 'nor does an insert into a table that has left the tag');

	$node->sql(<<~'SQL');
		SELECT leaf_create_tag('events');
		CREATE TABLE events (id bigint DEFAULT leaf_next_key('events')) PARTITION BY LIST (id);
		SELECT format('CREATE TABLE events_%s PARTITION OF events FOR VALUES IN (%1$s)', n) FROM generate_series(1, 100) n \gexec
		SELECT leaf_follow('events', 'id');
		ALTER TABLE events ALTER id DROP DEFAULT;
		SQL
	my $lookups = $node->sql(<<~'SQL');
		BEGIN;
		INSERT INTO events SELECT generate_series(1, 100);
		SELECT sum(pg_stat_get_xact_numscans(indexrelid)) FROM pg_index WHERE indrelid = 'pg_trigger'::regclass;
		COMMIT;
		SQL
	cmp_ok($lookups, '<', 1000, 'partitions that have left the tag do not each look up all the others');
};

subtest 'changes of the tag\'s other tables' => sub {
	start_afresh($node);

	my ($session, $migrator) = map { $node->session } 1, 2;

	followed_table($node, 'events');
	$node->sql(<<~'SQL');
		CREATE UNLOGGED TABLE imported (LIKE events INCLUDING DEFAULTS);
		SELECT leaf_follow('imported', 'id');
		ALTER TABLE imported DISABLE TRIGGER ALL;
		INSERT INTO imported SELECT generate_series(1, 500000);
		ALTER TABLE imported ENABLE TRIGGER ALL;
		SQL

	$session->sql('SELECT pg_advisory_lock(1)');
	$migrator->submit(<<~'SQL');
		DO $$
		BEGIN
			WHILE NOT pg_try_advisory_lock(1) LOOP
				ALTER TABLE events DISABLE TRIGGER ALL, ENABLE TRIGGER ALL;
				COMMIT;
			END LOOP;
		END $$
		SQL
	$node->wait_for(q{SELECT tgenabled = 'O' FROM pg_trigger WHERE tgrelid = 'events'::regclass});

	$session->sql('BEGIN');
	is($session->sql(q{SELECT leaf_next_id('events')}), 500001, 'the draw is above the rows');
	cmp_ok($session->sql(q{SELECT pg_stat_get_xact_tuples_returned('imported'::regclass)}), '<=', 2 * 500000, 'after two scans at most');
	$session->sql('COMMIT; SELECT pg_advisory_unlock(1)');
	$migrator->output;
};

subtest 'a partition that is attached after a draw in its transaction' => sub {
	start_afresh($node);
	$node->sql(<<~'SQL');
		CREATE TABLE t (id bigserial, k integer DEFAULT 1, PRIMARY KEY (k, id)) PARTITION BY LIST (k);
		CREATE TABLE t_1 PARTITION OF t FOR VALUES IN (1);
		SELECT leaf_attach_all();
		SQL
	$node->sql(<<~'SQL');
		BEGIN;
		CREATE TABLE t_2 (LIKE t);
		INSERT INTO t_2 SELECT generate_series(1, 5000), 2;
		INSERT INTO t DEFAULT VALUES;
		ALTER TABLE t ATTACH PARTITION t_2 FOR VALUES IN (2);
		COMMIT;
		SQL
	$node->restart;
	is(insert($node, 't'), 5001, 'is read after a restart');
};

subtest 'a large table' => sub {
	my $rows = 100000;
	my $rows_read = "SELECT pg_stat_get_xact_tuples_returned('t'::regclass)";
	my $insert = "BEGIN; INSERT INTO t DEFAULT VALUES; $rows_read; ROLLBACK";

	start_afresh($node);
	$node->sql(<<~"SQL");
		CREATE TABLE t (id bigserial, k integer DEFAULT 0, PRIMARY KEY (k, id));
		SELECT leaf_attach_all();
		ALTER TABLE t DISABLE TRIGGER ALL;
		INSERT INTO t SELECT generate_series(1, $rows);
		ALTER TABLE t ENABLE TRIGGER ALL;
		SQL
	my @sessions = map { $node->session } 1 .. 3;
	my $holder = $node->session;

	$holder->sql('BEGIN; LOCK t');
	$_->submit("BEGIN; SELECT leaf_next_id('public.t.id') > $rows; $rows_read; ROLLBACK")->wait_until_blocked for @sessions;
	$holder->sql('COMMIT');
	is(join(' ', sort map { $_->output =~ s/\n/:/r } @sessions), "t:0 t:0 t:$rows", 'is scanned by one of those who wait for it');

	$node->restart;
	$node->sql('VACUUM FREEZE leaf_alloc; VACUUM FULL pg_trigger, leaf_alloc, leaf_reading, t');
	is($node->sql($insert), 0, 'and not again after a restart and vacuum, though that one rolled back');
	$node->crash_restart;
	$node->sql('ALTER TABLE t ADD note text');
	is($node->sql($insert), 0, 'nor after a crash, or a change of another column');

	my $standby = $node->start_standby('standby');
	$standby->promote;
	is($standby->sql($insert), 0, 'nor after a failover');

	$node->sql('REFRESH MATERIALIZED VIEW leaf_reading');
	$node->restart;
	is($node->sql($insert), $rows, 'losing the record costs a scan');
};

# Reading a value that is stored out of line needs a lock, at which a scan is canceled.
sub cancel_scan
{
	my ($change) = @_;

	start_afresh($node);
	$node->sql(<<~"SQL");
		SELECT leaf_create_tag('t');
		CREATE TABLE t (id text DEFAULT leaf_next_key('t'), note text);
		ALTER TABLE t ALTER id SET STORAGE external;
		SELECT leaf_follow('t', 'id');
		ALTER TABLE t DISABLE TRIGGER ALL;
		INSERT INTO t SELECT generate_series(100000, 1, -1);
		INSERT INTO t VALUES (repeat('x', 10000));
		ALTER TABLE t ENABLE TRIGGER ALL;
		SQL
	$node->sql($change);

	my $toast_index = $node->sql(<<~'SQL');
		SELECT indexrelid::regclass FROM pg_index, pg_class t WHERE t.oid = 't'::regclass AND indrelid = reltoastrelid
		SQL
	my $holder = $node->session;

	$holder->sql("BEGIN; REINDEX INDEX $toast_index");
	fails_with($node->attempt("SET lock_timeout = 20; SELECT leaf_next_key('t')"), '55P03', qr/lock timeout/, 'a scan is canceled');
	$holder->sql('ROLLBACK');
	return;
}

subtest 'a scan that is canceled' => sub {
	for ([ 'SELECT', 'a tag that exists' ], [ 'TRUNCATE leaf_alloc', 'one that appears' ])
	{
		cancel_scan($_->[0]);
		my ($id, $rows_read) = split /\n/,
		  $node->sql("BEGIN; SELECT leaf_next_key('t'); SELECT pg_stat_get_xact_tuples_returned('t'::regclass); COMMIT");
		cmp_ok($rows_read, '<', 50000, "and goes on where it stopped, for $_->[1]");
		is($id, 100001, 'with what it had found');
	}

	cancel_scan(<<~'SQL');
		ALTER TABLE t DISABLE TRIGGER ALL;
		INSERT INTO t SELECT CASE n WHEN 1 THEN 700000 ELSE n END FROM generate_series(1, 500) n;
		ALTER TABLE t ENABLE TRIGGER ALL;
		DELETE FROM t WHERE id LIKE '99___';
		VACUUM t;
		SQL
	$node->sql("UPDATE t SET note = repeat('x', 1900) WHERE id = '700000'; VACUUM t");
	cmp_ok($node->sql("SELECT (ctid::text::point)[0] FROM t WHERE id = '700000'"), '<', 128, 'and the highest moves to a block that it has passed');
	is($node->sql("SELECT leaf_next_key('t')"), 700001, 'where it is found');
};

done_testing();
