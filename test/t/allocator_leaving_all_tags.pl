# The manual's SQL for leaving an allocator, and for one that has no node left.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Docs;
use LeafTest::Fleet;
use Test::More;

my ($copy) = doc_section('joining-and-leaving', 'Leaving') =~ /^ +```sql\n(.*?)^ +```/ms;
my ($remove) = doc_examples('joining-and-leaving', 'Leaving');
my ($unmark) = doc_examples('upgrading', 'Former allocators');

my $allocator = start_allocator('allocator');
my $node = start_member('node', address($allocator));
my $draws = "SELECT $ORDER, leaf_next_scoped_id('invoice', 'it''s')";

$allocator->sql("SELECT leaf_grant_admin('node'), leaf_create_tag('order'), leaf_create_tag('invoice', step => 10)");
$node->sql($draws);
$node->sql($allocator->sql($copy));
configure($node, 'leaf.allocator' => '');
is($node->sql($draws), '1001001|1000011', 'tags and scopes go on above the headroom');
is($node->sql("SELECT leaf_next_scoped_id('invoice', 'new'); SELECT step FROM leaf_alloc WHERE biz_tag = 'invoice:new'"),
	"1\n10", "a new scope starts at 1, with its parent's step");

is($allocator->attempt($remove)->{err}, '', 'the login can be removed');
fails_with($allocator->attempt('SELECT leaf_rewind()'), '55000', qr/./, 'the allocator is still shared');
is($allocator->attempt("$unmark SELECT leaf_rewind()")->{err}, '', 'until the mark is cleared');

done_testing();
