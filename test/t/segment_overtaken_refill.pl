# A buffer that is taken from its tag during a refill never gets that segment.
# By then it may be another tag's, which has used the same IDs long ago.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main');
my ($admin, $drawer) = map { $node->session } 1 .. 2;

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
$drawer->submit("SET leaf.refill_timeout = 0; SELECT leaf_next_id('young')");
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

done_testing();
