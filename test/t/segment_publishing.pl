# A segment that is overtaken on its way to the buffer is never published.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

# The queue has a place for each shared buffer.
my $node = start_node('main', conf => "shared_buffers = 512kB\nleaf.refill_timeout = 0\nautovacuum = off");
my ($admin, $drawer, $client) = map { $node->session } 1 .. 3;
my $checkpointer = $admin->sql("SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'");

# A buffer that is taken from its tag during a refill never gets that segment.
# By then it may be another tag's, which has used the same IDs long ago.
#
# The worker checks the constraint after it has read the buffer's generation.
$admin->sql(<<~'SQL');
	CREATE FUNCTION pause(tag text) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
	    WHILE tag = 'young' AND NOT pg_try_advisory_xact_lock_shared(1) LOOP
	        PERFORM pg_sleep(0.01);
	    END LOOP;
	    RETURN true;
	END $$;
	ALTER TABLE leaf_alloc ADD CHECK (pause(biz_tag));
	SELECT leaf_create_tag('young'), leaf_create_tag('old', 5001);
	SELECT pg_advisory_lock(1);
	SQL
$drawer->submit("SELECT leaf_next_id('young')");
$node->wait_for("SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'leaf worker' AND wait_event = 'PgSleep'");

# Unlike an edit, this needs no lock on the row.  A draw that gives up takes
# the free buffer, to leave its error there.
$admin->sql("SELECT leaf_forget_tag('young')");
fails_with($node->attempt("SELECT leaf_next_id('old')", options => '-c leaf.refill_timeout=10ms'),
	'53000', qr/has not answered/, 'a draw from another tag gives up meanwhile');
is($admin->sql('SELECT biz_tag FROM leaf_buffers()'), 'old', 'and has the only buffer');

$admin->sql('SELECT pg_advisory_unlock(1)');
my $young = $drawer->output;
is($admin->sql("SELECT leaf_next_id('old')"), 5001, "a tag gets no segment that was reserved for its buffer's last owner");
is($young, 1001, 'that segment is a gap, and its draw gets the next');

# Others come between the commit of a segment and its publishing, when the row is
# free and the IDs are neither in it nor in the buffer.
#
# A commit deletes the files of dropped tables after it has released its locks,
# and must tell the checkpointer of each.  So the worker is held there by having
# it drop more tables than fit the queue of a checkpointer that is suspended.
$admin->sql(<<~'SQL');
	CREATE FUNCTION drop_ballast(tag text) RETURNS boolean LANGUAGE plpgsql AS $$
	BEGIN
	    EXECUTE format('DROP SCHEMA IF EXISTS %I CASCADE', tag);
	    RETURN true;
	END $$;
	ALTER TABLE leaf_alloc ADD CHECK (drop_ballast(biz_tag));
	SQL

# Runs a query while the tag's first segment is on its way, and returns the ID of
# the draw that asked for it.
sub overtake
{
	my ($tag, $query) = @_;
	my $waits = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Extension' AND pid = " . $client->pid;

	$admin->sql(<<~"SQL");
		SELECT leaf_create_tag('$tag');
		CREATE TABLE $tag (id bigint DEFAULT leaf_next_id('$tag'));
		SELECT leaf_follow('$tag', 'id');
		CREATE SCHEMA $tag;
		SELECT format('CREATE TABLE $tag.t%s ()', n) FROM generate_series(1, 70) n \\gexec
		SQL
	freeze($checkpointer);
	$drawer->submit("SELECT leaf_next_id('$tag')");
	$node->wait_for(<<~'SQL');
		SELECT count(*) = 1 FROM pg_stat_activity
		WHERE backend_type = 'leaf worker' AND wait_event = 'RegisterSyncRequest'
		SQL
	is($admin->sql("SELECT max_id, buffered FROM leaf_segments WHERE biz_tag = '$tag'"),
		'1001|0', "$tag: the segment is committed and not published");

	$client->submit($query);
	wait_until('the query ends or waits for the worker', sub { $client->is_done || $admin->sql($waits) });
	thaw($checkpointer);
	$client->output;
	return $drawer->output;
}

is(overtake('advanced', "SELECT leaf_advance_tag('advanced', 5000)"),
	5000, 'a segment that an edit has overtaken is never published');

my $id = overtake('restarted', "SELECT leaf_restart_tag('restarted', 1)");
all_unique([ $id, take($client, "leaf_next_id('restarted')", 2000) ], 'or its IDs would come twice after a restart');

overtake('followed', 'INSERT INTO followed VALUES (500)');
cmp_ok($client->sql("SELECT leaf_next_id('followed')"), '>', 500, 'a followed insert counts the segment as buffered');

overtake('synced', 'ALTER TABLE synced DISABLE TRIGGER ALL; INSERT INTO synced VALUES (500); SELECT leaf_sync()');
cmp_ok($client->sql("SELECT next_id FROM leaf_segments WHERE biz_tag = 'synced'"), '>', 500, 'so does a sync');

done_testing();
