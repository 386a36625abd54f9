# A followed column's tag keeps above the IDs that statements insert.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main', conf => 'autovacuum = off');
my ($one, $other) = ($node->session, $node->session);

subtest 'IDs of its own' => sub {
	followed_table($one, 'plain');
	is(insert($other, 'plain'), 1, 'draws begin as ever');
	$one->sql('INSERT INTO plain VALUES (50), (40)');
	is(insert($other, 'plain'), 51, 'INSERT, within the buffers');
	$one->sql('INSERT INTO plain VALUES (20), (-5)');
	is(insert($other, 'plain'), 52, 'lower IDs change nothing');
	$one->sql("COPY plain (id) FROM PROGRAM 'seq 70000 70010'");
	is(insert($other, 'plain'), 70011, 'COPY, beyond them');
	$one->sql('MERGE INTO plain USING (VALUES (80000)) v (n) ON id = n WHEN NOT MATCHED THEN INSERT VALUES (n)');
	is(insert($other, 'plain'), 80001, 'MERGE');
	$one->sql('WITH new AS (INSERT INTO plain VALUES (90000)) SELECT');
	is(insert($other, 'plain'), 90001, 'an insert in WITH');
	is($one->sql("DO 'BEGIN INSERT INTO plain VALUES (95000); PERFORM leaf_next_id(''plain''); END'; SELECT leaf_last_id('plain')"),
		95001, 'a statement within a function');

	$one->attempt('INSERT INTO plain VALUES (99000), (1)');
	$one->sql("CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE division_by_zero; END';"
		  . 'CREATE TRIGGER z AFTER INSERT ON plain FOR EACH ROW WHEN (NEW.id = 99001) EXECUTE FUNCTION fail()');
	$one->sql("DO 'BEGIN INSERT INTO plain VALUES (99001); EXCEPTION WHEN division_by_zero THEN END'");
	is(insert($other, 'plain'), 95002, 'statements that fail move nothing');

	$one->sql("TRUNCATE plain; SELECT leaf_restart_tag('plain', 1), leaf_next_id('plain')");
	$one->sql("SELECT leaf_restart_tag('plain', 1); INSERT INTO plain VALUES (1)");
	is(insert($other, 'plain'), 2, 'an ID that was drawn before a restart counts as its own');

	$one->sql("SELECT leaf_follow('plain', 'id', false); INSERT INTO plain VALUES (500)");
	is(insert($other, 'plain'), 3, 'following can end');
	$one->sql("SELECT leaf_follow('plain', 'id'), leaf_follow('plain', 'id')");
	is(insert($other, 'plain'), 501, 'and catches up when it starts again');
	is(triggers_of($one, 'plain'), 1, 'with one trigger');
};

subtest 'one write, and no lock' => sub {
	$one->sql(<<~'SQL');
		SELECT leaf_create_tag('parts');
		CREATE TABLE parts (id bigint DEFAULT leaf_next_key('parts'), n int DEFAULT 0) PARTITION BY LIST (n);
		CREATE TABLE parts_0 PARTITION OF parts FOR VALUES IN (0);
		SELECT leaf_follow('parts_0', 'id');
		CREATE TABLE parts_1 (n int, id bigint);
		ALTER TABLE parts ATTACH PARTITION parts_1 FOR VALUES IN (1);
		SQL
	my $versions = "SELECT (ctid::text::point)[1] FROM leaf_alloc WHERE biz_tag = 'parts'";
	my $before = $one->sql($versions);

	$one->sql('BEGIN; INSERT INTO parts SELECT g * 100000, g % 2 FROM generate_series(1, 101) g');
	is($other->sql($versions) - $before, 1, 'a statement writes once, whatever its rows and partitions');
	is($other->sql("SELECT biz_tag FROM leaf_alloc WHERE biz_tag = 'parts' FOR UPDATE NOWAIT"), 'parts', 'the row is free');
	is(insert($other, 'parts'), 10100001, 'others draw above before the commit');
	$one->sql('ROLLBACK; INSERT INTO parts_1 VALUES (1, 20000000)');
	is(insert($other, 'parts'), 20000001, 'a later partition follows, with other columns and no default');

	$one->sql(<<~'SQL');
		SELECT leaf_create_tag('family');
		CREATE TABLE parent (id bigint DEFAULT leaf_next_key('family'));
		CREATE TABLE child () INHERITS (parent);
		SELECT leaf_follow('parent', 'id');
		INSERT INTO child VALUES (30);
		SQL
	is(insert($other, 'parent'), 31, 'so does an inheritance child');

	$one->sql(<<~"SQL");
		CREATE EXTENSION postgres_fdw;
		CREATE TABLE far (id bigint, n int);
		CREATE SERVER self FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '@{[ $node->host ]}', port '@{[ $node->port ]}', dbname 'postgres');
		CREATE USER MAPPING FOR CURRENT_USER SERVER self;
		CREATE FOREIGN TABLE parts_2 PARTITION OF parts FOR VALUES IN (2) SERVER self OPTIONS (table_name 'far');
		COPY parts FROM PROGRAM 'echo 30000000,2' CSV;
		SQL
	is(insert($other, 'parts'), 30000001, 'and a foreign partition');

	$one->sql('BEGIN');
	followed_table($one, 'fresh');
	is(insert($one, 'fresh'), 1, "a tag of the caller's own transaction");
	$one->sql('INSERT INTO fresh VALUES (10)');
	is(insert($one, 'fresh'), 11, 'skips within its segment');
	$one->sql('INSERT INTO fresh VALUES (50000)');
	is(insert($one, 'fresh'), 50001, 'and beyond it');
	$one->sql('COMMIT');
};

