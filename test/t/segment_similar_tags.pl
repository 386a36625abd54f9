# A statement draws from its own tag, however like the last statement's it is.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $session = start_node('main')->session;
my %next = (order => 1000, orders => 2000, older => 3000);

$session->sql("SELECT leaf_create_tag('$_', $next{$_})") for keys %next;
$session->sql('CREATE TABLE names AS SELECT biz_tag FROM leaf_alloc');

my @tags = qw(order order orders orders order older order);
my %statements = (
	'a constant' => "SELECT leaf_next_id('%s')",
	'a column' => "SELECT leaf_next_id(biz_tag) FROM names WHERE biz_tag = '%s'");

for my $kind (sort keys %statements)
{
	is_deeply(
		[ map { $session->sql(sprintf $statements{$kind}, $_) } @tags ],
		[ map { $next{$_}++ } @tags ],
		"with the tag in $kind");
}

done_testing();
