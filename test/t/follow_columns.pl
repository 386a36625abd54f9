# A column that leaves its tag, and comes back, is read again.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main', conf => "autovacuum = off\nmax_prepared_transactions = 1");

subtest 'by a rollback or a later change' => sub {
	my $session = $node->session;
	my $draw = q{SELECT leaf_next_id('orders')};

	$node->sql('CREATE ROLE stranger');

	# Leaves a row with the ID 5000 that the tag has not seen.
	my $load_fixtures = sub {
		$node->sql(<<~'SQL');
			DROP TABLE IF EXISTS orders;
			DROP DOMAIN IF EXISTS order_id;
			TRUNCATE leaf_alloc;
			SELECT leaf_create_tag('orders');
			SELECT leaf_revoke_tag('orders', 'public');
			CREATE DOMAIN order_id AS bigint DEFAULT leaf_next_key('orders');
			CREATE TABLE orders (id order_id);
			SELECT leaf_follow('orders', 'id');
			SQL
		$node->sql(unseen('orders', 5000));
		return;
	};

	for my $change (
		'ALTER TABLE orders DROP id',
		'ALTER TABLE orders ALTER id SET DEFAULT 0',
		'ALTER TABLE orders OWNER TO stranger',
		'ALTER DOMAIN order_id DROP DEFAULT',
		'DROP DOMAIN order_id CASCADE')
	{
		$load_fixtures->();
		$session->sql("BEGIN; $change; $draw; ROLLBACK") for 1, 2;
		is(insert($session, 'orders'), 5001, "the connection catches up after its rollbacks of $change");

		$load_fixtures->();
		$session->sql("BEGIN; SAVEPOINT before; $change; $draw; ROLLBACK TO before");
		is(insert($session, 'orders'), 5001, '... and after one to a savepoint');
		$session->sql('COMMIT');

		$load_fixtures->();
		$node->sql('ALTER TABLE orders ENABLE ALWAYS TRIGGER leaf_follow_orders_id');
		$session->sql("BEGIN; $change; $draw; ROLLBACK");
		is(insert($node, 'orders'), 5001, '... as does another, though the trigger is as it was made');
	}

	$load_fixtures->();
	$node->sql('ALTER TABLE orders ALTER id SET DEFAULT 0');
	$session->sql($draw);
	$node->sql('ALTER TABLE orders ALTER id DROP DEFAULT');
	is(insert($session, 'orders'), 5001, 'it catches up when a later transaction brings the column back');

	$load_fixtures->();
	$session->sql("BEGIN; ALTER DOMAIN order_id DROP DEFAULT; $draw; PREPARE TRANSACTION 'change'");
	$node->sql("ROLLBACK PREPARED 'change'");
	is(insert($session, 'orders'), 5001, '... and when another connection rolls back what it has prepared');

	# The draw reads one of two tables first, and waits for it.
	for my $tables ([qw(invoices receipts)], [qw(receipts invoices)])
	{
		my ($locked, $changed) = @$tables;
		my $holder = $node->session;

		$node->sql("DROP TABLE IF EXISTS $locked, $changed; TRUNCATE leaf_alloc; SELECT leaf_create_tag('papers')");
		$node->sql("CREATE TABLE $_ (id bigint DEFAULT leaf_next_key('papers')); SELECT leaf_follow('$_', 'id')")
		  for sort @$tables;
		$node->sql(unseen($locked, 10) . ';' . unseen($changed, 5000));

		$holder->sql("BEGIN; LOCK $locked");
		$session->submit("SELECT leaf_next_id('papers')");
		$session->wait_until_blocked;
		$holder->sql("ALTER TABLE $changed ALTER id DROP DEFAULT; COMMIT");
		$session->result;

		$node->sql("ALTER TABLE $changed ALTER id SET DEFAULT leaf_next_key('papers')");
		cmp_ok(insert($node, $changed), '>', 5000, "a column that left while a draw waited for $locked is read");
	}
};

