# Unused IDs go back to their row at a clean shutdown, when the worker is
# terminated, when the tag is idle and at detach.  Used ones never do.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $node = start_node('main', conf => 'max_prepared_transactions = 10');

# Each case draws the IDs to 27 from a tag of its own, called TAG here, and then
# does something.  The number is the next ID after giving back.
my $more = "SELECT count(leaf_next_id('TAG')) FROM generate_series";
my $block = "SELECT leaf_reserve('TAG', 10)";
my $row = "leaf_alloc WHERE biz_tag = 'TAG'";
my $table = q{CREATE TABLE "TAG" (id bigint DEFAULT leaf_next_id('TAG')); SELECT leaf_follow('"TAG"', 'id')};
my $prepare = "PREPARE TRANSACTION 'TAG'";
my %cases = (
	'nothing more' => [ 28, '' ],
	'a rollback' => [ 38, "BEGIN; $more(1, 10); ROLLBACK" ],
	'both buffers' => [ 151, "$more(28, 150)" ],
	'the end of a segment' => [ 1001, "$more(28, 1000)" ],
	'grown segments' => [ 120_001, "$more(28, 120000)" ],
	'a block above the buffers' => [ 1011, $block ],
	'a block between the buffers' => [ 1011, "$block; $more(28, 150)" ],
	'a block below the buffers' => [ 1061, "$block; $more(28, 1050)" ],
	'a new description' => [ 1001, "UPDATE leaf_alloc SET description = 'x' WHERE biz_tag = 'TAG'" ],
	'an advance within the buffer' => [ 1001, "SELECT leaf_advance_tag('TAG', 500)" ],
	'an edit, rolled back' => [ 1001, "BEGIN; SELECT leaf_advance_tag('TAG', 500); ROLLBACK" ],
	'draws after an edit' => [ 5003, "SELECT leaf_advance_tag('TAG', 5000); $more(1, 3)" ],
	'a new row with the same max_id' => [ 1001, "DELETE FROM $row; SELECT leaf_create_tag('TAG', 1001)" ],
	'a private block' => [ 1011, "BEGIN; SELECT FROM $row FOR UPDATE; $block; COMMIT" ],
	'a private segment' => [ 2001, "BEGIN; SELECT leaf_advance_tag('TAG', 0); $more(1, 3); COMMIT" ],
	'prepared draws' => [ 31, "BEGIN; $more(1, 3); $prepare" ],
	'a prepared lock' => [ 1001, "BEGIN; SELECT FROM $row FOR UPDATE; $prepare" ],
	'a prepared private block' => [ 1011, "BEGIN; SELECT FROM $row FOR UPDATE; $block; $prepare" ],
	'a followed insert' => [ 501, qq{$table; INSERT INTO "TAG" VALUES (500)} ],
	'a prepared followed insert' => [ 501, qq{$table; BEGIN; INSERT INTO "TAG" VALUES (500); $prepare} ]);

my %occasions = (
	fast => sub { $node->stop('fast'); $node->start },
	smart => sub { $node->stop('smart'); $node->start },
	terminate => sub {
		$node->sql("SELECT pg_terminate_backend(pid, 180000) FROM pg_stat_activity WHERE backend_type = 'leaf worker'");
	},
	idle => sub {
		configure($node, 'leaf.idle_timeout' => '200ms');
		$node->wait_for("SELECT count(*) = 0 FROM leaf_segments WHERE buffered > 0 AND biz_tag !~ 'prepared (lock|private)'");
		configure($node, 'leaf.idle_timeout' => '1h');
	});

for my $occasion (sort keys %occasions)
{
	my $session = $node->session;

	$session->sql("SELECT leaf_create_tag('TAG'); $more(1, 27); $cases{$_}[1]" =~ s/TAG/$occasion: $_/gr)
	  for sort keys %cases;

	# This is served after the prefetches.  One that is cut short would be a gap.
	$session->sql("SELECT leaf_create_tag('$occasion'); SELECT leaf_reserve('$occasion', 1)");
	$session->quit;
	$occasions{$occasion}->();

	$session = $node->session;
	$session->sql("SELECT format('COMMIT PREPARED %L', gid) FROM pg_prepared_xacts \\gexec");
	for my $name (sort keys %cases)
	{
		my $next = $session->sql("SELECT leaf_next_id('$occasion: $name')");

		# A server that runs on may keep buffers that it could not give back.
		next
		  if $occasion =~ /terminate|idle/
		  && $name =~ /block above|block between|description|private block|prepared lock/
		  && $next == ($name =~ /between/ ? 151 : 28);
		is($next, $cases{$name}[0], "$occasion: $name");
	}
}

# Connections that stay open while their tags are idle
my ($early, $late) = map { $node->session } 1 .. 2;
$early->sql(<<~'SQL');
	TRUNCATE leaf_alloc;
	INSERT INTO leaf_alloc (biz_tag, cache) VALUES ('order', 1), ('cached', 10), ('slow', 1);
	SQL
my $slow = start_load($node, "leaf_next_id('slow')");
take($early, $_, 3) for $ORDER, "leaf_next_id('cached')";
configure($node, 'leaf.idle_timeout' => '1s');
$node->wait_for("SELECT count(*) = 0 FROM leaf_buffers() WHERE biz_tag <> 'slow'");
is($late->sql("SELECT biz_tag, max_id FROM leaf_alloc WHERE biz_tag <> 'slow' ORDER BY 1"),
	"cached|11\norder|4", "idle tags leave shared memory, and a connection's cache counts as used");
is($early->sql("SELECT leaf_last_id('order')"), 3, 'a connection keeps its last ID');
is(join(' ', map { take($_, $ORDER) } $late, $early, $late), '4 5 6', 'and goes on in turn with the others');
take($_, "leaf_next_id('cached')", 25) for $late, $early;

my ($ids) = finish_load($slow);
is($ids->[-1], scalar @$ids, 'a tag in use has no gap');
is($late->sql("SELECT stalls FROM leaf_segments WHERE biz_tag = 'slow'"), 1, 'and keeps its buffers');

is($late->sql(<<~'SQL'), 28, 'a detached column goes on without a gap');
	CREATE TABLE orders (id bigserial PRIMARY KEY);
	SELECT leaf_attach('orders', 'id') \g /dev/null
	INSERT INTO orders SELECT FROM generate_series(1, 27);
	SELECT leaf_detach('orders', 'id') \g /dev/null
	INSERT INTO orders DEFAULT VALUES RETURNING id;
	SQL

# An old snapshot still shows the max_id from before the IDs went back.
configure($node, 'leaf.idle_timeout' => '1h');
$early->sql(<<~'SQL');
	CREATE TABLE items (id bigserial PRIMARY KEY);
	SELECT leaf_attach('items', 'id');
	INSERT INTO items DEFAULT VALUES;
	INSERT INTO items VALUES (500);
	BEGIN ISOLATION LEVEL REPEATABLE READ;
	SELECT FROM leaf_alloc;
	SQL
$occasions{terminate}->();
my $refusal = $early->attempt('SELECT leaf_sync(); COMMIT')->{sqlstate};
ok($refusal =~ /^(?:40001|0A000|25...)$/ || $late->sql('INSERT INTO items DEFAULT VALUES RETURNING id') > 500,
	'a sync is not misled by it');

nothing_repeated();
done_testing();
