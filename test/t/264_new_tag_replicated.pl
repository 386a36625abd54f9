# A tag that reaches a subscriber starts above the rows of its followed columns.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $source = start_node('source', allows_streaming => 'logical');
my $target = start_node('target');

for my $table (qw(copied applied renamed))
{
	followed_table($target, $table);
	$target->sql("INSERT INTO $table VALUES (5000)");
}
$target->sql('TRUNCATE leaf_alloc');
$source->sql(q{SELECT leaf_create_tag('copied'), leaf_create_tag('other'); CREATE PUBLICATION shop FOR TABLE leaf_alloc});
$target->sql("CREATE SUBSCRIPTION shop CONNECTION '@{[ $source->connstr ]} dbname=postgres' PUBLICATION shop");
$target->wait_for("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");
$source->sql(<<~'SQL');
	BEGIN;
	SELECT leaf_create_tag('applied'), leaf_advance_tag('applied', 7);
	UPDATE leaf_alloc SET biz_tag = 'renamed' WHERE biz_tag = 'other';
	SELECT leaf_advance_tag('renamed', 7), leaf_restart_tag('copied', 1);
	COMMIT;
	SQL
$source->wait_for_catchup('shop', 'replay', $source->lsn('write'));
is($target->sql("SELECT leaf_next_id('$_')"), 5001, "a tag that is $_ starts above the rows")
  for qw(copied applied renamed);

done_testing();
