# Long transactions that reserve for themselves, as a migration does.

package Bench::Migration;

use strict;
use warnings FATAL => 'all';

use Bench::Measure;
use Bench::Report;

my ($FEW, $MANY) = (50_000, 200_000);

my %WORK = (
	'creating a tag and drawing from it' =>
	  "SELECT count(leaf_next_id(tag || leaf_create_tag(tag))) FROM generate_series(1, %d) n, concat('tag ', n) tag",
	'a private reservation at step 1' => <<~'SQL');
	INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('single', 1, 1);
	SELECT count(leaf_next_id('single')) FROM generate_series(1, %d)
	SQL

sub seconds_each
{
	my ($session, $work, $count) = @_;

	$session->sql('TRUNCATE leaf_alloc');
	return seconds('BEGIN;' . sprintf($work, $count) . '; COMMIT', $session) / $count;
}

sub run
{
	my ($node) = @_;

	$node->sql('CREATE DATABASE migration');
	my $session = $node->session(db => 'migration');
	$session->sql('CREATE EXTENSION leaf');

	# Each takes seconds, so it is measured once.  Quadratic work would show as 4.
	for my $name (sort keys %WORK)
	{
		my ($few, $many) = map { seconds_each($session, $WORK{$name}, $_) } $FEW, $MANY;

		report("$name, 200,000 times in one transaction: time for each", [ $many * 1e6 ], '%.1f µs');
		report('the same over the time for each of 50,000', [ $many / $few ], '%.2fx', at_most => 1.5);
	}
	$session->quit;
	$node->sql('DROP DATABASE migration');
	return;
}

1;
