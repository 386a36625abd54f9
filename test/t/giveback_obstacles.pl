# What happens around a shutdown neither holds it up nor costs other tags their IDs.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $node = start_node('main', conf => "max_prepared_transactions = 1\nsynchronous_commit = local");
my $workers = "FROM pg_stat_activity WHERE backend_type = 'leaf worker'";

sub draw
{
	my ($tag, $count, @connection) = @_;
	return $node->sql("SELECT max(leaf_next_id('$tag')) FROM generate_series(1, $count)", @connection);
}

sub start_tags
{
	$node->sql("SELECT leaf_create_tag('$_')") for @_;
	draw($_, 27) for @_;
	return;
}

sub restarts
{
	my ($name, $conf) = @_;
	local $ENV{PGCTLTIMEOUT} = 20;

	ok($node->stop('fast', fail_ok => 1), $name) or $node->stop('immediate');
	$node->append_conf('postgresql.conf', $conf) if $conf;
	$node->start;
	return;
}

start_tags('frozen');
$node->sql('VACUUM FREEZE leaf_alloc');
$node->restart;
is(draw('frozen', 1), 28, 'a frozen row takes its IDs back');

# No standby of this name ever connects.
start_tags('prefetching');
$node->sql("SELECT leaf_create_tag('first')");
for ([ 'prefetching', 123, 151 ], [ 'first', 1, 1 ])
{
	my ($tag, $count, $next) = @$_;

	configure($node, synchronous_standby_names => 'absent');
	my $client = $node->session->submit("SELECT count(leaf_next_id('$tag')) FROM generate_series(1, $count)");
	$node->wait_for("SELECT count(*) = 1 $workers AND wait_event = 'SyncRep'");
	$client->output if $count > 1;
	restarts("$tag: a shutdown cuts a reservation's commit short", "synchronous_standby_names = ''");
	is(draw($tag, 1), $next, "$tag: that segment goes back too");
}

my @tags = map { "tag $_" } 1 .. 8;
start_tags(@tags, 'refused', 'waiting');
$node->sql(<<~'SQL');
	CREATE TABLE rules ();
	CREATE FUNCTION allowed() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN NOT EXISTS (SELECT FROM public.rules); END';
	ALTER TABLE leaf_alloc ADD CHECK (biz_tag <> 'refused' OR max_id > 28), ADD CHECK (biz_tag <> 'waiting' OR allowed());
	BEGIN; LOCK rules; PREPARE TRANSACTION 'p';
	SQL
restarts('a shutdown waits for no lock that a constraint needs');
$node->sql("ROLLBACK PREPARED 'p'");
is(join(' ', map { draw($_, 1) } @tags, 'refused', 'waiting'), '28 ' x 8 . '1001 1001', 'a tag that fails fails alone');

for my $lock ('DROP EXTENSION leaf', 'ALTER SEQUENCE leaf_served OWNER TO pg_monitor')
{
	$node->sql("SELECT leaf_advance_tag('frozen', 0)");
	draw('frozen', 1);
	$node->sql("BEGIN; $lock; PREPARE TRANSACTION 'p'");
	restarts("a shutdown does not wait for a prepared $lock");
	$node->sql("ROLLBACK PREPARED 'p'");
}

draw('frozen', 1);
$node->sql('DROP EXTENSION leaf');
configure($node, 'leaf.idle_timeout' => '100ms');
ok(eval { $node->wait_for("SELECT count(*) = 0 $workers"); 1 }, "a dropped extension's buffers expire, and its worker leaves");

done_testing();
