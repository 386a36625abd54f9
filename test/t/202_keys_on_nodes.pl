# Attach-all, following and sync where the tags are, or were, an allocator's.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use LeafTest::Keys;
use Test::More;

my $allocator = start_allocator('allocator');
my $node = start_member('node', address($allocator));
my $report = 'SELECT relation, outcome, detail FROM leaf_attach_all(dry_run => %s)';

$allocator->sql(<<~'SQL');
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

$allocator->sql("SELECT leaf_advance_tag('public.behind.id', 6)");
$node->sql(sprintf $report, 'false');
fails_with($node->attempt("SELECT leaf_next_id('public.$_.id')", user => 'stranger'),
	'42501', qr/denied/, "tag $_ is closed, though an attempt was undone")
  for qw(ahead behind);

$node->sql('INSERT INTO ahead SELECT generate_series(1, 9000)');
fails_with($node->attempt("SELECT leaf_follow('ahead', 'id')"),
	'55000', qr/leaf_advance_tag\('public.ahead.id', 9001\)/, 'following says how to get above an import');
$allocator->sql("SELECT leaf_grant_admin('node')");
$node->sql("SELECT leaf_follow('ahead', 'id')");
my $last = insert($node, 'ahead');
cmp_ok($last, '>', 9000, 'or does it, if the login may');

$node->sql("DELETE FROM ahead; ALTER SYSTEM SET leaf.allocator = ''");
$node->restart;
$node->sql("SELECT leaf_sync('ahead')");
cmp_ok(insert($node, 'ahead'), '>', $last, 'after leaving, sync creates a tag above the floor');

done_testing();
