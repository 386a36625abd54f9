# Tools disable leaf's triggers, edit its table, and enable them as ordinary
# ones.  Nothing needs repair afterwards.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main');
my ($tool, $client) = map { $node->session } 1 .. 2;
my $draw = "SELECT leaf_next_id('order')";
my $modes = <<~'SQL';
	SELECT string_agg(DISTINCT tgenabled::text, '') FROM pg_trigger
	WHERE tgrelid = 'leaf_alloc'::regclass AND tgname LIKE 'leaf%'
	SQL

sub unnoticed
{
	my ($edit) = @_;
	return "ALTER TABLE leaf_alloc DISABLE TRIGGER ALL; $edit; ALTER TABLE leaf_alloc ENABLE TRIGGER ALL";
}

$tool->sql(<<~'SQL');
	CREATE TABLE orders (id bigserial PRIMARY KEY);
	SELECT leaf_attach('orders', 'id', tag => 'order');
	SQL

# What Rails does between tests
for my $emptying ('TRUNCATE leaf_alloc', 'DELETE FROM leaf_alloc')
{
	$client->sql('INSERT INTO orders SELECT FROM generate_series(1, 5)');
	$tool->sql(unnoticed("TRUNCATE orders; $emptying"));
	fails_with($client->attempt($draw), '42704', qr/does not exist/, "$emptying: the buffers are gone");
	$tool->sql('SELECT leaf_sync()');
	is($client->attempt($draw)->{out}, 1, "$emptying: so is the floor");
	is($tool->sql($modes), 'A', "$emptying: the triggers always fire again");
}

$tool->sql(unnoticed('UPDATE leaf_alloc SET max_id = 50000'));
is($client->sql($draw), 50000, 'an open connection sees an edit that no trigger saw');

$tool->sql('BEGIN;' . unnoticed('UPDATE leaf_alloc SET max_id = 60000') . '; COMMIT');
is($node->sql($draw), 60000, 'so does a new one');
is($client->sql($draw), 60001, 'and they share one buffer');

is($tool->sql('BEGIN;' . unnoticed('UPDATE leaf_alloc SET max_id = 70000') . "; $draw; COMMIT"),
	70000, 'so does the transaction that made it');
my $last = $client->sql($draw);
cmp_ok($last, '>', 70000, 'others go on above its IDs');

$tool->sql('BEGIN;' . unnoticed('TRUNCATE leaf_alloc') . '; ROLLBACK');
cmp_ok($client->sql($draw), '>', $last, 'rolling all of that back repeats nothing');

for my $mode ('DISABLE', 'ENABLE', 'ENABLE REPLICA')
{
	$tool->sql("ALTER TABLE leaf_alloc $mode TRIGGER leaf_edit");
	$client->sql("SELECT leaf_reserve('order', 1)");
	is($tool->sql($modes), 'A', "a reservation undoes $mode TRIGGER");
}

for my $rewrite ('VACUUM FULL leaf_alloc', 'CLUSTER leaf_alloc USING leaf_alloc_pkey', 'REINDEX TABLE leaf_alloc')
{
	$last = $client->sql($draw);
	$tool->sql($rewrite);
	cmp_ok($client->sql($draw), '>', $last, "IDs go on rising after $rewrite");
}

$last = $client->sql($draw);
$tool->sql('VACUUM ANALYZE leaf_alloc; GRANT SELECT ON leaf_alloc TO pg_monitor');
is($client->sql($draw), $last + 1, 'routine maintenance and grants cost no ID');

# A trigger that fires after the row's write, and complains of that
my $function = "FUNCTION watch() RETURNS trigger AS '\$libdir/moddatetime', 'moddatetime' LANGUAGE C";
my $trigger = 'TRIGGER watch AFTER UPDATE ON leaf_alloc FOR EACH ROW';
$tool->sql('CREATE ROLE keeper');
for (
	[ 1, "a superuser's, in C, SECURITY DEFINER", "$function SECURITY DEFINER", $trigger ],
	[ 0, 'not SECURITY DEFINER', $function, $trigger ],
	[ 0, "an ordinary role's", "$function SECURITY DEFINER; ALTER FUNCTION watch OWNER TO keeper", $trigger ],
	[ 0, 'with WHEN', "$function SECURITY DEFINER", "$trigger WHEN (true)" ],
	[ 0, 'for a statement', "$function SECURITY DEFINER", $trigger =~ s/ROW/STATEMENT/r ],
	[
		0, 'in PL/pgSQL',
		"FUNCTION watch() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS 'BEGIN RAISE ''moddatetime''; END'",
		$trigger
	])
{
	my ($fires, $name, $create_function, $create_trigger) = @$_;

	$tool->sql("CREATE $create_function; CREATE $create_trigger EXECUTE FUNCTION watch()");
	like(
		$client->attempt("SELECT leaf_reserve('order', 1)")->{err},
		$fires ? qr/moddatetime/ : qr/\A\z/,
		"a reservation " . ($fires ? 'fires' : 'skips') . " a trigger: $name");
	$tool->sql('DROP FUNCTION watch CASCADE');
}

$tool->sql('DROP TRIGGER leaf_edit ON leaf_alloc');
fails_with($client->attempt($draw), '55000', qr/leaf_edit/, 'a dropped trigger is named');

done_testing();
