# The procedure of docs/staging.md cuts a copy off from production.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Docs;
use LeafTest::Fleet;
use Test::More;

my ($settings, $tags) = doc_examples('staging', 'Make a staging copy');
my $allocator = start_allocator('allocator');
my $address = address($allocator);
my $node = start_member('production', $address, conf => 'leaf.worker_id = 7');

$allocator->sql("SELECT leaf_create_tag('order'), leaf_create_tag('unstored', 500)");
$node->sql(<<~"SQL");
	CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT $ORDER, event bigint DEFAULT $SNOWFLAKE);
	INSERT INTO orders SELECT FROM generate_series(1, 3000);
	SELECT leaf_next_id('unstored');
	CREATE ROLE "The app" LOGIN SUPERUSER;
	ALTER DATABASE postgres SET leaf.allocator = '$address';
	ALTER ROLE ALL SET leaf.worker_id = 7;
	ALTER ROLE "The app" SET leaf.allocator = '$address';
	ALTER ROLE "The app" IN DATABASE postgres SET leaf.worker_id = 7;
	ALTER ROLE "The app" SET leaf.refill_timeout = '1min';
	SQL
$node->wait_for("SELECT next_segment IS NOT NULL FROM leaf_segments WHERE biz_tag = 'order'");
my $grants = 'TABLE leaf_alloc ORDER BY 1; TABLE leaf_worker';
my $before = $allocator->sql($grants);

sub is_cut_off
{
	my ($staging) = @_;
	my $name = $staging->name;

	$staging->sql($settings);
	$staging->restart;
	$staging->sql($tags);

	my $app = $staging->session(user => 'The app');
	my ($id, $event) = split /\|/, $app->sql('INSERT INTO orders DEFAULT VALUES RETURNING *');
	cmp_ok($id, '>', 3000, "$name: IDs go on above the stored ones");
	cmp_ok($app->sql("SELECT leaf_next_id('unstored')"), '>', 500, "$name: a tag without a column too");
	is(worker_of($event), 1000, "$name: the worker ID is its own");
	is($app->sql('SHOW leaf.refill_timeout'), '1min', "$name: other settings stay");
	is($allocator->sql($grants), $before, "$name: production's allocator has granted nothing");
	return;
}

$node->backup('nightly');
my $clone = LeafTest::Node->new('base_backup');
$clone->init_from_backup($node, 'nightly');
$clone->start;
is($clone->sql('SHOW leaf.allocator'), $address, 'a base backup names the allocator');
is_cut_off($clone);

# The one error is that the superuser exists already.
my $restored = start_node('dump', extension => 0);
$restored->attempt($node->sql("\\! pg_dumpall --dbname=\"${\ $node->connstr}\""));
is($restored->sql('SHOW leaf.allocator', user => 'The app'), $address, 'so does the output of pg_dumpall');
is_cut_off($restored);

done_testing();
