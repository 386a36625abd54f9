# The work for the grants of scopes grows linearly, also past what a backend caches.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;
use Time::HiRes qw(time);

# Returns the pages of leaf_grant that are read for each of so many scopes.
sub measure
{
	my ($scopes) = @_;
	my $node = start_node("scopes$scopes", conf => "autovacuum = off\nshared_buffers = 128MB");
	my $session = $node->session;
	my $each_scope = "SELECT count(*) FROM generate_series(1, $scopes) n";

	$session->sql("CREATE ROLE app; SELECT leaf_create_tag('ticket'); SELECT leaf_grant_tag('ticket', 'app')");
	for my $step (
		[ 'first draw', "SET ROLE app; $each_scope WHERE leaf_next_scoped_id('ticket', n) = 1" ],
		[ 'second draw', "$each_scope WHERE leaf_next_scoped_id('ticket', n) = 2" ],
		[ 'delete', "RESET ROLE; WITH gone AS (DELETE FROM leaf_alloc WHERE biz_tag <> 'ticket' RETURNING 1) SELECT count(*) FROM gone" ])
	{
		my ($name, $query) = @$step;
		my $began = time;

		is($session->sql($query), $scopes, "$scopes scopes: $name");
		diag sprintf '%6d scopes: %-11s %6.1f us a scope', $scopes, $name, (time - $began) * 1e6 / $scopes;
	}
	is($session->sql('SELECT biz_tag FROM leaf_grant'), 'ticket', "the scopes' rows go with them");

	# A clean shutdown collects every process's statistics.
	$session->quit;
	$node->restart;
	my $pages = $node->sql(<<~'SQL');
		SELECT heap_blks_read + heap_blks_hit + idx_blks_read + idx_blks_hit
		FROM pg_statio_user_tables WHERE relname = 'leaf_grant'
		SQL
	$node->stop;
	diag sprintf '%6d scopes: %.1f pages a scope', $scopes, $pages / $scopes;
	return $pages / $scopes;
}

my ($few, $many) = map { measure($_) } 10_000, 100_000;

# The margin is for another level of the index.
cmp_ok($many, '<', 1.5 * $few, 'pages read grow linearly');

done_testing();
