# Scoped and gapless draws treat every tag as closed, on nodes too.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Access;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $root = $allocator->session;

$root->sql(<<~'SQL');
	CREATE ROLE app; CREATE ROLE maker; CREATE ROLE stranger;
	GRANT CREATE ON SCHEMA public TO PUBLIC;
	SELECT leaf_create_tag(tag) FROM unnest('{ticket,ticket:mine,ticket:open,other:open}'::text[]) tag;
	SELECT leaf_revoke_tag('ticket:mine', 'public'), leaf_grant_tag('ticket', 'public');
	SQL

my $scoped = "SELECT leaf_next_scoped_id('ticket', 1)";
my $gapless = "SELECT leaf_next_number('ticket')";
my $direct = "SELECT leaf_next_id('ticket:1')";

denied($root, stranger => $_, "an open tag refuses $_") for $scoped, $gapless;

# This connection has asked about the scope before it existed.
my $early = $allocator->session;
fails_with($early->attempt("SET ROLE stranger; $direct"), '42704', qr/does not exist/, 'a scope is missing at first');

$root->sql("SELECT leaf_grant_tag('ticket', 'maker')");
fails_with($early->attempt($direct), '42704', qr/does not exist/, 'and after a grant');
allowed($root, maker => $_, "a grantee may $_") for $scoped, $gapless, $direct;
denied($early, stranger => $direct, "a scope's tag is closed");
denied($root, maker => "SELECT leaf_next_scoped_id('ticket', 'mine')", 'a tag that was made otherwise needs its own right');
allowed($root, maker => "SELECT leaf_next_scoped_id('ticket', 'open')", 'which an open one gives');
allowed($root, stranger => "SELECT leaf_next_id('ticket:open')", 'and it stays open');

$root->sql("SELECT leaf_grant_tag('ticket:1', 'app')");
allowed($root, app => $direct, 'one scope can be granted');
$root->sql("SELECT leaf_revoke_tag('ticket:1', 'app')");

# A table that names the tag
$root->sql(<<~'SQL');
	SET ROLE maker;
	CREATE TABLE by_scope (id bigint DEFAULT leaf_next_scoped_id(scope => current_date, tag => 'ticket'));
	CREATE TABLE by_number (code text DEFAULT 'T-' || leaf_next_number('ticket'));
	CREATE TABLE by_id (id bigint, tenant int DEFAULT 1);
	CREATE TRIGGER numbering BEFORE INSERT ON by_id FOR EACH ROW EXECUTE FUNCTION leaf_assign_id('id', 'ticket', 'tenant');
	CREATE TABLE parted (id bigint, tenant int DEFAULT 1) PARTITION BY LIST (tenant);
	CREATE TABLE part PARTITION OF parted DEFAULT;
	CREATE TRIGGER numbering BEFORE INSERT ON part FOR EACH ROW EXECUTE FUNCTION leaf_assign_number('id', 'ticket');
	CREATE TABLE by_column (ticket bigint, code text DEFAULT leaf_next_number('other', 'ticket'));
	CREATE TRIGGER numbering BEFORE INSERT ON by_column FOR EACH ROW EXECUTE FUNCTION leaf_assign_number('ticket', 'other');
	GRANT INSERT ON by_column TO app;
	RESET ROLE;
	SQL

for my $table (qw(by_scope by_number by_id parted))
{
	$root->sql("GRANT INSERT ON $table TO app");
	allowed($root, app => "INSERT INTO $table DEFAULT VALUES; $scoped; $gapless; $direct", "INSERT on $table is enough");
	$root->sql("REVOKE INSERT ON $table FROM app");
	denied($root, app => $direct, 'until it is revoked');
}

$root->sql("UPDATE leaf_alloc SET biz_tag = replace(biz_tag, 'ticket', 'case') WHERE biz_tag IN ('ticket', 'ticket:1')");
allowed($root, maker => "SELECT leaf_next_scoped_id('case', 1)", 'a scope can be renamed with its parent');
denied($root, stranger => "SELECT leaf_next_id('case:1')", 'and stays closed');

$root->sql("BEGIN; SELECT leaf_grant_tag('case:2', 'app')");
allowed($root, maker => "SELECT leaf_next_scoped_id('case', 2)", 'a transaction can grant a scope and then make it');
$root->sql('COMMIT');

# A node
my ($node, $other) = map { add_database($allocator, $_, 'leaf.allocator' => address($allocator)) } qw(east west);
my $first_scope = "SELECT leaf_next_scoped_id('case', 1)";

allowed($node, stranger => "SELECT leaf_next_id('ticket:mine')", "the allocator's grants do not count on a node");
denied($node, maker => $first_scope, 'for better or worse');
$node->sql("SELECT leaf_revoke_tag('ticket:mine', 'public')");
denied($node, stranger => "SELECT leaf_next_id('ticket:mine')", 'a node closes a tag for which it has no row');
allowed($other, stranger => "SELECT leaf_next_id('ticket:mine')", 'for itself');

$node->sql("SELECT leaf_grant_tag('case', 'maker')");
denied($node, stranger => "SELECT leaf_next_id('case:2')", "a scope that another made is under its parent's grants");
allowed($node, maker => "$first_scope; SELECT leaf_next_scoped_id('case', 3)", 'a grantee uses and makes scopes');
$node->sql("SELECT leaf_grant_tag('case:2', 'public')");
allowed($node, stranger => "SELECT leaf_next_id('case:2')", 'a node can open a tag that it takes for a scope');

$other->sql("SELECT leaf_next_scoped_id('case', 4)");
denied($other, stranger => "SELECT leaf_next_id('case:4')", "a node's own scope is closed although the parent has no grants");
allowed($other, stranger => "SELECT leaf_next_id('other:open')", 'and other tags with a colon stay open');

done_testing();
