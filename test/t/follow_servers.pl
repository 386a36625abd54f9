# Followed columns on subscribers, nodes and stripes.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use LeafTest::Keys;
use Test::More;

my $source = start_allocator('source', allows_streaming => 'logical');
my $target = start_node('target', conf => 'leaf.subscriber_draws = on');

sub publish
{
	my ($ids) = @_;

	$source->sql("INSERT INTO orders $ids");
	$source->wait_for_catchup('shop', 'replay', $source->lsn('write'));
	return;
}

# Returns when the publication of this name has been copied.
sub subscribe
{
	my ($session, $name) = @_;

	$session->sql("CREATE SUBSCRIPTION $name CONNECTION '@{[ $source->connstr ]} dbname=postgres' PUBLICATION $name");
	wait_until('the rows are copied', sub { $session->sql("SELECT bool_and(srsubstate IN ('s', 'r')) FROM pg_subscription_rel") eq 't' });
	return;
}

subtest 'a subscriber' => sub {
	followed_table($_, 'orders') for $source, $target;
	$source->sql('INSERT INTO orders SELECT generate_series(1, 5000); CREATE PUBLICATION shop FOR TABLE orders');
	$target->sql("CREATE SUBSCRIPTION shop CONNECTION '@{[ $source->connstr ]} dbname=postgres' PUBLICATION shop");
	$target->wait_for("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");

	my $session = $target->session;
	my $draw = sub { $session->sql("SELECT leaf_next_id('orders')") };
	my $versions = 'SELECT (ctid::text::point)[1] FROM leaf_alloc';
	is($draw->(), 5001, 'follows the first copy');

	my $before = $target->sql($versions);
	publish('SELECT g * 10000000::bigint FROM generate_series(1, 50) g');
	is($target->sql($versions) - $before, 1, 'writes once for a transaction');
	is($draw->(), 500000001, 'and follows it');

	$target->sql('ALTER TABLE orders DISABLE TRIGGER ALL; ALTER TABLE orders ENABLE TRIGGER ALL');
	$draw->();
	publish('VALUES (600000000)');
	is($draw->(), 600000001, 'also when its trigger no longer fires for the subscription');
	publish('VALUES (700000000)');
	$target->sql('DROP SUBSCRIPTION shop');
	is($draw->(), 700000001, 'up to the last row');
};

subtest 'a node' => sub {
	$source->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('item', 1000, 1000)");
	my $node = add_database($target, 'shard', 'leaf.allocator' => address($source));
	my $reserved = "SELECT max_id FROM leaf_alloc WHERE biz_tag = 'item'";

	$node->sql("CREATE TABLE item (id bigint DEFAULT leaf_next_key('item')); SELECT leaf_follow('item', 'id')");
	is(insert($node, 'item'), 1, 'draws from the allocator');
	$node->sql('INSERT INTO item VALUES (50)');
	is(insert($node, 'item'), 51, 'skips within its buffers');
	is($node->sql('SELECT lastval()'), 51, 'sets lastval()');
	$node->sql('INSERT INTO item VALUES (9000000)');
	cmp_ok($source->sql($reserved), '<', 9000000, 'and leaves the allocator alone');

	my $unknown = "CREATE TABLE novel (id bigint DEFAULT leaf_next_key('public.novel.id')); INSERT INTO novel DEFAULT VALUES";
	fails_with($node->attempt($unknown), '42704', qr/not created unasked/, 'no tag appears on a node');
	fails_with($source->attempt($unknown), '42704', qr/not created unasked/, 'nor on an allocator');
};

