# The owner of one database cannot stop the IDs of another.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main', conf => "max_worker_processes = 2\nmax_logical_replication_workers = 0");
my %keeper = (user => 'keeper');
my $add_tag = "INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 1, 1)";

$node->sql("$add_tag; CREATE ROLE keeper LOGIN");
for my $db (qw(shop stall))
{
	$node->sql("CREATE DATABASE $db OWNER keeper");
	$node->sql("CREATE EXTENSION leaf; $add_tag", %keeper, db => $db);
}

# A block always takes a worker.
my $neighbor = $node->session;

sub neighbor_is_served
{
	my ($name) = @_;
	my $result = $neighbor->attempt("SELECT leaf_reserve('order', 1), leaf_next_id('order'), snowflake_next_id()");
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is($result->{err}, '', $name);
}

my $owner = $node->session(%keeper, db => 'shop');
$owner->sql("SELECT setval('leaf_horizon', (extract(epoch FROM now() + '1 year') * 1000)::bigint)");
fails_with($owner->attempt('SELECT snowflake_next_id()'), '58000', qr/behind/, 'a future horizon stops its database');
neighbor_is_served('but no other');

# As many databases as there are slots, first locked and then never idle.
my @owners = map { $node->session(%keeper, db => $_) } qw(shop stall);
my @drawers = map { $node->session(%keeper, db => $_) } qw(shop stall);
$_->sql("BEGIN; SELECT FROM leaf_alloc FOR UPDATE") for @owners;
$_->submit("SELECT count(leaf_next_id('order')) FROM (SELECT generate_series(1, 1e9::bigint)) n")->wait_until_blocked
  for @drawers;
neighbor_is_served('locked tags hold no worker slot');

$_->sql('COMMIT') for @owners;
$node->wait_for('SELECT max_id > 100 FROM leaf_alloc', db => $_) for qw(shop stall);
neighbor_is_served('busy workers make room');
$node->sql('SELECT pg_cancel_backend(' . $_->pid . ')') for @drawers;
is($_->result->{sqlstate}, '57014', 'and their own clients were served all along') for @drawers;

# No worker can connect while VACUUM FULL queues for pg_class.  The draw lasts
# long enough to launch one for each slot.
$node->wait_for_no_worker;
$owner->sql("SET leaf.refill_timeout = '1500ms'; BEGIN; SELECT FROM pg_class LIMIT 1; SAVEPOINT locked");
$drawers[0]->submit('VACUUM FULL pg_class')->wait_until_blocked;
fails_with($owner->attempt("SELECT leaf_reserve('order', 1)"),
	'53000', qr/has not started/, 'a locked catalog stops its database');
neighbor_is_served('but its workers do not pile up');

$owner->sql('ROLLBACK; RESET leaf.refill_timeout');
$drawers[0]->output;
is($owner->attempt("SELECT leaf_reserve('order', 1)")->{err}, '', 'and it recovers');

done_testing();
