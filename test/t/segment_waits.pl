# Every wait for a segment shows what it is, and can be ended.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main', conf => 'leaf.refill_timeout = 0');
my ($admin, $holder, $drawer) = map { $node->session } 1 .. 3;
my $named_events = $node->pg_version >= 17;
my $refill_event = $named_events ? 'LeafRefill' : 'Extension';
my $draw = "SELECT leaf_next_id('order')";

$admin->sql("SELECT leaf_create_tag('order'), leaf_create_tag('other')");

# Ends a waiting draw and a waiting reservation in every way that all waits
# have.  The session must be in a transaction.
sub can_be_ended
{
	my ($wait, $event, $session) = @_;

	for my $query ($draw, "SELECT leaf_reserve('order', 1)")
	{
		$session->sql('SAVEPOINT s');
		$session->submit($query)->wait_until_blocked($event);
		$admin->sql('SELECT pg_cancel_backend(' . $session->pid . ')');
		fails_with($session->result, '57014', qr/user request/,
			"$wait can be canceled");
		$session->sql('ROLLBACK TO s');

		fails_with(with_setting($session, 'statement_timeout', $query),
			'57014', qr/statement timeout/, "$wait obeys statement_timeout");
	}
	return;
}

# Runs a query that is due to fail, with a timeout set to 30ms.
sub with_setting
{
	my ($session, $timeout, $query) = @_;
	my $result =
	  $session->attempt("SAVEPOINT s; SET LOCAL $timeout = '30ms'; $query");

	$session->sql('ROLLBACK TO s');
	return $result;
}

$drawer->sql('BEGIN');

for my $lock (
	[ row => "SELECT FROM leaf_alloc WHERE biz_tag = 'order' FOR UPDATE" ],
	[ table => 'LOCK leaf_alloc IN SHARE MODE' ],
	[ index => 'REINDEX INDEX leaf_alloc_pkey' ])
{
	my ($kind, $command) = @$lock;

	$holder->sql("BEGIN; $command");
	can_be_ended("a wait for the $kind", 'Lock', $drawer);
	fails_with(with_setting($drawer, 'lock_timeout', $draw),
		'55P03', qr/lock timeout/, "a wait for the $kind obeys lock_timeout");

	my $victim = $node->session;
	$victim->submit($draw)->wait_until_blocked('Lock');
	is($admin->sql('SELECT pg_blocking_pids(' . $victim->pid . ')'),
		'{' . $holder->pid . '}',
		"pg_blocking_pids names the holder of the $kind");
	$admin->sql('SELECT pg_terminate_backend(' . $victim->pid . ')');
	is($victim->result->{sqlstate}, '57P01', 'the waiter can be terminated');
	$holder->sql('ROLLBACK');
}

# A node's request reaches the worker without a look at the table first.
$holder->sql('BEGIN; ALTER INDEX leaf_alloc_pkey SET TABLESPACE pg_default');
fails_with(
	$admin->attempt("SELECT leaf_serve_range('order', true, 1, 0, 0, 180000)"),
	'53000',
	qr/holds or awaits a lock/,
	'the worker does not wait for a lock on the index alone');
$holder->sql('ROLLBACK');

# The worker must queue behind an exclusive lock that waits for the drawer.
# Having read the table, the drawer passes the queue and has nobody to wait for.
$drawer->sql('SELECT FROM leaf_alloc');
$holder->submit('BEGIN; LOCK leaf_alloc')->wait_until_blocked('Lock');
can_be_ended('a wait behind a queued lock', $refill_event, $drawer);
my $timed_out = wait_until(
	'the worker is quick enough to answer within the timeout',
	sub {
		my $result = with_setting($drawer, 'leaf.refill_timeout', $draw);
		$result->{message} !~ /worker has not/ && $result;
	});
fails_with($timed_out, '53000', qr/awaits a lock on leaf_alloc/,
	'it ends at leaf.refill_timeout');
$drawer->sql('ROLLBACK; BEGIN');
$holder->output;
$holder->sql('ROLLBACK');

# Time spent waiting for a lock does not count against leaf.refill_timeout.
$holder->sql('BEGIN; LOCK leaf_alloc IN SHARE MODE');
$drawer->sql("SET LOCAL leaf.refill_timeout = '3s'");
$drawer->submit("SELECT leaf_next_id('other')");
$node->wait_for(
	"SELECT count(*) = 1 FROM pg_locks WHERE now() - waitstart > '3s'");
$holder->sql('ROLLBACK');
is($drawer->output, 1, 'a lock wait may outlast leaf.refill_timeout');
$drawer->sql('ROLLBACK; BEGIN');

# A worker that does not answer: it is stopped while it is seen to be idle.
my $idle_event = $named_events ? 'LeafWorkerIdle' : 'Extension';
my $idle_worker = <<~"SQL";
	SELECT pid FROM pg_stat_activity
	WHERE backend_type = 'leaf worker' AND wait_event = '$idle_event'
	SQL
my $worker = wait_until(
	'an idle worker is stopped',
	sub {
		$admin->sql("SELECT leaf_reserve('other', 1)");
		my $pid = $admin->sql($idle_worker) or return;

		kill 'STOP', $pid;
		return $pid if $admin->sql($idle_worker) eq $pid;
		kill 'CONT', $pid;
		return;
	});

$admin->sql("SELECT leaf_restart_tag('order', 1)");
can_be_ended('a wait for the worker', $refill_event, $drawer);
fails_with(
	with_setting($drawer, 'leaf.refill_timeout', $draw),
	'53000',
	qr/worker has not answered/,
	'it ends at leaf.refill_timeout');

# Waiters are served in the order of their arrival, past one that has died.
my @waiters = map { $node->session } 1 .. 4;
$_->submit($draw)->wait_until_blocked($refill_event) for @waiters;
my ($victim) = splice @waiters, 1, 1;
$admin->sql('SELECT pg_terminate_backend(' . $victim->pid . ', 180000)');
kill 'CONT', $worker;
is(join(' ', map { $_->output } @waiters),
	'1 2 3', 'waiters are served in turn');

$holder->sql('BEGIN; LOCK leaf_alloc');
my $patient = $node->session->submit("SET leaf.refill_timeout = '3s'; SELECT leaf_reserve('other', 5)");
$node->wait_for("SELECT now() - waitstart > '3s' FROM pg_locks WHERE NOT granted");
$holder->sql('COMMIT');
is($patient->result->{err}, '', 'a wait for the table does not use up leaf.refill_timeout');

done_testing();
