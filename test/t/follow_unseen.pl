# Rows that a following trigger did not see are made up for by the next draw.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', conf => 'autovacuum = off');

subtest 'disabled triggers' => sub {
	my ($one, $other) = ($node->session, $node->session);

	$other->sql("SELECT leaf_create_tag('earlier'); SELECT leaf_next_id('earlier')");
	followed_table($one, 'users');
	is(insert($other, 'users'), 1, 'a connection that drew before the column was followed');

	$one->sql(unseen('users', 100));
	is(insert($other, 'users'), 101, 'syncs after the triggers were disabled');
	$one->sql(unseen('users', 200));
	is(insert($node, 'users'), 201, 'so does a new connection');
	$one->sql(unseen('users', 300));
	is($one->sql("SELECT leaf_next_id('users')"), 301, 'and a draw outside the table');

	$one->sql('BEGIN; ALTER TABLE users DISABLE TRIGGER ALL');
	is(insert($one, 'users'), 302, 'a draw while they are disabled');
	$one->sql('INSERT INTO users VALUES (400); ALTER TABLE users ENABLE TRIGGER ALL');
	is(insert($one, 'users'), 401, 'does not use up the sync, even in one transaction');
	$one->sql('COMMIT');

	$one->sql(unseen('users', 50000));
	$one->sql('BEGIN; SELECT FROM leaf_alloc FOR UPDATE');
	is(insert($one, 'users'), 50001, 'a transaction that holds the tag syncs for itself');
	$one->sql('ROLLBACK');
	is(insert($one, 'users'), 50001, 'and again after its rollback');

	# A lock shows whether a draw reads the table.
	my $draws_without_reading = sub {
		my $holder = $node->session;

		$holder->sql('BEGIN; LOCK users');
		my $result = $node->attempt("SET lock_timeout = 100; SELECT leaf_next_id('users')");
		$holder->sql('COMMIT');
		return $result->{sqlstate} ne '55P03';
	};
	insert($node, 'users');
	ok($draws_without_reading->(), 'one sync serves all connections');

	$one->sql(unseen('users', 900000));
	$node->restart;
	is(insert($node, 'users'), 900001, 'a restart does not lose the need for one');

	$node->sql("SELECT leaf_follow('users', 'id'); SELECT leaf_advance_tag('users', 1000000)");
	insert($node, 'users');
	$node->restart;
	ok($draws_without_reading->(), 'nor does it cause one, once the column has been read');

	subtest 'dumps' => sub {
		my $dump = $node->basedir . '/dump.sql';
		my $restore = sub {
			my ($db, $prepare, @options) = @_;

			$node->sql("CREATE DATABASE $db");
			$node->sql($prepare, db => $db) if $prepare;
			system_or_bail('pg_dump', @options, '--file', $dump, $node->connstr('postgres'));
			system_or_bail(qw(psql -qX -v ON_ERROR_STOP=1 --file), $dump, $node->connstr($db));
			return $node->session(db => $db);
		};

		$node->sql(<<~'SQL');
			SELECT leaf_create_tag('moved');
			CREATE TABLE moved (gone int, pk int DEFAULT leaf_next_key('moved'));
			SELECT leaf_follow('moved', 'pk');
			ALTER TABLE moved DROP gone;
			ALTER TABLE moved RENAME pk TO id;
			INSERT INTO moved VALUES (7000);
			SQL
		my $whole = $restore->('whole');
		$whole->sql('INSERT INTO moved VALUES (60000)');
		is(insert($whole, 'moved'), 60001, 'following survives, with a renamed and renumbered column');

		my $schema = $restore->('bare', '', '--schema-only');
		$schema->sql('INSERT INTO moved VALUES (9)');
		is($schema->sql('SELECT count(*) FROM leaf_alloc'), 0, 'a missing tag is left alone');
		is(insert($schema, 'moved'), 10, 'until its first draw');

		my $table = $restore->('single', "CREATE EXTENSION leaf; SELECT leaf_create_tag('moved')", '--table=moved');
		is(insert($table, 'moved'), 7001, 'one table, restored where its tag is behind');
	};
};

