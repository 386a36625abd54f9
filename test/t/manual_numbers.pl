# The blocks of docs/numbers.md run in order, and give the rows that they show.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;

my $session = start_node('main')->session;
my @blocks = slurp_file('docs/numbers.md') =~ /^```sql\n(.*?)^```$/gms;

cmp_ok(scalar @blocks, '>=', 5, 'the page has examples');
for my $block (@blocks)
{
	my @shown = map { s/ \| /|/gr } $block =~ /^--  (.*)/gm;
	my ($first_line) = $block =~ /(.*)/;

	is_deeply([ grep { length } split /\n/, $session->sql($block) ], \@shown, $first_line);
}

is($session->sql("SELECT leaf_advance_tag('order:2026-12-25', 1234567); SELECT order_number('2026-12-25')"),
	"\n20261225-1234567", 'an order number can outgrow six digits');

done_testing();
