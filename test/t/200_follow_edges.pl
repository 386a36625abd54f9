# A followed tag keeps above its rows through rollbacks, restarts and changes of
# the table, and reads no more of the table than it must.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main', conf => 'autovacuum = off');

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
	is(insert($one, 'widened'), $one->sql('SELECT max(id) FROM widened') + 1, 'and the sync comes afterwards');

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

done_testing();