subtest 'rollbacks, restarts and changes of the table' => sub {
	start_afresh($node);

	subtest 'a tag that was written after the rows came' => sub {
		followed_table($node, 'restored');
		insert($node, 'restored');
		$node->sql(unseen('restored', 2) . '; ALTER TABLE restored ENABLE ALWAYS TRIGGER leaf_follow_restored_id');
		$node->restart;
		is(insert($node, 'restored'), 3, 'by giving back');

		followed_table($node, 'remade');
		$node->sql("SET client_min_messages = error; SELECT leaf_drop_tag('remade'); INSERT INTO remade VALUES (1)");
		$node->sql("SELECT leaf_create_tag('remade')");
		is(insert($node, 'remade'), 2, 'by its creation');

		is($node->sql(unseen('remade', 50000) . "; SELECT lower(leaf_reserve('remade', 5)) > 50000"), 't', 'a block syncs too');
	};

	my ($one, $other) = ($node->session, $node->session);

	subtest 'a rolled-back TRUNCATE' => sub {
		followed_table($one, 'emptied');
		$one->sql("INSERT INTO emptied SELECT generate_series(1, 50); DELETE FROM leaf_alloc WHERE biz_tag = 'emptied'");
		$one->sql('BEGIN; TRUNCATE emptied; INSERT INTO emptied DEFAULT VALUES');
		$one->sql(unseen('remade', 60) . '; INSERT INTO emptied DEFAULT VALUES; ROLLBACK');
		is(insert($other, 'emptied'), 51, 'brings back rows that a tag which appeared meanwhile must clear');
	};

	subtest 'rewinding' => sub {
		followed_table($one, 'rewound');
		$one->sql(unseen('rewound', 70));
		is($one->sql("BEGIN; DELETE FROM rewound; SELECT FROM leaf_rewind('rewound'); INSERT INTO rewound DEFAULT VALUES RETURNING id"),
			1, 'is not undone by rows that the transaction has deleted');
		$one->sql('ROLLBACK');
		is(insert($one, 'rewound'), 71, 'which count again after a rollback');

		$other->sql('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
		$one->sql("DELETE FROM rewound; SELECT leaf_rewind('rewound')");
		is(insert($one, 'rewound'), 1, 'nor by those that an old snapshot keeps');
		$other->sql('COMMIT');
	};

	subtest 'a draw while the table is rewritten' => sub {
		$one->sql(<<~'SQL');
			SELECT leaf_create_tag('widened');
			CREATE TABLE widened (id integer DEFAULT leaf_next_key('widened'), n integer DEFAULT 7);
			CREATE TABLE widened_child () INHERITS (widened);
			SELECT leaf_follow('widened', 'id');
			INSERT INTO widened_child DEFAULT VALUES;
			SQL
		$one->sql(unseen('widened', 5));
		$one->sql("ALTER TABLE widened ALTER id TYPE bigint USING leaf_next_id('widened') + 100");
		cmp_ok($one->sql('SELECT max(id) FROM widened'), '<', 200, 'reads no old row as a new one');
		is(insert($one, 'widened'), $one->sql('SELECT id + 1 FROM widened_child'), 'and the sync comes afterwards');

		$one->sql('CREATE TABLE grown (n integer); INSERT INTO grown VALUES (2147483632), (2147483632)');
		$one->sql("ALTER TABLE grown ALTER n TYPE text, ADD id bigint DEFAULT leaf_next_key('public.grown.id')");
		is($one->sql('SELECT array_agg(id) FROM grown'), '{1,2}', 'the tag of a new column appears');

		$one->sql("DELETE FROM leaf_alloc WHERE biz_tag = 'public.grown.id'");
		fails_with($one->attempt("ALTER TABLE grown ALTER id TYPE text USING leaf_next_key('public.grown.id')"),
			'42704', qr/being rewritten/, 'that of an old one does not');
	};

	subtest 'a table without an index' => sub {
		$one->sql(<<~'SQL');
			SELECT leaf_create_tag('events');
			CREATE TABLE events (id bigint DEFAULT leaf_next_key('events'), day integer DEFAULT 2) PARTITION BY LIST (day);
			CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1);
			CREATE TABLE events_2 PARTITION OF events FOR VALUES IN (2);
			SELECT leaf_follow('events', 'id');
			CREATE TABLE events_3 AS SELECT 500::bigint AS id, 3 AS day;
			SQL
		insert($_, 'events') for $one, $other;
		my $scans = "SELECT pg_stat_get_xact_numscans('events_1'::regclass)";

		$other->sql("BEGIN; ALTER TABLE events ATTACH PARTITION events_3 FOR VALUES IN (3)");
		$one->sql("UPDATE leaf_alloc SET description = 'newer than the trigger' WHERE biz_tag = 'events'");
		$other->sql('COMMIT');
		is($node->sql("BEGIN; INSERT INTO events DEFAULT VALUES RETURNING id; $scans; COMMIT"),
			"501\n0", 'a new partition is read, and no other');
	};

	subtest 'a foreign table' => sub {
		$one->sql(<<~"SQL");
			CREATE ROLE app;
			CREATE EXTENSION postgres_fdw;
			CREATE TABLE far AS SELECT 600::bigint AS id;
			CREATE SERVER self FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '@{[ $node->host ]}', port '@{[ $node->port ]}', dbname 'postgres');
			CREATE USER MAPPING FOR CURRENT_USER SERVER self;
			CREATE FOREIGN TABLE near (id bigint DEFAULT leaf_next_id('near')) SERVER self OPTIONS (table_name 'far');
			ALTER TABLE near OWNER TO app;
			SQL
		is($one->sql("SELECT next_id FROM leaf_rewind('near')"), 601, "is read with the caller's user mapping");
	};

	subtest 'two columns on one tag' => sub {
		$one->sql(<<~'SQL');
			SELECT leaf_create_tag('pair');
			CREATE TABLE pair (id bigint DEFAULT leaf_next_key('pair'), twin bigint DEFAULT leaf_next_key('pair'));
			SELECT leaf_follow('pair', 'id'), leaf_follow('pair', 'twin');
			ALTER TABLE pair RENAME twin TO second;
			INSERT INTO pair VALUES (1, 80);
			SQL
		is(insert($one, 'pair'), 81, 'each keeps its trigger when renamed');
	};

	subtest 'a default that has moved to another tag' => sub {
		$one->sql('CREATE SCHEMA moved; SET search_path = moved, public');
		followed_table($one, 'retagged');
		$one->sql("SELECT leaf_create_tag('next'); ALTER TABLE retagged ALTER id SET DEFAULT leaf_next_key('next')");
		is($one->sql("SELECT outcome FROM leaf_attach_all('{moved}')"), 'followed', 'is taken up by attach-all');
		$one->sql(unseen('retagged', 90));
		is(insert($one, 'retagged'), 91, 'and syncs its new tag');

		is($one->sql("SELECT outcome FROM leaf_attach_all('{moved}')"), 'followed', 'so is a trigger that has become ordinary');
		$one->sql('SET session_replication_role = replica; INSERT INTO retagged VALUES (95); RESET session_replication_role');
		is(insert($one, 'retagged'), 96, 'which then fires for a replica again');
	};
};

