# leaf_leave() cuts a copy off from production, as docs/sharding.md has it.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Docs;
use LeafTest::Fleet;
use Test::More;

my ($leave, $retire) = doc_examples('sharding', 'A staging copy');
my ($unmark) = doc_examples('install', 'Former allocators');
my $allocator = start_allocator('allocator');
my $address = address($allocator);
my $node = start_member('production', $address);

$allocator->sql("SELECT leaf_create_tag('order'), leaf_create_tag('unstored', 500), leaf_create_tag('ticket')");
$node->sql(<<~"SQL");
	CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT $ORDER, event bigint DEFAULT $SNOWFLAKE);
	INSERT INTO orders SELECT FROM generate_series(1, 3000);
	INSERT INTO orders VALUES (1000000);
	SELECT leaf_next_id('unstored'), leaf_next_scoped_id('ticket', 'old');
	SQL
$node->wait_for("SELECT next_segment IS NOT NULL FROM leaf_segments WHERE biz_tag = 'order'");
my $grants = 'TABLE leaf_alloc ORDER BY 1; TABLE leaf_worker';
my $before = $allocator->sql($grants);

fails_with($allocator->attempt($leave), '55000', qr/allocator cannot leave/, 'an allocator has nothing to leave');

sub is_cut_off
{
	my ($staging) = @_;
	my $name = $staging->name;
	my $app = $staging->session;
	my $result = $staging->attempt($leave);

	like($result->{err}, qr/WARNING.*other servers will hand out the same IDs/, "$name: leaving warns");
	is($result->{out}, "order|created\nticket|created\nticket:old|created\nunstored|created\nleaf.allocator|set", "$name: and reports");

	my ($id, $event) = split /\|/, $app->sql('INSERT INTO orders DEFAULT VALUES RETURNING *');
	is($id, 1_000_001, "$name: IDs go on above the stored ones");
	is($app->sql("SELECT leaf_next_id('unstored')"), 1500, "$name: and above the floors");
	is($app->sql("SELECT leaf_next_scoped_id('ticket', 'old'), leaf_next_scoped_id('ticket', 'new')"),
		'1001|1', "$name: old scopes go on, and new ones appear");
	is(worker_of($event), 0, "$name: no worker ID is leased");

	$staging->crash_restart;
	cmp_ok($staging->sql("SELECT $ORDER"), '>', $id, "$name: it lasts");
	is($staging->attempt($leave)->{out}, 'leaf.allocator|set', "$name: leaving again is harmless");
	is($allocator->sql($grants), $before, "$name: production's allocator has granted nothing");
	return;
}

$node->backup('nightly');
my $clone = LeafTest::Node->new('base_backup');
$clone->init_from_backup($node, 'nightly');
$clone->start;
$clone->sql(qq{CREATE ROLE "The app"; ALTER ROLE "The app" SET leaf.allocator = '$address'});
my $overridden = $clone->attempt($leave);
fails_with($overridden, '55000', qr/leaf.allocator is set for a role/, "a role's setting would still lead to production");
$clone->sql($overridden->{hint} =~ /Run (.*), and/);
is_cut_off($clone);

my $restored = start_node('dump', extension => 0);
$restored->sql($node->sql("\\! pg_dump --dbname=\"${\ $node->connstr('postgres')}\""));
fails_with($restored->attempt("SELECT $ORDER"), '55000', qr/leaf_leave/, 'a dump has lost the setting');
is_cut_off($restored);

# Retiring the allocator
$node->attempt($leave);
is($allocator->attempt($retire)->{err}, '', 'the login can be removed');
is($node->sql("SELECT $ORDER"), 1_000_001, 'the last node does without it');
fails_with($allocator->attempt('SELECT leaf_rewind()'), '55000', qr/./, 'the allocator is still shared');
is($allocator->attempt("$unmark SELECT leaf_rewind()")->{err}, '', 'until its mark is cleared');

done_testing();
