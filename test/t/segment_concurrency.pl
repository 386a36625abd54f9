# Many connections at once: no error, no duplicate, and rising IDs.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main', conf => 'leaf.refill_timeout = 0');

$node->sql(<<~'SQL');
	INSERT INTO leaf_alloc (biz_tag, step, max_step, cache)
	VALUES ('fixed', 1, 1, 1), ('growing', 1, 1000000, 1), ('uncached', 500, 500, 1),
	       ('cached', 500, 500, 7), ('edited', 20, 20, 1);
	SQL

sub unique_and_rising
{
	my ($name, @clients) = @_;

	subtest $name => sub {
		all_unique([ map { @$_ } @clients ], 'no ID is drawn twice');
		all_rising($_, 'a client sees rising IDs') for @clients;
	};
	return;
}

my @rows = $node->draw(
	"leaf_next_id('fixed'), leaf_next_id('growing')",
	clients => 32,
	draws => 50);
unique_and_rising('32 clients on a fixed step of 1',
	map { [ map { /^(\d+)/ } @$_ ] } @rows);
unique_and_rising('32 clients on a step that grows from 1',
	map { [ map { /(\d+)$/ } @$_ ] } @rows);

# Without a round trip for each ID, backends meet where segments end.
for my $tag (qw(uncached cached))
{
	unique_and_rising(
		"4 clients in tight loops, $tag",
		$node->draw(
			"leaf_next_id('$tag') FROM generate_series(1, 10000)",
			clients => 4,
			draws => 3));
}

# Order between connections.  Each notes a shared counter before and after its
# draw, which tells the draws that ended before another began.
$node->sql(<<~'SQL');
	CREATE SEQUENCE moment;
	CREATE UNLOGGED TABLE draws (began bigint, id bigint, ended bigint);

	CREATE FUNCTION timed_draw() RETURNS bigint LANGUAGE sql
	BEGIN ATOMIC
	    INSERT INTO draws SELECT nextval('moment'), leaf_next_id('edited'), nextval('moment')
	    RETURNING id;
	END;

	-- Edits and private draws, of which every other is rolled back
	CREATE PROCEDURE meddle(rounds integer) LANGUAGE plpgsql AS $$
	BEGIN
	    FOR round IN 1..rounds LOOP
	        PERFORM leaf_advance_tag('edited', 0);
	        PERFORM timed_draw();
	        IF round % 2 = 0 THEN COMMIT; ELSE ROLLBACK; END IF;
	        PERFORM timed_draw() FROM generate_series(1, 15);
	        COMMIT;
	    END LOOP;
	END $$;

	CREATE PROCEDURE draw_while_meddling() LANGUAGE plpgsql AS $$
	BEGIN
	    LOOP
	        PERFORM timed_draw() FROM generate_series(1, 10);
	        COMMIT;
	        EXIT WHEN pg_try_advisory_xact_lock_shared(1);
	    END LOOP;
	END $$;
	SQL

my $meddler = $node->session;
$meddler->sql('SELECT pg_advisory_lock(1)');
my @drawers = map { $node->session->submit('CALL draw_while_meddling()') } 1 .. 4;
$meddler->sql('CALL meddle(100); SELECT pg_advisory_unlock(1)');
$_->output for @drawers;

is($node->sql('SELECT count(*) > 1550, count(*) - count(DISTINCT id) FROM draws'),
	't|0', 'edits and private segments under load repeat no ID');
is($node->sql(<<~'SQL'), 0, 'a draw that starts after another has returned is larger');
	SELECT count(*)
	FROM (SELECT ended, max(began) OVER (ORDER BY id) AS latest_start_of_lower FROM draws) d
	WHERE latest_start_of_lower > ended
	SQL

# Each GRANT makes the others reread the table's description, as ANALYZE does.
# PostgreSQL does that recursively if another arrives meanwhile, and so overflows
# its stack unless each burst lets the transaction under way finish.
$meddler->sql('SELECT pg_advisory_lock(1)');
my $granter = $node->session->submit(<<~'SQL');
	DO $$ BEGIN
	    WHILE NOT pg_try_advisory_lock_shared(1) LOOP
	        FOR i IN 1..100 LOOP
	            GRANT SELECT ON leaf_alloc TO PUBLIC;
	            COMMIT;
	        END LOOP;
	        PERFORM pg_advisory_xact_lock(2);
	        COMMIT;
	    END LOOP;
	END $$
	SQL
is($meddler->attempt(<<~'SQL')->{err}, '', 'cache invalidations disturb no reservation');
	DO $$ BEGIN
	    FOR i IN 1..4000 LOOP
	        PERFORM pg_advisory_xact_lock(2), leaf_reserve('fixed', 1);
	        COMMIT;
	    END LOOP;
	END $$;
	SELECT pg_advisory_unlock(1);
	SQL
$granter->output;

done_testing();