# A table_rewrite event trigger runs while a table has its new description and
# its old rows.  A draw from there must not read them.
subtest 'an event trigger that draws' => sub {
	start_afresh($node);

	$node->sql(<<~'SQL');
		SELECT leaf_create_tag('everything');
		CREATE TABLE items (n integer, id bigint PRIMARY KEY DEFAULT leaf_next_key('everything'));
		CREATE TABLE audit (id bigint DEFAULT leaf_next_key('everything'));
		INSERT INTO items VALUES (2147483632, 5);
		SELECT leaf_follow('items', 'id');
		CREATE FUNCTION note_rewrite() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit DEFAULT VALUES; END';
		CREATE EVENT TRIGGER note_rewrite ON table_rewrite EXECUTE FUNCTION note_rewrite();
		SQL

	is($node->attempt('ALTER TABLE items ALTER n TYPE text')->{err}, '', 'an event trigger draws from the tag of the table')
	  or die "the server has crashed\n";
	is($node->sql('SELECT id FROM audit'), 6, 'and gets the next ID');

	is($node->sql('BEGIN; ' . unseen('items', '0, 70') . '; LOCK items; INSERT INTO items DEFAULT VALUES RETURNING id; COMMIT'),
		71, 'outside the event trigger, a locked table is read');
};

# An index that is built after an update can lead to a row's old version, under
# the new version's key.  The old value must not end the search for the highest.
subtest 'renumbered rows' => sub {
	start_afresh($node);

	$node->sql(<<~'SQL');
		SELECT leaf_create_tag('party');
		CREATE TABLE customers (id bigint PRIMARY KEY DEFAULT leaf_next_id('party'));
		CREATE TABLE suppliers (id bigint DEFAULT leaf_next_id('party'));
		CREATE TABLE orders (id bigint DEFAULT leaf_next_key('public.orders.id'));
		INSERT INTO customers SELECT generate_series(1, 20);
		INSERT INTO suppliers SELECT generate_series(1, 10);
		INSERT INTO orders SELECT generate_series(1, 10);
		SQL

	my $renumber = sub {
		my ($table) = @_;
		return "UPDATE $table SET id = id + 20; ALTER TABLE $table ADD PRIMARY KEY (id)";
	};

	$node->sql('BEGIN; ' . $renumber->('suppliers') . "; SELECT leaf_sync('suppliers'); COMMIT");
	is(insert($node, 'customers'), 31, 'a sync clears the new values, though another table exceeds the old ones');

	is($node->sql('BEGIN; ' . $renumber->('orders') . '; INSERT INTO orders DEFAULT VALUES RETURNING id; COMMIT'),
		31, 'so does a tag that appears');
};

