# Leaf works alike whether or not its library is preloaded.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Shop;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', conf => "leaf.worker_id = 7\nrestart_after_crash = on");
open_shop($node);
my $highest = place_orders($node, 1);

for my $setting ('shared_preload_libraries', 'session_preload_libraries', undef)
{
	my $name = $setting // 'no preloading';

	$node->sql('ALTER SYSTEM RESET ALL');
	$node->sql("ALTER SYSTEM SET $setting = leaf") if $setting;
	$node->restart;

	is($node->sql("SELECT count(*) FROM pg_settings WHERE name = 'leaf.worker_id'"),
		$setting ? 1 : 0, "$name: the library is loaded only if asked for");
	goes_on_after($node, $highest, "$name: IDs go on after a restart");
	is($node->sql('SELECT worker_id FROM snowflake_status'), 7, "$name: settings apply");
	all_unique([ map { @$_ } $node->draw("leaf_next_id('order')", clients => 3, draws => 100) ],
		"$name: connections share the buffers");

	# The postmaster lives on, with whatever it has loaded, but shared memory is new.
	$highest = draw_unstored($node, 100);
	my $victim = $node->session;
	my $offset = -s $node->logfile;
	kill 'KILL', $victim->pid;
	wait_until('the server is back',
		sub { slurp_file($node->logfile, $offset) =~ /ready to accept connections/ });
	goes_on_after($node, $highest, "$name: IDs go on after a backend's crash");
	$highest = place_orders($node, 1);
}

done_testing();
