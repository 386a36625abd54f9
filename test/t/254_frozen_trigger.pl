# A followed table without an index is scanned if its trigger is new, even if
# VACUUM has frozen the trigger's row.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');

partitioned_table($node, $_) for qw(unused used);
insert($node, 'used');
$node->sql(attach_partition($_)) for qw(unused used);

$node->sql('VACUUM FREEZE pg_trigger, leaf_alloc');
is(insert($node, 'used'), 9001, 'a partition is read although its trigger has been frozen');
is(insert($node, 'unused'), 9001, 'even if the tag has no buffer');

done_testing();