# An update can move a row to where a search for the highest ID has already been.
subtest 'rows that move' => sub {
	start_afresh($node);

	my ($reader, $writer) = ($node->session, $node->session);

	for (
		[ 'a sync', 'synced', "SELECT leaf_sync('synced')", 3 ],
		[ 'a tag that appears', 'appeared', "SELECT leaf_next_key('appeared')", 4 ])
	{
		my ($name, $table, $search, $expected) = @$_;

		$node->sql(<<~"SQL");
			CREATE TABLE $table (id bigint DEFAULT leaf_next_key('$table'), state text) PARTITION BY LIST (state);
			CREATE TABLE ${table}_done PARTITION OF $table FOR VALUES IN ('done');
			CREATE TABLE ${table}_open PARTITION OF $table FOR VALUES IN ('open');
			INSERT INTO $table VALUES (1, 'done'), (2, 'open');
			SQL

		$writer->sql("BEGIN; LOCK ${table}_open");
		$reader->submit($search)->wait_until_blocked;
		$writer->sql("UPDATE $table SET state = 'done'; COMMIT");
		$reader->output;
		is($node->sql("SELECT leaf_next_id('$table')"), $expected, "$name counts a row that moves meanwhile");
	}
};

subtest 'an index that is locked' => sub {
	start_afresh($node);

	followed_table($node, 'orders');
	$node->sql(<<~'SQL');
		CREATE TABLE returns (id bigint PRIMARY KEY DEFAULT leaf_next_key('orders'));
		SELECT leaf_follow('returns', 'id');
		INSERT INTO returns VALUES (50);
		SQL
	$node->restart;

	my ($holder, $session) = ($node->session, $node->session);

	$holder->sql('BEGIN; REINDEX INDEX returns_pkey');
	$node->sql("SELECT leaf_restart_tag('orders', 10)");
	is($session->attempt('SET lock_timeout = 100; INSERT INTO orders DEFAULT VALUES')->{message},
		'', 'an insert does not wait for REINDEX of another table on its tag');
	$holder->sql('COMMIT');
	is($session->sql('SELECT id FROM orders'), 51, 'and is above its rows');
};

# A statement's first draw knows of what was committed while the statement waited,
# even if no new lock on a table has made PostgreSQL look.
subtest 'a draw that has waited' => sub {
	start_afresh($node);

	my ($loader, $client) = ($node->session, $node->session);

	followed_table($node, 'orders');
	$node->sql(<<~'SQL');
		CREATE FUNCTION next_order() RETURNS bigint LANGUAGE plpgsql AS $$
		BEGIN
			PERFORM pg_advisory_xact_lock_shared(1);
			RETURN leaf_next_id('orders');
		END $$;
		SQL
	$client->sql('SELECT next_order()') for 1 .. 3;

	$loader->sql('SELECT pg_advisory_lock(1)');
	$client->submit('SELECT next_order()')->wait_until_blocked;
	$loader->sql(unseen('orders', 4));
	$loader->sql('SELECT pg_advisory_unlock(1)');
	is($client->output, 5, 'a draw that has waited for fixtures to be loaded is above them');
};

subtest 'while the trigger is disabled' => sub {
	start_afresh($node);
	followed_table($node, 'orders');

	my $session = $node->session;
	$session->sql('ALTER TABLE orders DISABLE TRIGGER ALL');
	is(insert($session, 'orders'), 1, 'a draw');
	$node->sql('INSERT INTO orders VALUES (2)');
	is(insert($session, 'orders'), 3, 'is followed by one that reads the column again');

	$session->sql('ALTER TABLE orders ENABLE TRIGGER ALL');
	$session->sql(<<~"SQL");
		DO \$\$
		DECLARE
			id bigint;
		BEGIN
			FOR round IN 1 .. 3 LOOP
				id := leaf_next_id('orders');
				INSERT INTO orders VALUES (id);
				@{[ unseen('orders', 'id + 1') ]};
			END LOOP;
		END \$\$
		SQL
	is($session->sql('SELECT count(*), max(id) FROM orders'), '9|9', 'a DO block notices each change');
};

done_testing();
