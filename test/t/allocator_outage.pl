# While the allocator is stopped, crashed or frozen, a node serves what it has,
# then fails with the cause, and recovers by itself.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $allocator = start_allocator('allocator');
my $address = address($allocator, connect_timeout => 1);
my $node = start_member('node', $address);
my $client = $node->session;
my $unleased = add_database($node, 'unleased');

$allocator->sql("INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 100, 100)");
my $worker_id = worker_of(take($client, $SNOWFLAKE));

sub segments { return $client->sql("SELECT $_[0] FROM leaf_segments"); }

my @outages = (
	[ stopped => sub { $allocator->stop }, sub { $allocator->start }, qr/could not connect to the allocator/ ],
	[ crashed => sub { $allocator->stop('immediate') }, sub { $allocator->start }, qr/could not connect to the allocator/ ],
	[ frozen => sub { freeze($allocator) }, sub { thaw($allocator) }, qr/allocator.* (did not answer|has not answered)/ ]);

for my $outage (@outages)
{
	my ($name, $begin, $end, $cause) = @$outage;

	wait_until('both segments are buffered',
		sub { take($client, $ORDER, 11) && segments('next_segment IS NOT NULL') eq 't' });
	$begin->();

	my ($buffered, $stalls) = split /\|/, segments('buffered, stalls');
	take($client, $ORDER, $buffered);
	is(segments('buffered, stalls'), "0|$stalls", "$name: the buffers are served without a stall");
	is(worker_of(take($client, $SNOWFLAKE, 5000)), $worker_id, "$name: so is the lease");

	times_out($client, "SELECT $ORDER", $cause, "$name: then a draw fails with the cause");
	like(segments('last_error'), qr/allocator/, "$name: which leaf_segments keeps");
	times_out($client, "SELECT leaf_reserve('order', 5)", $cause, "$name: a block fails");
	times_out($unleased, "SELECT $SNOWFLAKE", $cause, "$name: a node without a lease gets none");

	$client->submit("SELECT $ORDER")->wait_until_blocked('Extension');
	$end->();
	ok(record($ORDER, $client->output), "$name: a waiting draw succeeds once it is back");
}
isnt(worker_of(take($unleased, $SNOWFLAKE)), $worker_id, 'the running lease has survived it all');

# A prefetch that a waiting draw has overtaken fetches nothing more.
my $patient = "SET leaf.allocator = '${\ address($allocator)}'";
my $late = "leaf_next_id('late')";
$allocator->sql("SELECT leaf_create_tag('late', step => 100)");
my $blocker = $node->session;
$_->sql($patient) for $client, $blocker;
take($client, $late);
freeze($allocator);
$blocker->submit("SELECT leaf_reserve('late', 1)")->wait_until_blocked('Extension');
take($client, $late, 99);
$client->submit("SELECT $late")->wait_until_blocked('Extension');
thaw($allocator);
$blocker->output;
record($late, $client->output);
$node->wait_for_no_worker;
is($client->sql("SELECT refills FROM leaf_segments WHERE biz_tag = 'late'"),
	2, 'an outage costs no extra segment');

# Neither a deadline that is far off nor the outage holds up the node itself.
my $unbuffered = "leaf_next_id('unbuffered')";
$allocator->sql("SELECT leaf_create_tag('unbuffered')");
freeze($allocator);
fails_with(
	$client->attempt("SET leaf.refill_timeout = 0; SELECT leaf_serve_range('order', true, 1, 0, 0, 100)"),
	'53000', qr/could not reach the allocator/,
	"asked to serve, a database looks for its own allocator only as long as the asker waits");
fails_with($client->attempt("SET statement_timeout = 200; SELECT $unbuffered"),
	'57014', qr/statement timeout/, 'a wait for a frozen allocator can be canceled');
my $awaiting = $node->sql('SHOW server_version_num') >= 170000 ? 'LeafAllocator' : 'Extension';
my $waiter = $node->session->submit("SET leaf.refill_timeout = 0; SELECT $unbuffered");
$node->wait_for(
	"SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'leaf worker' AND wait_event = '$awaiting'");
ok($node->stop('fast', fail_ok => 1), 'the node shuts down while its worker waits');
$node->start;
thaw($allocator);

# Under load, and with commits that the allocator would not flush by itself
configure($allocator, synchronous_commit => 'off', wal_writer_delay => '10s');
$allocator->sql('SET synchronous_commit = on; UPDATE leaf_alloc SET step = 3, max_step = 3');
my $load = start_load($node, ($ORDER) x 3, $SNOWFLAKE);
for (1 .. 2)
{
	take($node, $ORDER, 100);
	$allocator->crash_restart;
}
take($node, $ORDER, 100);
all_rising($_, 'a client sees no error and no step back through crashes') for finish_load($load);

# Retries back off: 50, 100, 200, 400 and 800 ms, however many clients wait.
my @waiters = map { $node->session } 1 .. 4;
$_->sql("SET leaf.allocator = '${\ address($allocator, user => 'stranger')}'") for @waiters;
my $began = time;
$_->submit("SET leaf.refill_timeout = '1s'; SELECT $ORDER") for @waiters;
is($_->result->{sqlstate}, '53000', 'a rejected login times out') for @waiters;
my $attempts = () =
  PostgreSQL::Test::Utils::slurp_file($allocator->logfile) =~ /role "stranger" does not exist/g;
cmp_ok($attempts, '<=', 6 * (time - $began + 1), 'the node does not flood the allocator with logins');

nothing_repeated();
done_testing();
