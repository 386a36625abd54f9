# A draw that must scan a table ends while the tag's other tables keep changing.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');
my ($session, $migrator) = map { $node->session } 1, 2;

followed_table($node, 'events');
$node->sql(<<~'SQL');
	CREATE UNLOGGED TABLE imported (LIKE events INCLUDING DEFAULTS);
	SELECT leaf_follow('imported', 'id');
	ALTER TABLE imported DISABLE TRIGGER ALL;
	INSERT INTO imported SELECT generate_series(1, 500000);
	ALTER TABLE imported ENABLE TRIGGER ALL;
	SQL

$session->sql('SELECT pg_advisory_lock(1)');
$migrator->submit(<<~'SQL');
	DO $$
	BEGIN
		WHILE NOT pg_try_advisory_lock(1) LOOP
			ALTER TABLE events DISABLE TRIGGER ALL, ENABLE TRIGGER ALL;
			COMMIT;
		END LOOP;
	END $$
	SQL
$node->wait_for(q{SELECT tgenabled = 'O' FROM pg_trigger WHERE tgrelid = 'events'::regclass});

$session->sql('BEGIN');
is($session->sql(q{SELECT leaf_next_id('events')}), 500001, 'the draw is above the rows');
cmp_ok($session->sql(q{SELECT pg_stat_get_xact_tuples_returned('imported'::regclass)}), '<=', 2 * 500000, 'after two scans at most');
$session->sql('COMMIT; SELECT pg_advisory_unlock(1)');
$migrator->output;

done_testing();
