# A node copes with what its allocator's grants allow.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my @TAGS = ('a', 'b "\\,}', 'NULL');

my $allocator = start_allocator('allocator');
my $node = start_member('node', address($allocator));

# Have the node's worker find a request for each tag waiting.
sub reserve_together
{
	my @clients = map { $node->session } @TAGS;

	$node->sql("SELECT leaf_next_id('resident')");
	my $worker = $node->sql("SELECT pid FROM pg_stat_activity WHERE backend_type = 'leaf worker'");
	freeze($worker);
	$clients[$_]->submit("SELECT leaf_reserve('$TAGS[$_]', 10)")->wait_until_blocked('Extension') for 0 .. $#TAGS;
	thaw($worker);
	return join ' ', map { $_->{out} . $_->{err} } map { $_->result } @clients;
}

$allocator->sql("SELECT leaf_create_tag('$_')") for @TAGS, 'resident';
is(reserve_together(), '[1,11) [1,11) [1,11)', 'several tags are reserved at once');

$allocator->sql('REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC');
is(reserve_together(), '[11,21) [11,21) [11,21)', 'also where functions are not for everyone');
is($node->sql("SELECT leaf_next_scoped_id('a', 7)"), 1, 'where leaf_grant_node suffices for scopes too');

$allocator->sql('REVOKE EXECUTE ON FUNCTION leaf_serve_ranges FROM node');
$node->restart;
is(reserve_together(), '[21,31) [21,31) [21,31)', 'a login with the rights of 1.0.0 asks for one at a time');
ok(PostgreSQL::Test::Utils::slurp_file($allocator->logfile) !~ /permission denied/, 'and nothing is refused');

done_testing();
