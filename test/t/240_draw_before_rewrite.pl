# A table_rewrite event trigger runs while a table has its new description and
# its old rows.  A draw from there must not read them.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');

$node->sql(<<~'SQL');
	SELECT leaf_create_tag('everything');
	CREATE TABLE items (n integer, id bigint PRIMARY KEY DEFAULT leaf_next_key('everything'));
	CREATE TABLE audit (id bigint DEFAULT leaf_next_key('everything'));
	INSERT INTO items VALUES (2147483632, 5);
	SELECT leaf_follow('items', 'id');
	CREATE FUNCTION note_rewrite() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit DEFAULT VALUES; END';
	CREATE EVENT TRIGGER note_rewrite ON table_rewrite EXECUTE FUNCTION note_rewrite();
	SQL

is($node->attempt('ALTER TABLE items ALTER n TYPE text')->{err}, '', 'an event trigger draws from the tag of the table')
  or die "the server has crashed\n";
is($node->sql('SELECT id FROM audit'), 6, 'and gets the next ID');

is($node->sql('BEGIN; ' . unseen('items', '0, 70') . '; LOCK items; INSERT INTO items DEFAULT VALUES RETURNING id; COMMIT'),
	71, 'outside the event trigger, a locked table is read');

done_testing();
