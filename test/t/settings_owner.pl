# The settings that a database's owner controls neither disturb the worker nor
# change the node's identity.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main', extension => 0, conf => "leaf.worker_id = 7\nwal_writer_delay = 10s");
my %keeper = (db => 'shop', user => 'keeper');

$node->sql(<<~'SQL');
	CREATE ROLE keeper LOGIN;
	CREATE DATABASE shop OWNER keeper;
	ALTER DATABASE shop SET leaf.id_increment = 10;
	ALTER DATABASE shop SET leaf.id_offset = 3;
	SQL
$node->sql("CREATE EXTENSION leaf; SELECT leaf_create_tag('order')", %keeper);

for my $prelude ('', 'SELECT snowflake_next_id()')
{
	my $session = $node->session(%keeper);
	my $state = $prelude ? 'loaded' : 'not loaded';

	$session->sql($prelude);
	for my $name (qw(leaf.worker_id leaf.id_increment leaf.id_offset leaf.allocator))
	{
		fails_with($session->attempt($_), '42501', qr/permission denied/, "library $state: $_")
		  for "ALTER DATABASE shop SET $name = 1", "ALTER DATABASE shop RESET $name",
		  "ALTER ROLE keeper SET $name = 1";
	}
}

$node->sql('ALTER DATABASE shop RESET ALL', %keeper);
is($node->sql("SELECT leaf_next_id('order') % 10, worker_id FROM snowflake_status", %keeper),
	'3|7', "RESET ALL leaves a superuser's settings alone");

# The worker inherits all of these; the client has connected before.
my $client = $node->session(db => 'shop');
$client->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('single', 1, 1)");
$node->sql(<<~'SQL', user => 'keeper');
	SELECT format('ALTER DATABASE shop SET %I = %L', name, value)
	FROM (VALUES ('synchronous_commit', 'off'), ('default_transaction_read_only', 'on'),
	             ('default_transaction_isolation', 'serializable'), ('exit_on_error', 'on'),
	             ('statement_timeout', '1'), ('lock_timeout', '1'), ('transaction_timeout', '1'),
	             ('idle_session_timeout', '1'), ('idle_in_transaction_session_timeout', '1'),
	             ('client_encoding', 'LATIN1'), ('search_path', 'nowhere'), ('role', 'keeper')) s (name, value)
	WHERE current_setting(name, true) IS NOT NULL \gexec
	ALTER DATABASE shop CONNECTION LIMIT 0 ALLOW_CONNECTIONS false;
	SQL
$node->wait_for_no_worker;

$client->sql("SELECT leaf_advance_tag('order', 9223372036854775807)");
fails_with($client->attempt("SELECT leaf_next_id('order')"), '2200H', qr/exhausted/, 'the worker reports an error');
my $highest = $client->sql("SELECT max(leaf_next_id('single')) FROM generate_series(1, 20)");
is($highest, 193, 'and reserves');

$node->crash_restart;
$node->sql('ALTER DATABASE shop ALLOW_CONNECTIONS true; ALTER DATABASE shop RESET ALL');
cmp_ok($node->sql("SELECT leaf_next_id('single')", db => 'shop'), '>', $highest, 'durably');

done_testing();
