# Who may draw from a closed tag

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Access;
use Test::More;

my $node = start_node('main');
my $root = $node->session;

$root->sql(<<~'SQL');
	CREATE ROLE app; CREATE ROLE clerk; CREATE ROLE team; CREATE ROLE maker; CREATE ROLE stranger;
	GRANT CREATE ON SCHEMA public TO PUBLIC;
	SELECT leaf_create_tag('order');
	SQL

my $draw = "SELECT leaf_next_id('order')";
my $insert = 'INSERT INTO orders (note) VALUES (1)';

allowed($root, stranger => $draw, 'a tag starts open');
$root->sql("SELECT leaf_grant_tag('order', 'team')");
allowed($root, stranger => $draw, 'and a grant leaves it so');
$root->sql("SELECT leaf_revoke_tag('order', 'public')");
denied($root, stranger => $draw, 'revoking public closes it');
denied($root, stranger => "SELECT leaf_next_id(tag) FROM unnest('{order}'::text[]) tag", 'also where it is no constant');
$root->sql('CREATE TABLE odd (flag boolean DEFAULT (leaf_assign_id() IS NULL))');
denied($root, stranger => $draw, 'a default that calls a trigger function names no tag');
$root->sql('DROP TABLE odd');
allowed($root, team => $draw, 'a grantee draws');
$root->sql('GRANT team TO clerk');
allowed($root, clerk => $draw, 'as does a member');
$root->sql('REVOKE team FROM clerk');
denied($root, clerk => $draw, 'but no former member');

$root->sql('GRANT EXECUTE ON FUNCTION leaf_reserve TO clerk, team');
denied($root, clerk => "SELECT leaf_reserve('order', 5)", 'a block needs the right to draw');
allowed($root, team => "SELECT leaf_reserve('order', 5)", 'which a grantee has');

# Each route: what gives the right, a statement that uses it, and what takes it away.
$root->sql(<<~'SQL');
	SELECT leaf_grant_tag('order', 'maker');
	SET ROLE maker;
	CREATE TABLE orders (id bigint DEFAULT leaf_next_id('order'), note int);
	CREATE VIEW front AS SELECT note FROM orders;
	CREATE VIEW outermost AS SELECT * FROM front;
	CREATE TABLE inbox (note int);
	INSERT INTO inbox VALUES (1);
	CREATE VIEW inbox_front AS SELECT * FROM inbox;
	CREATE RULE copied AS ON UPDATE TO inbox DO ALSO INSERT INTO orders (note) VALUES (new.note);
	CREATE RULE buried AS ON DELETE TO inbox DO ALSO INSERT INTO front VALUES (0);
	CREATE TABLE nested (code text DEFAULT 'A-' || leaf_next_id(tag => 'order'::varchar));
	CREATE DOMAIN code AS text DEFAULT 'A-' || leaf_next_id('order');
	CREATE TABLE coded (code code);
	RESET ROLE;
	SQL

for my $route (
	[ 'INSERT ON orders', $insert ],
	[ 'INSERT (note) ON orders', $insert ],
	[ 'INSERT ON front', 'INSERT INTO front VALUES (1)' ],
	[ 'INSERT (note) ON outermost', 'INSERT INTO outermost VALUES (1)' ],
	[ 'UPDATE ON inbox', 'UPDATE inbox SET note = 2' ],
	[ 'UPDATE ON inbox_front', 'UPDATE inbox_front SET note = 2' ],
	[ 'DELETE ON inbox', 'DELETE FROM inbox' ],
	[ 'INSERT ON nested', 'INSERT INTO nested DEFAULT VALUES' ],
	[ 'INSERT ON coded', 'INSERT INTO coded DEFAULT VALUES' ])
{
	my ($privilege, $statement) = @$route;

	$root->sql("GRANT $privilege TO app");
	allowed($root, app => "$statement; $draw", "$privilege is enough");
	$root->sql("REVOKE $privilege FROM app");
	denied($root, app => $draw, 'until it is revoked');
}

for my $change (
	[ orders => "SELECT leaf_revoke_tag('order', 'maker')" ],
	[ orders => 'ALTER TABLE orders OWNER TO stranger' ],
	[ orders => 'ALTER TABLE orders ALTER id DROP DEFAULT' ],
	[ coded => 'ALTER DOMAIN code DROP DEFAULT' ],
	[ outermost => 'ALTER VIEW front SET (security_invoker)' ],
	[ outermost => 'REVOKE INSERT ON front FROM maker' ])
{
	my ($relation, $statement) = @$change;

	$root->sql("BEGIN; GRANT INSERT ON $relation TO app; SET ROLE app; $draw; RESET ROLE; $statement");
	denied($root, app => $draw, "$statement ends the right");
	$root->sql('ROLLBACK');
}

$root->sql(<<~'SQL');
	GRANT SELECT, UPDATE, DELETE ON orders, front TO app;
	GRANT INSERT ON inbox TO app;
	CREATE VIEW reader AS SELECT note FROM inbox WHERE note IN (SELECT note FROM orders);
	CREATE VIEW counted AS SELECT count(*) FROM orders;
	GRANT INSERT ON reader, counted TO app;
	SQL