subtest 'a node, and IDs that are not in its buffers' => sub {
	$source->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('part', 1000, 1000)");
	my $node = add_database($target, 'importer', 'leaf.allocator' => address($source));

	$node->sql("CREATE TABLE part (id bigint UNIQUE DEFAULT leaf_next_key('part')); SELECT leaf_follow('part', 'id')");
	insert($node, 'part');
	$node->sql('INSERT INTO part VALUES (30000), (20)');
	is(insert($node, 'part'), 21, 'keeps them, less the IDs that came');
	is($node->sql('WITH new AS (INSERT INTO part SELECT FROM generate_series(1, 5000) RETURNING id) SELECT min(id) FROM new WHERE id > 1000'),
		30001, 'and gets its next range above');
	cmp_ok($source->sql("SELECT leaf_next_id('part')"), '>', 30000, 'as does the allocator');

	$node->sql(<<~'SQL');
		DROP TABLE part;
		CREATE TABLE part (id bigint DEFAULT leaf_next_key('part'));
		SELECT leaf_follow('part', 'id');
		INSERT INTO part SELECT FROM generate_series(1, 5000);
		SQL
	my $rival = $target->session(db => 'importer');
	$rival->sql('BEGIN; INSERT INTO part VALUES (600000)');
	$node->sql('INSERT INTO part VALUES (700000)');
	$rival->sql('ROLLBACK');
	$target->restart;
	is(insert($target->session(db => 'importer'), 'part'), 700001, 'even without an index, and if it restarts first');

	$node = $target->session(db => 'importer');
	$source->sql('CREATE TABLE part AS SELECT 900000::bigint AS id; CREATE PUBLICATION part FOR TABLE part');
	subscribe($node, 'part');
	$node->sql('DROP SUBSCRIPTION part');
	$target->restart;
	$node = $target->session(db => 'importer');
	is(insert($node, 'part'), 900001, 'or if a subscription brought the ID');

	$node->sql('DROP TABLE part');
	$node->sql("CREATE TABLE part (id bigint UNIQUE DEFAULT leaf_next_key('part')); SELECT leaf_follow('part', 'id')");
	$node->sql('ALTER TABLE part DISABLE TRIGGER ALL');
	my $id = insert($node, 'part');
	$node->sql("INSERT INTO part VALUES ($id + 1), (5000000)");
	is(insert($node, 'part'), $id + 2, 'with the trigger disabled, it still skips what is in its buffers');
};

subtest "a node's lower bound" => sub {
	my $block = "SELECT * FROM leaf_serve_range('bounded', true, 1, 1200000000, 0, 10000)";

	$source->sql("SELECT leaf_create_tag('bounded')");
	like($source->sql("$block; $block"), qr/\A1200000000\|.*\n1200000001\|/, 'is no distance, so that two do not add up');
};

subtest 'a subscription that has come and gone' => sub {
	my $lone = add_database($target, 'lone');

	$lone->sql(<<~'SQL');
		CREATE TABLE part (id bigserial);
		INSERT INTO part SELECT FROM generate_series(1, 5000);
		SELECT leaf_attach_all();
		ALTER TABLE part DISABLE TRIGGER ALL, ENABLE TRIGGER ALL;
		INSERT INTO part DEFAULT VALUES;
		SQL
	subscribe($lone, 'part');
	$lone->sql('DROP SUBSCRIPTION part');
	is(insert($lone, 'part'), 900001, 'has brought rows that an ordinary trigger did not see');
};

subtest "a stripe, and its peer's IDs" => sub {
	my $stripe = add_database($target, 'stripe', 'leaf.id_increment' => 2, 'leaf.id_offset' => 1);

	followed_table($_, 'shared') for $source, $stripe;
	insert($stripe, 'shared');
	$source->sql('CREATE PUBLICATION peer FOR TABLE shared');
	$stripe->sql("CREATE SUBSCRIPTION peer CONNECTION '@{[ $source->connstr ]} dbname=postgres' PUBLICATION peer WITH (copy_data = false)");
	$source->sql('INSERT INTO shared VALUES (5), (500), (90000)');
	wait_until('the rows arrive', sub { $stripe->sql('SELECT count(*) FROM shared') == 4 });
	is(insert($stripe, 'shared'), 7, 'skips only one that it could have drawn');
	$stripe->sql('DROP SUBSCRIPTION peer');
};

subtest 'a subscriber whose trigger does not fire' => sub {
	my $session = $target->session;

	$source->sql('CREATE TABLE users (id bigint PRIMARY KEY); CREATE PUBLICATION users FOR TABLE users');
	followed_table($target, 'users');
	add_idle_follower($target, 'users');
	$target->sql("CREATE SUBSCRIPTION users CONNECTION '@{[ $source->connstr ]} dbname=postgres' PUBLICATION users WITH (copy_data = false)");
	$target->sql(unseen('users', 5));
	insert($target, 'users');
	$target->sql(<<~'SQL');
		CREATE TABLE guests AS SELECT generate_series(-9000, 1::bigint) AS id;
		ALTER TABLE guests ALTER id SET DEFAULT leaf_next_key('users');
		SELECT leaf_follow('guests', 'id');
		ALTER TABLE guests ENABLE ALWAYS TRIGGER leaf_follow_guests_id;
		SQL
	like(join('', map { scans_by_insert($session, 'guests') } 1 .. 4),
		qr/^.000$/, 'a subscriber that syncs for each statement does not go on scanning its other tables');

	$session->sql(<<~'SQL');
		ALTER TABLE guests DISABLE TRIGGER ALL;
		INSERT INTO guests VALUES (9000);
		ALTER TABLE guests ENABLE ALWAYS TRIGGER leaf_follow_guests_id;
		BEGIN;
		ALTER TABLE guests ALTER id DROP DEFAULT;
		INSERT INTO users DEFAULT VALUES;
		INSERT INTO users DEFAULT VALUES;
		ROLLBACK;
		SQL
	is(insert($target, 'guests'), 9001, 'but does scan one that several statements passed over');
	$target->sql('DROP SUBSCRIPTION users');
};

