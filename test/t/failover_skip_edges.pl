# The failover skip among tools that rewrite leaf_alloc, for scopes, and on a node.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my %unseen = (
	rewritten => 'ALTER TABLE leaf_alloc ADD extra float DEFAULT random()',
	edited => <<~'SQL',
		BEGIN;
		ALTER TABLE leaf_alloc DISABLE TRIGGER ALL;
		UPDATE leaf_alloc SET description = 'edited';
		ALTER TABLE leaf_alloc ENABLE TRIGGER ALL;
		COMMIT
		SQL
	frozen => 'VACUUM (FULL, FREEZE) leaf_alloc');
my $create = 'INSERT INTO leaf_alloc (biz_tag, step, max_step)';

my $primary = start_allocator('primary', conf => 'leaf.failover_skip = 3');
add_database($primary, $_)->sql("$create VALUES ('order', 100, 1000)") for sort keys %unseen;
$primary->sql(<<~"SQL");
	$create SELECT tag, 1, 1000 FROM unnest('{order,seat,line,wide,seat2}'::text[]) tag;
	CREATE TABLE seats (hall text, id smallint DEFAULT leaf_next_scoped_id('seat', current_user::text));
	CREATE TABLE lines (invoice bigint, id numeric(4), wide bigint);
	CREATE TRIGGER line BEFORE INSERT ON lines FOR EACH ROW EXECUTE FUNCTION leaf_assign_id(id, line, invoice);
	CREATE TRIGGER wide BEFORE INSERT ON lines FOR EACH ROW EXECUTE FUNCTION leaf_assign_id(wide, wide, invoice);
	$create SELECT tag || ':7', 1, 1000 FROM unnest('{seat,line,wide,seat2}'::text[]) tag;
	SQL
add_database($primary, $_)->sql("$create VALUES ('order', 100, 1000)") for qw(shard itself);

my $promoted = $primary->start_standby('promoted');
$promoted->promote;

# A new tag marks the fork, but starts no worker that would see to the others.
for my $db (sort keys %unseen)
{
	$promoted->sql("SELECT leaf_create_tag('new'); $unseen{$db}", db => $db);
	is($promoted->sql("SELECT $ORDER", db => $db), 3001, "a tag skips although its row was $db meanwhile");
}

is($promoted->sql("SELECT leaf_next_id('$_->[0]:7')"), $_->[1], $_->[2])
  for [ seat => 328, 'a scope skips at most 1% of a column whose default draws from it' ],
  [ line => 100, 'or that a trigger fills' ],
  [ wide => 3001, "whatever the table's other columns" ],
  [ seat2 => 3001, 'or those of a tag with a similar name' ];

# On a node a row is a floor, and one above the allocator would lock the node out.
$promoted->sql(<<~"SQL");
	ALTER DATABASE shard SET leaf.allocator = '${\ address($primary)}';
	ALTER DATABASE itself SET leaf.allocator = '${\ address($promoted, dbname => 'itself')}';
	SQL
my $edit = "UPDATE leaf_alloc SET description = 'edited'; SELECT $ORDER";
is($promoted->attempt($edit, db => 'shard')->{out}, 1, "a node's rows do not skip");
is($promoted->sql($edit, db => 'itself'), 3001, 'those of a database that names itself do');

done_testing();