denied($root, app => $draw, 'privileges that insert nothing there are not enough');

$root->sql(<<~'SQL');
	SET ROLE stranger;
	CREATE TABLE mine (id bigint DEFAULT leaf_next_id('order'));
	CREATE VIEW my_front AS SELECT * FROM orders;
	CREATE TABLE my_inbox (note int);
	CREATE RULE copied AS ON INSERT TO my_inbox DO ALSO INSERT INTO orders DEFAULT VALUES;
	RESET ROLE;
	SQL
denied($root, stranger => 'INSERT INTO mine DEFAULT VALUES', "nor are a role's own tables, views and rules");

my $refusal = $node->attempt("SET ROLE stranger; $draw");
is("$refusal->{message}|$refusal->{detail}|$refusal->{hint}",
	q{permission denied for tag "order"||A role that administers tags can allow it with leaf_grant_tag('order', 'stranger').},
	'a refusal names no table and no other role');

$root->sql('BEGIN; GRANT INSERT ON orders TO app; ALTER TABLE orders OWNER TO clerk; SET ROLE app');
fails_with($root->attempt($insert), '42501', qr/its owner.*leaf_grant_tag\('order', 'clerk'\).*leaf_attach_all/s,
	'but the owner, if that is who lacks the right');
$root->sql('ROLLBACK');

# PL/pgSQL keeps a call site for the whole transaction.
$root->sql(<<~'SQL');
	CREATE FUNCTION next_order() RETURNS bigint LANGUAGE plpgsql AS $$BEGIN RETURN leaf_next_id('order'); END$$;
	CREATE FUNCTION lent() RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER AS $$BEGIN RETURN next_order(); END$$;
	SQL
allowed($root, stranger => 'SELECT lent()', "a function with its definer's rights draws for anyone");
denied($root, stranger => 'SELECT lent(), lent(), next_order()', 'and leaves no right behind');

# The tag's life
$root->sql("UPDATE leaf_alloc SET biz_tag = 'sale'");
denied($root, stranger => "SELECT leaf_next_id('sale')", 'a renamed tag stays closed');
allowed($root, team => "SELECT leaf_next_id('sale')", 'and granted');
$root->sql("SELECT leaf_create_tag('order')");
allowed($root, stranger => $draw, 'its old name starts open');
$root->sql("SELECT leaf_drop_tag('sale'); SELECT leaf_create_tag('sale')");
allowed($root, stranger => "SELECT leaf_next_id('sale')", 'as does that of a dropped tag');
$root->sql("SELECT leaf_revoke_tag('order', 'public'), leaf_grant_tag('counter', 'app'); TRUNCATE leaf_alloc");
is($root->sql('SELECT biz_tag FROM leaf_grant'), 'counter', 'truncation removes the grants of the tags that it removes');

$root->sql("SELECT leaf_create_tag('order'); SELECT leaf_revoke_tag('order', 'public'), leaf_grant_tag('order', 'public')");
allowed($root, stranger => $draw, 'granting public opens a tag again');

# Bad calls
for my $function (qw(leaf_grant_tag leaf_revoke_tag))
{
	for my $case (
		[ "NULL, 'app'", '22023', qr/tag must not be null/ ],
		[ "'order', NULL", '22023', qr/role must not be null/ ],
		[ "'', 'app'", '22023', qr/1 to 128 characters/ ],
		[ "repeat('x', 129), 'app'", '22023', qr/1 to 128 characters/ ],
		[ "'order', 'PUBLIC'", '42704', qr/write 'public'/ ],
		[ "'order', 'missing'", '42704', qr/role "missing" does not exist/ ])
	{
		my ($arguments, @error) = @$case;
		fails_with($root->attempt("SELECT $function($arguments)"), @error, "$function($arguments)");
	}
	fails_with($node->attempt("SET ROLE maker; SELECT $function('order', 'app')"),
		'42501', qr/administers tags/, "$function is for administrators");
	fails_with($node->attempt("BEGIN READ ONLY; SELECT $function('order', 'app')"),
		'25006', qr/read-only/, "$function writes");
}

for my $change ('DROP COLUMN granted', 'ALTER role TYPE name', 'ALTER biz_tag TYPE text COLLATE "POSIX"', 'RENAME TO gone')
{
	$root->sql("BEGIN; ALTER TABLE leaf_grant $change");
	fails_with($root->attempt($draw), '55000', qr/cannot use leaf_grant/, "after $change no tag counts as open");
	$root->sql('ROLLBACK');
}

$root->sql(<<~'SQL');
	SELECT leaf_create_tag('secret');
	REVOKE SELECT ON leaf_alloc FROM PUBLIC;
	SQL
like($root->attempt("SELECT leaf_next_id('secrat')")->{hint}, qr/secret/, 'a hint names a similar tag');
unlike($node->attempt("SET ROLE stranger; SELECT leaf_next_id('secrat')")->{hint},
	qr/secret/, 'but not to a role that cannot read it');

done_testing();