subtest 'a tag that cannot be moved' => sub {
	followed_table($one, 'held');
	$other->sql("BEGIN; SELECT FROM leaf_alloc WHERE biz_tag = 'held' FOR UPDATE");
	$one->sql("CREATE FUNCTION add_held() RETURNS void LANGUAGE sql AS 'INSERT INTO held VALUES (70)'; SET lock_timeout = 20");
	for my $statement ('INSERT INTO held VALUES (70) RETURNING id', "COPY held (id) FROM PROGRAM 'echo 70'", 'SELECT add_held()')
	{
		fails_with($one->attempt($statement), '55P03', qr/lock timeout/, "fails $statement");
	}
	$one->sql("DO 'BEGIN INSERT INTO held VALUES (70); EXCEPTION WHEN lock_not_available THEN END'; RESET lock_timeout");
	is($one->sql('SELECT count(*) FROM held'), 0, 'and leaves no row');

	$one->submit('INSERT INTO held VALUES (70)')->wait_until_blocked;
	$other->sql('COMMIT');
	$one->output;
	is(insert($other, 'held'), 71, 'without a timeout, the statement waits');
};

subtest 'caches' => sub {
	followed_table($one, 'cached');
	$one->sql("UPDATE leaf_alloc SET cache = 10 WHERE biz_tag = 'cached'");
	is(join(' ', map { insert($_, 'cached') } $other, $one), '1 11', 'each connection has IDs in hand');
	$one->sql('INSERT INTO cached (note) SELECT generate_series(1, 15)');
	is(insert($other, 'cached'), 2, 'drawn IDs void no cache');
	$one->sql('INSERT INTO cached VALUES (3), (DEFAULT)');
	cmp_ok(insert($other, 'cached'), '>', 3, "an ID in another connection's cache does");
};

subtest 'changes of the table' => sub {
	followed_table($one, 'altered', 'integer');
	my $id = 0;

	for my $change (
		'ALTER id TYPE bigint', 'RENAME id TO pk', 'RENAME TO altered_2; ALTER TABLE altered_2 RENAME TO altered',
		'RENAME pk TO id', 'ALTER id TYPE numeric', 'ALTER id TYPE float8', 'ALTER id TYPE text',
		'ALTER id TYPE bigint USING id::bigint')
	{
		$id += 100;
		$one->sql("ALTER TABLE altered $change; INSERT INTO altered VALUES ($id)");
		is($other->sql("SELECT leaf_next_id('altered')"), $id + 1, $change);
	}
	$one->sql("SELECT leaf_create_tag('second'); ALTER TABLE altered ALTER id SET DEFAULT leaf_next_id('second');"
		  . 'INSERT INTO altered VALUES (5000)');
	is(insert($other, 'altered'), 5001, 'a default on another tag');

	$one->sql("ALTER TABLE altered DROP id, ADD n int DEFAULT 9000; INSERT INTO altered DEFAULT VALUES");
	is($other->sql("SELECT leaf_next_id('second')"), 5002, 'a dropped column needs no CASCADE, and is followed no more');
	$one->sql("SELECT leaf_follow('altered', 'n', false)");
	is(triggers_of($one, 'altered'), 0, 'its trigger goes with the next call');
};

