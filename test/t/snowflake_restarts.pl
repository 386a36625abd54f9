# A server in a crash loop.  Each start finds a horizon ahead of the clock.
# Resuming there would push IDs further ahead each time, up to an error.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main');
my (@ids, @faults);

for my $round (0 .. 20)
{
	# Every other pair of rounds has the strictest settings.
	my $options =
	  $round & 2 ? '-c leaf.max_clock_rollback=0 -c leaf.on_clock_rollback=wait' : '';

	$round & 1 ? $node->crash_restart : $node->restart if $round > 0;
	my $result = $node->attempt(
		'SELECT id, snowflake_timestamp(id) > clock_timestamp() FROM snowflake_next_id() id',
		options => $options);
	my ($id, $is_ahead) = split /\|/, $result->{out};

	push @ids, $id // ();
	push @faults, "round $round: " . ($result->{message} || 'ahead of the clock')
	  if $result->{sqlstate} || $is_ahead eq 't';
}

is_deeply(\@faults, [], 'twenty quick restarts cause no error and no ID ahead of the clock');
all_rising(\@ids, 'IDs rise throughout');

done_testing();
