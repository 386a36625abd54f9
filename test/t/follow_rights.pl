# Which columns may move a tag, how far, and who may read leaf's tables.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main', conf => 'autovacuum = off');
my $admin = $node->session;

$admin->sql(<<~'SQL');
	CREATE ROLE former; CREATE ROLE app LOGIN; CREATE ROLE stranger LOGIN;
	GRANT CREATE ON SCHEMA public TO former, app, stranger;
	SQL
my ($app, $stranger) = map { $node->session(user => $_) } qw(app stranger);

sub attached
{
	my ($table, $type) = @_;

	$admin->sql("SET ROLE former; CREATE TABLE $table (id @{[ $type // 'bigserial' ]} PRIMARY KEY); RESET ROLE");
	$admin->sql('SELECT leaf_attach_all()');
	return;
}

sub problems
{
	my ($table) = @_;
	return $admin->sql("SELECT check_name, severity FROM leaf_health WHERE subject = 'public.$table.id'");
}

subtest 'a new owner' => sub {
	for ([ given => 'ALTER TABLE given OWNER TO app' ], [ reassigned => 'REASSIGN OWNED BY former TO app' ])
	{
		my ($table, $change) = @$_;

		attached($table);
		insert($admin, $table);
		$admin->sql($change);
		is(insert($app, $table), 2, "inserts after $change");
		$admin->sql("INSERT INTO $table VALUES (5000)");
		is(insert($app, $table), 5001, 'and following goes on');
	}

	$admin->sql('CREATE TABLE backup (LIKE reassigned INCLUDING ALL)');
	is(insert($app, 'reassigned'), 5002, "a superuser's copy takes nothing from it");
	$admin->sql('DROP TABLE backup');

	attached('moved');
	$admin->sql('ALTER TABLE moved RENAME TO kept');
	$stranger->sql("CREATE TABLE moved (id bigint DEFAULT leaf_next_key('public.moved.id'))");
	fails_with($stranger->attempt('INSERT INTO moved DEFAULT VALUES'), '42501', qr/denied/, "a renamed table's namesake has no right");
	$stranger->sql('DROP TABLE moved');
};

subtest 'a right that lapses for a while' => sub {
	partitioned_table($admin, 'lapsed');
	$admin->sql(attach_partition('lapsed'));
	insert($admin, 'lapsed');
	$admin->sql('ALTER TABLE lapsed_2 OWNER TO app; INSERT INTO lapsed VALUES (50000, 2); ALTER TABLE lapsed_2 OWNER TO CURRENT_USER');
	is(insert($node, 'lapsed'), 50001, 'the rows that came meanwhile are read');

	$admin->sql('ALTER TABLE lapsed_2 OWNER TO app');
	my $importer = $node->session;
	$importer->sql('BEGIN; INSERT INTO lapsed VALUES (90000, 2)');
	$admin->sql("SELECT leaf_grant_tag('lapsed', 'app')");
	is(insert($admin, 'lapsed'), 90001, 'also before they are committed');
	$importer->sql('COMMIT');
};

subtest 'SET ROLE in a DO block' => sub {
	attached('guarded');
	fails_with($admin->attempt(<<~'SQL'), '42501', qr/permission denied for tag/, 'is noticed by the next draw');
		DO $$
		DECLARE
			id bigint;
		BEGIN
			FOR round IN 1 .. 3 LOOP
				IF round = 3 THEN SET LOCAL ROLE stranger; END IF;
				id := leaf_next_id('public.guarded.id');
			END LOOP;
		END $$
		SQL
};

subtest 'the right to call leaf_next_id' => sub {
	insert($app, 'given') for 1 .. 3;
	$admin->sql('REVOKE ALL ON FUNCTION leaf_next_id FROM PUBLIC');
	fails_with($app->attempt('INSERT INTO given DEFAULT VALUES'), '42501', qr/leaf_next_id/, 'is lost by an open connection');
	$admin->sql('GRANT EXECUTE ON FUNCTION leaf_next_id TO PUBLIC');
};