subtest 'lastval()' => sub {
	followed_table($one, 'last');
	$one->sql(<<~'SQL');
		CREATE ROLE clerk LOGIN;
		CREATE TABLE events (id bigint DEFAULT snowflake_next_id(), note text);
		SELECT leaf_follow('events', 'id');
		CREATE SEQUENCE counter START 777;
		GRANT ALL ON last, events, counter TO clerk;
		SQL
	my $clerk = $node->session(user => 'clerk');
	my $after = sub { $clerk->sql("SELECT nextval('counter') \\g /dev/null\n$_[0]; SELECT lastval()") };

	is($after->('INSERT INTO last DEFAULT VALUES'), 1, 'is the drawn ID');
	is($after->("INSERT INTO last (note) VALUES ('a'), ('b')"), 3, 'the last of several');
	is($after->('INSERT INTO last VALUES (2000)'), 779, 'not one of its own');
	my ($stored, $last) = split /\n/, $after->('INSERT INTO events DEFAULT VALUES RETURNING id');
	is($last, $stored, 'a snowflake ID');
	is($after->('INSERT INTO events VALUES (5)'), 781, 'but only a drawn one');

	insert($clerk, 'last');
	insert($one, 'last');
	is($clerk->sql('SELECT lastval()'), 2001, "another connection's insert does not change it");
	is($clerk->sql('SELECT last_value, is_called FROM leaf_lastval'), '0|f', 'and its ID is hidden');

	$one->sql(<<~'SQL');
		CREATE FUNCTION lastval_is_right() RETURNS boolean LANGUAGE plpgsql AS $$
		DECLARE
			drawn bigint;
		BEGIN
			INSERT INTO last DEFAULT VALUES RETURNING id INTO drawn;
			RETURN drawn = lastval();
		END $$
		SQL
	is_deeply([ map { @$_ } $node->draw('lastval_is_right()', clients => 4, draws => 100) ], [ ('t') x 400 ], 'under load');
};

subtest 'who may follow' => sub {
	followed_table($one, 'victim');
	$one->sql('GRANT CREATE ON SCHEMA public TO clerk');
	my $clerk = $node->session(user => 'clerk');

	$clerk->sql(<<~'SQL');
		CREATE TABLE mine (id bigint DEFAULT leaf_next_id('victim'));
		INSERT INTO mine VALUES (100);
		CREATE TRIGGER t AFTER INSERT ON mine FOR EACH ROW EXECUTE FUNCTION leaf_follow_row('id', 'victim');
		INSERT INTO mine VALUES (200);
		SQL
	is(insert($other, 'victim'), 1, "an ordinary owner's trigger moves no tag");
	fails_with($clerk->attempt("SELECT leaf_follow('mine', 'id')"), '42501', qr/administer/, 'nor may that owner follow');

	$one->sql("SELECT leaf_follow('mine', 'id')");
	$clerk->sql('INSERT INTO mine VALUES (300)');
	is(insert($other, 'victim'), 301, "an administrator's call grants the tag to the owner");
	$one->sql("SELECT leaf_revoke_tag('victim', 'clerk')");
	$clerk->sql('INSERT INTO mine VALUES (400)');
	is(insert($other, 'victim'), 302, 'a revocation reaches the open connection');

	$one->sql("GRANT INSERT, UPDATE, DELETE ON leaf_alloc TO clerk");
	fails_with($clerk->attempt("SELECT leaf_follow('victim', 'id')"), '42501', qr/must be owner/, 'the table must be its own');
};

subtest 'bad calls' => sub {
	$one->sql('CREATE VIEW seen AS TABLE plain');
	for (
		[ "NULL, 'id'", '22023', qr/null/ ],
		[ "'plain', 'id', NULL", '22023', qr/enabled/ ],
		[ "0, 'id'", '42P01', qr/does not exist/ ],
		[ "'seen', 'id'", '42809', qr/not a table/ ],
		[ "'plain', 'ctid'", '42703', qr/does not exist/ ],
		[ "'plain', 'note'", '55000', qr/does not draw/ ])
	{
		fails_with($one->attempt("SELECT leaf_follow($_->[0])"), @$_[ 1, 2 ], $_->[0]);
	}
	$one->sql('CREATE TRIGGER b BEFORE INSERT ON plain EXECUTE FUNCTION leaf_follow_row()');
	fails_with($one->attempt('INSERT INTO plain DEFAULT VALUES'), '39P01', qr/after each row/, 'a trigger of another kind');
};

done_testing();