subtest 'by its domain, or in another column\'s place' => sub {
	start_afresh($node);

	my $draw = q{SELECT leaf_next_id('orders')};
	my $leave = 'ALTER DOMAIN order_id DROP DEFAULT';
	my $return = q{ALTER DOMAIN order_id SET DEFAULT leaf_next_key('orders')};

	# Returns a connection that has not drawn yet.
	my $start_over = sub {
		$node->sql(<<~'SQL');
			DROP TABLE IF EXISTS orders;
			DROP DOMAIN IF EXISTS order_id;
			TRUNCATE leaf_alloc;
			SELECT leaf_create_tag('orders');
			CREATE DOMAIN order_id AS bigint DEFAULT leaf_next_key('orders');
			CREATE TABLE orders (id order_id PRIMARY KEY);
			SELECT leaf_follow('orders', 'id');
			SQL
		return $node->session;
	};

	my $session = $start_over->();
	$node->sql(unseen('orders', 5000));
	$session->sql("BEGIN; SAVEPOINT before; $leave; $draw; ROLLBACK TO before");
	is(insert($session, 'orders'), 5001, "a connection's first sync may be in a subtransaction");
	$session->sql('COMMIT');

	for my $who ('another', 'the same')
	{
		$session = $start_over->();
		$node->sql(unseen('orders', 5000));
		$node->sql($leave);
		$session->sql($draw);
		($who eq 'another' ? $node : $session)->sql($return);
		is(insert($session, 'orders'), 5001, "a draw catches up once $who connection has restored a domain's default");
	}

	$session = $start_over->();
	$node->sql($leave);
	$session->sql('INSERT INTO orders VALUES (0)');
	$node->sql($return);
	insert($node, 'orders');
	$session->sql('INSERT INTO orders VALUES (5000)');
	is(insert($node, 'orders'), 5001, "the trigger acts again once a domain's default is back");

	$start_over->();
	insert($node, 'orders');
	$node->sql('ALTER TABLE orders ALTER id SET DEFAULT 0');
	$node->sql('INSERT INTO orders VALUES (5000)');
	$node->sql($draw);
	$node->sql('ALTER TABLE orders ALTER id DROP DEFAULT');
	is(insert($node, 'orders'), 5001, 'rows that came while the column was away are read');

	# The draw reads one of two tables first, and waits for it.
	for my $tables ([qw(invoices receipts)], [qw(receipts invoices)], [qw(invoices invoices)])
	{
		my ($locked, $changed) = @$tables;
		my $holder = $node->session;

		$node->sql("DROP TABLE IF EXISTS invoices, receipts; TRUNCATE leaf_alloc; SELECT leaf_create_tag('papers')");
		$node->sql("CREATE TABLE $_ (id integer PRIMARY KEY DEFAULT leaf_next_key('papers')); SELECT leaf_follow('$_', 'id')")
		  for qw(invoices receipts);
		$node->sql(unseen($locked, 10) . ';' . unseen($changed, 5000));

		$holder->sql("BEGIN; LOCK $locked");
		$session->submit("SELECT leaf_next_id('papers')");
		$session->wait_until_blocked;
		$holder->sql(<<~"SQL");
			ALTER TABLE $changed ADD wide bigint;
			UPDATE $changed SET wide = id;
			ALTER TABLE $changed DROP id;
			ALTER TABLE $changed RENAME wide TO id;
			ALTER TABLE $changed ADD PRIMARY KEY (id), ALTER id SET DEFAULT leaf_next_key('papers');
			COMMIT;
			SQL
		is($session->output, 5001, "a column of $changed that was replaced while a draw waited for $locked is read");
	}
};

subtest 'without an index' => sub {
	start_afresh($node);
	$node->sql(<<~'SQL');
		CREATE TABLE t (id bigserial, k integer DEFAULT 0, PRIMARY KEY (k, id));
		INSERT INTO t SELECT FROM generate_series(1, 5000);
		SELECT leaf_attach_all();
		INSERT INTO t DEFAULT VALUES;
		ALTER TABLE t ALTER id DROP DEFAULT;
		SQL
	$node->sql('INSERT INTO t VALUES (70000)');
	$node->sql("ALTER TABLE t ALTER id SET DEFAULT leaf_next_key('public.t.id')");
	is(insert($node, 't'), 70001, 'a column whose default was dropped and set again');

	$node->sql("SELECT leaf_create_tag('other'); SELECT leaf_next_id('other')");
	$node->sql("ALTER TABLE t ALTER id SET DEFAULT leaf_next_key('other')");
	is(insert($node, 't'), 70002, 'or moved to a tag that its trigger does not name');

	$node->sql("SELECT leaf_restart_tag('other', 1)");
	is(insert($node, 't'), 70003, 'a restart of the tag stays above it');
	$node->sql("INSERT INTO t VALUES (90000); TRUNCATE leaf_alloc; SELECT leaf_create_tag('other')");
	is(insert($node, 't'), 90001, 'as does a new tag');
};

subtest 'a domain that moves to another tag' => sub {
	start_afresh($node);

	my $session = $node->session;
	$node->sql(<<~'SQL');
		SELECT leaf_create_tag('first'), leaf_create_tag('second');
		CREATE DOMAIN key AS bigint DEFAULT leaf_next_key('first');
		CREATE TABLE t (id key);
		SELECT leaf_follow('t', 'id');
		INSERT INTO t VALUES (50);
		SQL
	$session->sql("SELECT leaf_next_id('second')") for 1 .. 3;
	$node->sql("ALTER DOMAIN key SET DEFAULT leaf_next_key('second')");
	is(insert($session, 't'), 51, 'takes its columns along');

	$node->sql(<<~'SQL');
		CREATE TABLE u (id bigint DEFAULT leaf_next_key('first'));
		SELECT leaf_follow('u', 'id');
		INSERT INTO u VALUES (700);
		ALTER TABLE u ALTER id TYPE key, ALTER id DROP DEFAULT;
		SQL
	is(insert($session, 'u'), 701, 'and a column that moves to the domain comes to its tag');
};

subtest 'a table that another transaction was making' => sub {
	start_afresh($node);
	followed_table($node, 'orders');

	my $maker = $node->session;
	$maker->sql(<<~'SQL');
		BEGIN;
		CREATE TABLE late (id bigint DEFAULT leaf_next_key('orders'));
		INSERT INTO late VALUES (500);
		CREATE TRIGGER follow AFTER INSERT ON late FOR EACH ROW EXECUTE FUNCTION leaf_follow_row('id', 'orders');
		SQL
	followed_table($node, 'later');
	is(insert($node, 'orders'), 1, 'is unknown to a draw');
	$maker->sql('COMMIT');
	is(insert($node, 'orders'), 501, 'and found by the next connection');
};

done_testing();
