# A reservation counts only once the synchronous standby has it.  No standby
# ever answers here: the worker waits until the setting is taken away.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

# The worker must wait although nobody else does.
my $node = start_node('main', conf => <<~'CONF');
	synchronous_commit = local
	leaf.refill_timeout = 0
	CONF
my $admin = $node->session;
my $drawer = $node->session;

sub require_standby
{
	my ($name) = @_;

	$admin->sql(<<~"SQL");
		ALTER SYSTEM SET synchronous_standby_names = '$name';
		SELECT pg_reload_conf();
		SQL
	return;
}

# The process ID of a worker that waits for the standby, other than this one
sub waiting_worker
{
	my ($not_pid) = (@_, 0);

	return wait_until(
		'a worker waits for the standby',
		sub {
			die 'the draw did not wait: ', $drawer->result->{out} if $drawer->is_done;
			$admin->sql(<<~"SQL");
				SELECT pid FROM pg_stat_activity
				WHERE backend_type = 'leaf worker' AND wait_event = 'SyncRep' AND pid <> $not_pid
				SQL
		});
}

# Starts a draw, and returns the worker once that has committed locally.
sub start_draw
{
	my ($tag) = @_;

	# The setting is in force for all once a commit has been seen to wait.
	require_standby('absent');
	my $probe = $node->session(options => '-c synchronous_commit=on');
	wait_until(
		'commits wait for the standby',
		sub {
			$probe->submit("SELECT pg_logical_emit_message(true, 'probe', '')");
			wait_until(
				'the commit waits or ends',
				sub {
					$probe->is_done || $admin->sql(<<~'SQL');
						SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'
						SQL
				});
			$probe->result->{err} =~ /canceling wait/;
		});
	$node->wait_for_no_worker;

	$drawer->submit("SELECT leaf_next_id('$tag')");
	return waiting_worker();
}

sub impatient_draw
{
	my ($tag) = @_;
	return $node->attempt("SELECT leaf_next_id('$tag')",
		options => '-c leaf.refill_timeout=100ms');
}

$admin->sql(<<~'SQL');
	INSERT INTO leaf_alloc (biz_tag) VALUES ('full'), ('cancel'), ('terminate'), ('edit');
	SELECT leaf_next_id('full');
	SQL

my $worker = start_draw('cancel');
is($admin->sql("SELECT buffered FROM leaf_segments WHERE biz_tag = 'cancel'"),
	0, 'a segment is not published before the standby has it');
fails_with(impatient_draw('cancel'),
	'53000', qr/synchronous standby/, 'a draw that times out names the standby');
like(
	$admin->sql("SELECT last_error FROM leaf_segments WHERE biz_tag = 'cancel'"),
	qr/synchronous standby/,
	'and so does leaf_segments');
is(impatient_draw('full')->{out}, 2, 'buffered IDs are served meanwhile');

$admin->sql("SELECT pg_cancel_backend($worker)");
fails_with(impatient_draw('cancel'),
	'53000', qr/synchronous standby/, 'a canceled worker publishes nothing');
is(waiting_worker(), $worker, 'but goes on waiting');
require_standby('');
is($drawer->output, 1, 'the draw returns when the wait is over');

$worker = start_draw('terminate');
$admin->sql("SELECT pg_terminate_backend($worker)");
waiting_worker($worker);
is($admin->sql(
		"SELECT max_id, buffered FROM leaf_segments WHERE biz_tag = 'terminate'"),
	'1|0',
	'a terminated worker publishes nothing, and another takes over');
require_standby('');
is($drawer->output, 1, 'the unconfirmed segment has gone back, and is reserved again');

# An editor gets the row at the instant of the worker's commit, and then races
# with the publishing.
start_draw('edit');
my $editor = $node->session;
$editor->submit("SELECT leaf_advance_tag('edit', 500)")
  ->wait_until_blocked('Lock');
require_standby('');
$_->output for $editor, $drawer;
cmp_ok($drawer->sql("SELECT leaf_next_id('edit')"),
	'>', 1000, 'an edit right behind a reservation discards it');

# A node's worker holds no lock on the node's row while its allocator commits,
# so there an edit is sure to come between the reservation and its publishing.
my $allocator = $node->connstr('postgres') . ' connect_timeout=3600';
$admin->sql(<<~"SQL");
	SELECT leaf_create_tag('remote');
	CREATE DATABASE node;
	ALTER DATABASE node SET leaf.allocator = \$\$$allocator\$\$;
	SQL
$drawer = $node->session(db => 'node');
$drawer->sql(
	"CREATE EXTENSION leaf; INSERT INTO leaf_alloc (biz_tag) VALUES ('remote')");

start_draw('remote');
$node->sql('UPDATE leaf_alloc SET max_id = 500', db => 'node');
require_standby('');
is($drawer->output, 1001,
	'a segment that an edit has overtaken is never published');

$admin->sql("SELECT leaf_create_tag('private')");
require_standby('absent');
my $migration = $node->session->submit(<<~'SQL');
	BEGIN;
	SELECT leaf_next_id(biz_tag) FROM (SELECT * FROM leaf_alloc WHERE biz_tag = 'private' FOR UPDATE) held;
	COMMIT;
	SQL
$migration->wait_until_blocked('SyncRep');
require_standby('');
is($migration->output, 1, 'a transaction that reserved for itself waits for the standby too');

done_testing();