subtest "a stranger's table" => sub {
	my $default = "DEFAULT leaf_next_key('public.victim.id')";

	attached('victim', 'serial');
	$admin->sql("INSERT INTO victim VALUES (7); DELETE FROM leaf_alloc WHERE biz_tag = 'public.victim.id'");
	$stranger->sql("CREATE TEMP TABLE passing (id integer $default); INSERT INTO passing VALUES (2147483647)");
	$stranger->sql(<<~"SQL");
		CREATE TABLE narrow (id smallint $default);
		ALTER TABLE narrow ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
		SQL
	fails_with($stranger->attempt('INSERT INTO passing DEFAULT VALUES'), '42501', qr/denied/, 'gives no right to draw');
	is(insert($admin, 'victim'), 8, 'neither moves a tag that appears, nor keeps it from appearing');
	is($admin->sql("SELECT step FROM leaf_alloc WHERE biz_tag = 'public.victim.id'"), 1000, 'nor sizes it');

	$stranger->sql("CREATE TABLE lasting (id integer $default); INSERT INTO lasting VALUES (2147483647)");
	my $sync = $admin->attempt("SELECT * FROM leaf_sync('victim')");
	is($sync->{out}, 'public.victim.id|behind', 'sync reports it');
	like($sync->{err}, qr/WARNING.*lasting\.id/s, 'by name');
	fails_with($admin->attempt("SELECT leaf_rewind('victim')"), '42501', qr/lasting\.id/, 'rewind refuses');
	is(insert($admin, 'victim'), 9, 'and the tag stays where it is');
	$stranger->sql('DROP TABLE passing, narrow, lasting');
};

subtest 'a stray ID' => sub {
	attached('small', 'serial');
	fails_with($admin->attempt("INSERT INTO small VALUES (500), ($_)"), '22003', qr/leaf_advance_tag\('public.small.id', 1932735284\)/, "$_ is refused")
	  for 2147483647, 1932735284;
	is(insert($admin, 'small'), 1, 'and nothing has moved');
	$admin->sql('INSERT INTO small VALUES (1932735283)');
	is(insert($admin, 'small'), 1932735284, 'one below the top tenth is followed');

	attached('mixed', 'serial');
	fails_with($admin->attempt('INSERT INTO mixed VALUES (2147483647), (DEFAULT)'), '22003', qr/use up/, 'also beside a draw that reads it');
	is(insert($admin, 'mixed'), 2, 'which moves nothing either');

	attached('wide');
	$admin->sql('INSERT INTO wide VALUES (1); CREATE TABLE lines (wide_id integer REFERENCES wide)');
	fails_with($admin->attempt("COPY wide FROM PROGRAM 'echo 2000000000'"), '22003', qr/use up/, 'a column that references the key counts');
	$admin->sql("SELECT leaf_advance_tag('public.wide.id', 1932735284); INSERT INTO wide VALUES (2000000000)");
	is(insert($admin, 'wide'), 2000000001, 'after the hint is followed, so is the ID');
};

subtest 'keys that are not in order' => sub {
	attached('undone');
	is(problems('undone'), '', 'an attached key is in order');
	$admin->sql('ALTER TABLE undone ALTER id DROP DEFAULT');
	is(problems('undone'), 'undone_key|critical', 'a lost default is reported');
	$admin->sql('INSERT INTO undone VALUES (70); SELECT leaf_attach_all()');
	is(problems('undone') . insert($admin, 'undone'), 71, 'and repaired');

	for my $change ('DISABLE TRIGGER ALL', 'ENABLE TRIGGER ALL')
	{
		$admin->sql("ALTER TABLE undone $change");
		is(problems('undone'), 'unfollowed_key|warning', "so is $change");
	}

	$admin->sql('SELECT leaf_attach_all(); CREATE TABLE copied (LIKE undone INCLUDING ALL)');
	is(problems('undone') . problems('copied'), 'unfollowed_key|warning', 'and a copy without the trigger');
	insert($admin, 'given');
	is($admin->sql('INSERT INTO copied SELECT FROM generate_series(1, 3); SELECT lastval()'), 74, 'whose lastval() is right all the same');
	$admin->sql('SELECT leaf_attach_all(); INSERT INTO copied VALUES (900)');
	is(problems('copied') . insert($admin, 'copied'), 901, 'and which attach-all follows');
};

subtest "leaf's tables" => sub {
	my @tables = map { "leaf_$_" } qw(alloc counter floor grant worker);

	fails_with($stranger->attempt("TABLE $_"), '42501', qr/permission denied/, "$_ is not public") for @tables, 'leaf_reading';
	for ("SELECT leaf_grant_admin('reader')", 'GRANT pg_monitor TO reader', 'ALTER DATABASE postgres OWNER TO reader')
	{
		is($admin->attempt("BEGIN; CREATE ROLE reader; $_; SET ROLE reader; SELECT FROM @{[ join ', ', @tables ]}; ROLLBACK")->{message},
			'', "$_ opens them");
	}

	$admin->sql('GRANT INSERT, UPDATE, DELETE ON leaf_alloc TO app');
	is($app->attempt(<<~'SQL')->{message}, '', 'administering takes no right to read');
		SELECT leaf_create_tag('blind'), leaf_advance_tag('blind', 9), leaf_restart_tag('blind', 3), leaf_drop_tag('blind');
		SELECT leaf_rewind('given'), leaf_sync('given');
		SQL
};

done_testing();
