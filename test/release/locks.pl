# The update deadlocks with no transaction, in whatever order that one uses
# leaf's tables and views.

use strict;
use warnings FATAL => 'all';

use lib 'test/release';

use LeafTest;
use Release;
use Test::More;

my $node = start_node('locks', running('released'));
$node->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 5, 5)");
switch_build($node, 'new');

my %use = map { $_ => "SELECT FROM $_ LIMIT 0" } split /\n/,
  $node->sql("SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'v')");
my $use_all = join ';', @use{ sort keys %use }, 'DELETE FROM leaf_worker',
  "SELECT leaf_next_id('order'), leaf_next_number('invoice'), snowflake_next_id() FROM generate_series(1, 20)";
my ($client, $admin) = ($node->session, $node->session);

for my $first (sort keys %use)
{
	$client->sql("BEGIN; $use{$first}");
	$admin->submit('BEGIN; ALTER EXTENSION leaf UPDATE; ROLLBACK');
	wait_until('the update has ended, or waits',
		sub { $admin->is_done || $node->sql('SELECT count(*) FROM pg_locks WHERE NOT granted') });
	is($client->attempt("$use_all; COMMIT")->{err}, '', "a transaction that began with $first goes on");
	is($admin->result->{err}, '', 'and so does the update');
}

$admin->sql("SET lock_timeout = '10ms'");
$client->sql("BEGIN; $use{leaf_alloc}");
like($admin->attempt('ALTER EXTENSION leaf UPDATE')->{err}, qr/55P03/, 'the update obeys lock_timeout');
$client->sql('COMMIT');

is($admin->sql("BEGIN; SET LOCAL lock_timeout = '1min'; ALTER EXTENSION leaf UPDATE; SHOW lock_timeout; COMMIT"),
	'1min', 'and leaves it as it was');

done_testing();