subtest 'attach-all, following and sync on a node' => sub {
	my $node = add_database($target, 'member', 'leaf.allocator' => address($source));
	my $report = 'SELECT relation, outcome, detail FROM leaf_attach_all(dry_run => %s)';

	$source->sql(<<~'SQL');
		SELECT leaf_create_tag('public.ahead.id', 100), leaf_create_tag('public.behind.id');
		SELECT leaf_create_tag('public.narrow.id', 40000);
		SQL
	$node->sql(<<~'SQL');
		CREATE ROLE stranger LOGIN;
		CREATE TABLE ahead (id serial PRIMARY KEY);
		CREATE TABLE behind (id serial);
		CREATE TABLE missing (id smallserial);
		CREATE TABLE narrow (id smallserial);
		INSERT INTO behind VALUES (5);
		INSERT INTO missing VALUES (5);
		SQL

	my $foreseen = $node->sql(sprintf $report, 'true');
	is($node->sql(sprintf $report, 'false'), $foreseen, 'a dry run foresees what the allocator allows');
	like($foreseen, qr/^missing\|refused\|.*VALUES \('public.missing.id', 6, 16, 16\).*leaf_grant_admin/m,
		'and gives the start and sizes of a missing tag');

	$source->sql("SELECT leaf_advance_tag('public.behind.id', 6)");
	$node->sql(sprintf $report, 'false');
	fails_with($target->attempt("SELECT leaf_next_id('public.$_.id')", db => 'member', user => 'stranger'),
		'42501', qr/denied/, "tag $_ is closed, though an attempt was undone")
	  for qw(ahead behind);

	$node->sql('INSERT INTO ahead SELECT generate_series(1, 9000)');
	fails_with($node->attempt("SELECT leaf_follow('ahead', 'id')"),
		'55000', qr/leaf_advance_tag\('public.ahead.id', 9001\)/, 'following says how to get above an import');
	$source->sql("SELECT leaf_grant_admin('node')");
	$node->sql("SELECT leaf_follow('ahead', 'id')");
	my $last = insert($node, 'ahead');
	cmp_ok($last, '>', 9000, 'or does it, if the login may');

	$node->sql('DELETE FROM ahead');
	$node->sql('SELECT leaf_leave()');
	$node->sql("DELETE FROM leaf_alloc; SELECT leaf_sync('ahead')");
	cmp_ok(insert($node, 'ahead'), '>', $last, 'after leaving, sync creates a tag above the floor');
};

subtest 'a tag that reaches a subscriber' => sub {
	for my $table (qw(copied applied renamed))
	{
		followed_table($target, $table);
		$target->sql("INSERT INTO $table VALUES (5000)");
	}
	$target->sql('TRUNCATE leaf_alloc');
	$source->sql(q{SELECT leaf_create_tag('copied'), leaf_create_tag('other'); CREATE PUBLICATION tags FOR TABLE leaf_alloc});
	$target->sql("CREATE SUBSCRIPTION tags CONNECTION '@{[ $source->connstr ]} dbname=postgres' PUBLICATION tags");
	$target->wait_for("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");
	$source->sql(<<~'SQL');
		BEGIN;
		SELECT leaf_create_tag('applied'), leaf_advance_tag('applied', 7);
		UPDATE leaf_alloc SET biz_tag = 'renamed' WHERE biz_tag = 'other';
		SELECT leaf_advance_tag('renamed', 7), leaf_restart_tag('copied', 1);
		COMMIT;
		SQL
	$source->wait_for_catchup('tags', 'replay', $source->lsn('write'));
	is($target->sql("SELECT leaf_next_id('$_')"), 5001, "a tag that is $_ starts above the rows")

	  for qw(copied applied renamed);
};

done_testing();
