# A tag that appears by itself, or is made anew, starts above its columns.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Docs;
use LeafTest::Keys;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', conf => 'autovacuum = off');

my $admin = $node->session;

$admin->sql('CREATE ROLE app LOGIN; CREATE ROLE clerk LOGIN; GRANT CREATE ON SCHEMA public TO app');
my ($app, $clerk) = map { $node->session(user => $_) } qw(app clerk);

# A table whose default names the tag, by default the column's own.
sub keyed
{
	my ($session, $table, $type, $tag) = @_;

	$tag //= "public.$table.id";
	$session->sql("CREATE TABLE $table (id @{[ $type // 'bigint' ]} DEFAULT leaf_next_key('$tag'))");
	return;
}

sub is_refused
{
	my ($session, $table, $pattern, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return fails_with($session->attempt("INSERT INTO $table DEFAULT VALUES"), '42704', $pattern, $name);
}

subtest 'a tag appears' => sub {
	keyed($app, 'orders');
	$app->sql('INSERT INTO orders VALUES (41); GRANT INSERT ON orders TO clerk');
	fails_with($app->attempt("SELECT leaf_next_id('public.orders.id')"), '42704', qr/does not exist/, 'not for leaf_next_id');

	is($clerk->sql("BEGIN; INSERT INTO orders DEFAULT VALUES; SELECT leaf_last_id('public.orders.id')"),
		42, 'for a role that can only insert, above the rows');
	$clerk->sql('ROLLBACK');
	is(insert($app, 'orders'), 43, 'a rollback keeps it');
	like(slurp_file($node->logfile), qr/created the missing tag "public.orders.id", starting at 42/, 'it is logged');

	$app->sql('REVOKE ALL ON orders FROM clerk');
	fails_with($clerk->attempt("SELECT leaf_next_key('public.orders.id')"), '42501', qr/permission/, 'it is closed');

	$admin->sql('TRUNCATE leaf_alloc');
	fails_with($clerk->attempt("SELECT leaf_next_key('public.orders.id')"), '42501', qr/permission/, 'even to the call that makes it');
	is(insert($app, 'orders'), 44, 'it returns after TRUNCATE');

	is($admin->sql('BEGIN; TRUNCATE leaf_alloc; INSERT INTO orders DEFAULT VALUES RETURNING id; COMMIT'),
		45, 'also in the same transaction');

	keyed($app, 'small', 'smallint');
	insert($app, 'small');
	cmp_ok($admin->sql("SELECT greatest(step, max_step) * 2 FROM leaf_alloc WHERE biz_tag = 'public.small.id'"),
		'<=', 33, 'its segments suit a narrow column');

	keyed($app, 'crowd');
	my @ids = map { @$_ } $node->draw("leaf_next_key('public.crowd.id')", clients => 6, draws => 5);
	is_deeply([ sort { $a <=> $b } @ids ], [ 1 .. 30 ], 'concurrent first draws make one');
};

subtest 'what it starts above' => sub {
	my %highest = (
		integer => '70',
		numeric => "70.5), (1e30), ('NaN'",
		real => "70.5), ('Infinity'",
		text => "'70'), ('9'), ('word'), ('99999999999999999999'",
		'char(25)' => "'70'");
	my $n = 0;

	for my $type (sort keys %highest)
	{
		keyed($app, 'typed' . ++$n, $type);
		$app->sql("INSERT INTO typed$n VALUES (NULL), ($highest{$type})");
		is($app->sql("SELECT leaf_next_key('public.typed$n.id')"), 71, "a column of type $type");
	}
	for my $index ('(id)', '(id DESC)', '(id NULLS FIRST)', '(id) WHERE id < 10', 'USING hash (id)')
	{
		keyed($app, 'indexed' . ++$n);
		$app->sql("CREATE INDEX ON indexed$n $index; INSERT INTO indexed$n VALUES (5), (70), (NULL), (6)");
		is(insert($app, "indexed$n"), 71, "with an index on $index");
	}

	keyed($admin, $_, 'bigint', 'shared') for qw(first second);
	$admin->sql('CREATE TABLE heir () INHERITS (second); ALTER TABLE heir ALTER id DROP DEFAULT; INSERT INTO heir VALUES (80)');
	is(insert($admin, 'first'), 81, "all the tag's columns, with their children");

	keyed($app, 'busy');
	$admin->sql('BEGIN; INSERT INTO busy VALUES (90)');
	is(insert($app, 'busy'), 91, 'rows that are not yet committed');
	$admin->sql('COMMIT');

	keyed($app, 'undone');
	$app->sql('INSERT INTO undone VALUES (95); BEGIN; DELETE FROM undone');
	is(insert($app, 'undone'), 96, 'rows whose deletion may roll back');
	$app->sql('ROLLBACK');

	keyed($admin, 'remote');
	$admin->sql(<<~'SQL');
		CREATE EXTENSION file_fdw;
		CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
		CREATE FOREIGN TABLE archive () INHERITS (remote) SERVER files OPTIONS (program 'echo 98');
		GRANT INSERT ON remote TO clerk;
		SQL
	is($clerk->sql("INSERT INTO remote DEFAULT VALUES; SELECT leaf_last_id('public.remote.id')"),
		99, 'a foreign table, which its owner reads');
};

subtest 'when it does not' => sub {
	fails_with($admin->attempt("SELECT leaf_next_key('nobody')"), '42704', qr/does not exist/, 'no default names it');
	fails_with($admin->attempt('SELECT leaf_next_key(NULL)'), '22004', qr/null/, 'a null tag');
	keyed($admin, 'nameless', 'bigint', '');
	is_refused($admin, 'nameless', qr/empty/, 'an empty one');
	keyed($admin, 'pg_temp.passing', 'bigint', 'passing');
	is_refused($admin, 'passing', qr/does not exist/, 'only a temporary table names it');

	keyed($app, 'squatter', 'bigint', 'invoice');
	is_refused($admin, 'squatter', qr/does not administer/, "an ordinary owner's table names another tag than its own");

	keyed($app, 'guarded');
	$app->sql('INSERT INTO guarded VALUES (7); ALTER TABLE guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY');
	is_refused($admin, 'guarded', qr/Row security/, 'row security binds the owner');
	$app->sql('ALTER TABLE guarded NO FORCE ROW LEVEL SECURITY');
	is(insert($app, 'guarded'), 8, 'which by default it does not');

	keyed($admin, 'striped');
	is_refused($node->session(options => '-c leaf.id_increment=2 -c leaf.id_offset=0'), 'striped', qr/Other databases/, 'in a stripe');
};

subtest 'COPY' => sub {
	$admin->sql(<<~'SQL');
		CREATE FUNCTION nothing_written() RETURNS boolean STABLE LANGUAGE plpgsql
			AS 'BEGIN RETURN pg_relation_size(''loaded'') = 0; END';
		CREATE TABLE loaded (id bigint DEFAULT leaf_next_key('loaded'), batched boolean DEFAULT nothing_written(), n int);
		SELECT leaf_follow('loaded', 'id');
		COPY loaded (n) FROM PROGRAM 'seq 3';
		SQL
	is($admin->sql('SELECT bool_and(batched), max(id), lastval() FROM loaded'), 't|3|3', 'makes the tag, and keeps its batches');
};

subtest 'the manual' => sub {
	$admin->sql('CREATE DATABASE manual');
	my $reader = $node->session(db => 'manual');

	$reader->sql('CREATE EXTENSION leaf');
	for my $example (map { doc_examples('keys', $_) } 'Keys', 'Tags that appear by themselves')
	{
		is(join(' ', split ' ', $reader->sql($example)), join(' ', $example =~ /-- (\d+)$/mg), 'an example gives what it says');
	}
};

# A tag that appears after a TRUNCATE has not seen the rows that a rollback brings
# back, and so must not outlast it.
subtest 'after a TRUNCATE' => sub {
	start_afresh($node);

	my $session = $node->session;

	for (
		[ 'a rollback', 'BEGIN', 'ROLLBACK', qr/^51$/ ],
		[ 'a rollback to a savepoint', 'BEGIN; SAVEPOINT before', 'ROLLBACK TO before; COMMIT', qr/^51$/ ],
		[ 'a commit', 'BEGIN', 'COMMIT', qr/^(?!1$)\d+$/ ])
	{
		my ($name, $begin, $end, $expected) = @$_;

		$session->sql(<<~'SQL');
			TRUNCATE leaf_alloc;
			CREATE TABLE orders (id bigint DEFAULT leaf_next_key('public.orders.id'));
			INSERT INTO orders SELECT generate_series(1, 50);
			SQL
		$session->sql("$begin; TRUNCATE orders");
		is(insert($session, 'orders'), 1, 'the tag appears for the empty table');
		$session->sql($end);
		like(insert($node, 'orders'), $expected, "and is above the rows after $name");
		$session->sql('DROP TABLE orders');
	}
};

# A tag that appears after its transaction has taken a table from it has not seen
# the rows that a rollback brings back, and so must not outlast it.
subtest 'after a table has left the tag' => sub {
	start_afresh($node);

	my $session = $node->session;

	# Makes the tag appear between a change and its rollback, and returns the next ID.
	my $draw_after_undoing = sub {
		my ($change, $highest) = @_;

		$session->sql(<<~'SQL');
			DROP TABLE IF EXISTS orders, returns, refunds, other CASCADE;
			DROP DOMAIN IF EXISTS order_id;
			TRUNCATE leaf_alloc;
			CREATE TABLE orders (tenant integer DEFAULT 1, id bigint DEFAULT leaf_next_key('orders')) PARTITION BY LIST (tenant);
			CREATE TABLE orders_1 PARTITION OF orders FOR VALUES IN (1);
			CREATE TABLE orders_2 AS SELECT 2 AS tenant, 50::bigint AS id;
			ALTER TABLE orders ATTACH PARTITION orders_2 FOR VALUES IN (2);
			CREATE TABLE returns (id bigint DEFAULT leaf_next_key('orders'));
			INSERT INTO returns VALUES (70);
			CREATE DOMAIN order_id AS bigint DEFAULT leaf_next_key('orders');
			CREATE TABLE refunds AS SELECT 60::order_id AS id;
			CREATE INDEX refunds_id ON refunds (id);
			CREATE VIEW report AS TABLE refunds;
			ALTER VIEW report ALTER id SET DEFAULT leaf_next_key('orders');
			CREATE TABLE other (id bigint DEFAULT leaf_next_key('other')) PARTITION BY LIST (id);
			CREATE TABLE other_1 PARTITION OF other DEFAULT;
			SQL
		$session->sql('TRUNCATE returns') if $highest < 70;
		$session->sql('TRUNCATE refunds') if $highest < 60;
		$session->sql("BEGIN; $change");
		insert($session, 'orders');
		$session->sql('ROLLBACK');
		return insert($node, 'orders');
	};

	for (
		[ 'DROP TABLE returns', 71 ],
		[ 'ALTER TABLE returns DROP id', 71 ],
		[ 'ALTER TABLE returns ALTER id SET DEFAULT 0', 71 ],
		[ 'SAVEPOINT before; DROP TABLE returns; RELEASE before', 71 ],
		[ 'DROP TABLE refunds CASCADE', 61 ],
		[ 'ALTER TABLE refunds DROP id CASCADE', 61 ],
		[ 'ALTER TABLE refunds ALTER id SET DEFAULT 0', 61 ],
		[ 'ALTER DOMAIN order_id DROP DEFAULT', 61 ],
		[ 'DROP DOMAIN order_id CASCADE', 61 ],
		[ 'DROP TABLE orders_2', 51 ],
		[ 'ALTER TABLE orders DETACH PARTITION orders_2', 51 ])
	{
		my ($change, $expected) = @$_;

		is($draw_after_undoing->($change, $expected - 1), $expected, "the tag is above the rows after a rollback of $change");
	}

	for my $change (
		'DROP TABLE other',
		'DROP INDEX refunds_id',
		'DROP VIEW report',
		'GRANT USAGE ON DOMAIN order_id TO PUBLIC',
		'ALTER DOMAIN order_id SET NOT NULL',
		'ALTER TABLE refunds ADD PRIMARY KEY (id)',
		'ALTER TABLE refunds RENAME id TO refund_id',
		q{ALTER TABLE refunds ALTER id SET DEFAULT leaf_next_key('orders')},
		q{ALTER TABLE returns ALTER id SET DEFAULT leaf_next_key('orders')},
		'SAVEPOINT before; DROP TABLE returns; ROLLBACK TO before',
		'CREATE TABLE brief (LIKE returns INCLUDING DEFAULTS); DROP TABLE brief')
	{
		is($draw_after_undoing->($change, 70), 72, "it outlasts a rollback of $change");
	}

	$node->sql(<<~'SQL');
		CREATE EXTENSION file_fdw;
		CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
		CREATE FOREIGN TABLE archive (id bigint DEFAULT leaf_next_key('orders')) SERVER files OPTIONS (program 'echo 90');
		SQL
	is($draw_after_undoing->('DROP FOREIGN TABLE archive', 90), 91, 'a foreign table counts too');
};

# A tag that is restarted or remade starts above its followed columns,
# also for connections that have drawn from it before.
subtest 'restarted or remade' => sub {
	start_afresh($node);

	my $number = 0;

	for my $change (
		q{SELECT leaf_restart_tag('TAG', 1)},
		q{SELECT leaf_drop_tag('TAG'); SELECT leaf_create_tag('TAG')},
		q{DELETE FROM leaf_alloc WHERE biz_tag = 'TAG'; INSERT INTO leaf_alloc (biz_tag) VALUES ('TAG')},
		q{SELECT leaf_drop_tag('TAG'); SELECT leaf_create_tag('other'); UPDATE leaf_alloc SET biz_tag = 'TAG' WHERE biz_tag = 'other'})
	{
		my $table = 'orders_' . ++$number;
		my $edit = $change =~ s/TAG/$table/gr;
		my ($session, $other) = map { $node->session } 1, 2;

		followed_table($node, $table);
		$node->sql("INSERT INTO $table VALUES (5000)");
		insert($session, $table) for 1 .. 3;
		$node->sql($edit);
		is(insert($session, $table), 5004, "draws resume above the rows after $change");

		$other->sql("BEGIN; $edit");
		$session->submit("INSERT INTO $table DEFAULT VALUES RETURNING id");
		$session->wait_until_blocked;
		$other->sql('COMMIT');
		is($session->output, 5005, '... as does one that waited for the edit');

		$other->sql("BEGIN; LOCK $table");
		$node->sql($edit);
		$other->sql('COMMIT');
		is(insert($session, $table), 5006, '... and one after an edit that found the table locked');
	}

	my ($session, $editor) = map { $node->session } 1, 2;

	followed_table($node, 'owned');
	$node->sql(q{ALTER TABLE owned OWNER TO app; SELECT leaf_grant_tag('owned', 'app')});
	$node->sql('INSERT INTO owned VALUES (5000)');
	$editor->sql(q{BEGIN; SELECT leaf_drop_tag('owned'); SELECT leaf_create_tag('owned'); SELECT leaf_grant_tag('owned', 'app')});
	$session->submit('INSERT INTO owned DEFAULT VALUES RETURNING id');
	$session->wait_until_blocked;
	$editor->sql('COMMIT');
	cmp_ok($session->output, '>', 5000, 'a table counts whose owner is granted the new tag in the same transaction');

	$node->sql('DELETE FROM leaf_alloc');
	$editor->sql("SET leaf.allocator = 'host=@{[ $node->basedir ]} port=@{[ $node->port ]} dbname=postgres'");
	is($editor->sql(q{INSERT INTO leaf_alloc (biz_tag, max_id) VALUES ('orders_1', 10) RETURNING max_id}),
		10, "a node's row is left as it is, and needs no allocator");
};

done_testing();
