# The data directory and the dump of each release work under the new library, on
# a server whose clock is then behind.

use strict;
use warnings FATAL => 'all';

use lib 'test/release';

use LeafTest;
use LeafTest::Shop;
use Release;
use Test::More;

my %shop = (db => 'shop', user => 'keeper');
my @behind = (clock => 1, conf => "leaf.max_clock_rollback = '1d'");
my $roles = 'CREATE ROLE keeper LOGIN; CREATE ROLE node LOGIN; CREATE ROLE clerk LOGIN';

# What the update must leave as it is.  Drawing moves max_id.
my $contents = <<~'SQL';
	SELECT biz_tag, step, description, max_step, cache FROM leaf_alloc ORDER BY 1;
	SELECT * FROM leaf_worker;
	SELECT * FROM layouts;
	SELECT count(*) > 0 FROM ticket_times WHERE created_at > now() - interval '1 day';
	SELECT * FROM my_columns ORDER BY column_name, biz_tag;
	SELECT biz_tag FROM my_segments ORDER BY 1;
	SELECT count(*) FROM my_status;
	SELECT has_function_privilege('node', oid, 'EXECUTE') FROM pg_proc WHERE proname ~ '^leaf_serve_(range|lease)$';
	SELECT has_function_privilege('clerk', 'leaf_reserve(text, bigint)', 'EXECUTE'),
	       has_function_privilege('clerk', 'leaf_last_id(text)', 'EXECUTE'),
	       has_table_privilege('clerk', 'leaf_columns', 'SELECT');
	SQL

my $target = start_node('target', @behind, extension => 0);
$target->sql($roles);
$target->set_clock(-7200);

sub furnish
{
	my ($node) = @_;

	$node->sql("$roles; CREATE DATABASE shop OWNER keeper");
	$node->sql('CREATE EXTENSION leaf', %shop);
	open_shop($node, %shop);
	$node->sql(<<~'SQL', %shop);
		SELECT leaf_grant_node('node');
		INSERT INTO leaf_worker VALUES (3, 'elsewhere', 'infinity');
		CREATE TABLE layouts AS
		SELECT make_snowflake_layout('2020-02-02 02:02:02+00', 42, 9, 12) AS layout
		UNION ALL SELECT unnest('{default,javascript,discord,twitter}'::snowflake_layout[]);
		CREATE TABLE customers (id serial PRIMARY KEY, joined bigint DEFAULT snowflake_next_id());
		CREATE INDEX ON customers (snowflake_timestamp(joined));
		SELECT leaf_attach('customers', 'id');
		GRANT INSERT ON customers TO clerk;
		CREATE VIEW ticket_times AS SELECT created_at FROM orders, snowflake_decode(event);
		CREATE VIEW my_columns AS SELECT relation, column_name, generator, biz_tag FROM leaf_columns;
		CREATE VIEW my_segments AS SELECT * FROM leaf_segments;
		CREATE VIEW my_status AS SELECT * FROM snowflake_status;
		SQL
	$node->sql(<<~'SQL', db => 'shop');
		GRANT EXECUTE ON FUNCTION leaf_reserve TO clerk;
		GRANT SELECT ON leaf_columns TO clerk;
		REVOKE EXECUTE ON FUNCTION leaf_last_id FROM PUBLIC;
		SQL
	place_orders($node, 1000, %shop);
	return;
}

my $before;

# Returns the highest IDs that it has drawn.
sub check_shop
{
	my ($server, $earlier, $when) = @_;

	is($server->sql($contents, %shop), $before, "$when: rows, views and grants are intact");
	goes_on_after($server, $earlier, "$when: IDs go on above those rolled back", %shop);
	is($server->attempt('INSERT INTO customers DEFAULT VALUES', %shop, user => 'clerk')->{err},
		'', "$when: a role with only INSERT inserts");
	return draw_unstored($server, 1000, %shop);
}

sub restore
{
	my ($script) = @_;

	$target->sql('DROP DATABASE IF EXISTS shop; CREATE DATABASE shop OWNER keeper');
	$target->restart;
	$target->sql($script, db => 'shop');
	return;
}

for my $build (qw(first released))
{
	my $version = version_in($build);
	my $node = start_node($build, running($build), @behind, extension => 0);

	furnish($node);
	my $later = my $highest = draw_unstored($node, 1000, %shop);
	my $dump = dump_of($node, 'shop');
	$before = $node->sql($contents, %shop);

	$node->stop('immediate');
	$node->set_clock(-3600);
	switch_build($node, 'new');
	is(version_of($node, %shop), $version, "new files leave the catalog at $version");

	if ($build eq 'released')
	{
		$later = check_shop($node, $later, 'before the update');
		$node->restart;
		$later = check_shop($node, $later, 'before the update, restarted');
	}
	update_leaf($node, %shop);
	$later = check_shop($node, $later, "after the owner's update");
	$node->crash_restart;
	$later = check_shop($node, $later, 'after the update and a crash');

	restore($dump);
	is(version_of($target, %shop), version_in('new'), "a restored dump of $version gets the new version");
	check_shop($target, $highest, 'that dump');

	# An update can make a user's grants look like the extension's own, which are not dumped.
	restore(dump_of($node, 'shop'));
	check_shop($target, $later, 'a dump of the updated database');
	$node->stop;
}

done_testing();
