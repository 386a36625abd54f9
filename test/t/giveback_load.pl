# Giving back while clients draw.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use List::Util qw(max);
use Test::More;

my $node = start_node('main');
my $admin = $node->session;

$admin->sql(<<~'SQL');
	INSERT INTO leaf_alloc (biz_tag, step, max_step, cache)
	SELECT tag, 100000, 100000, CASE tag WHEN 'cached' THEN 7 ELSE 1 END
	FROM unnest('{plain, cached, mixed, followed, synced, light}'::text[]) tag;

	CREATE UNLOGGED TABLE drawn (tag text, id bigint);
	CREATE TABLE followed (id bigint PRIMARY KEY DEFAULT leaf_next_id('followed'));
	CREATE TABLE synced (id bigint PRIMARY KEY DEFAULT leaf_next_id('synced'));
	SELECT leaf_follow('followed', 'id');

	CREATE PROCEDURE repeat_until_told(work text) LANGUAGE plpgsql AS $$
	BEGIN
	    WHILE NOT pg_try_advisory_xact_lock_shared(1) LOOP
	        EXECUTE work;
	        COMMIT;
	        PERFORM pg_sleep(0.001);
	    END LOOP;
	END $$;
	SQL

sub draws
{
	my ($tag, $count) = @_;
	return "INSERT INTO drawn SELECT '$tag', leaf_next_id('$tag') FROM generate_series(1, $count)";
}

# An ID of the row's own lies in the buffer, where the next draws would meet it.
sub import_and_draw
{
	my ($table, $between) = @_;
	return "INSERT INTO $table VALUES (leaf_next_id('$table') + 2); $between;"
	  . "INSERT INTO $table SELECT FROM generate_series(1, 3)";
}

$admin->sql('SELECT pg_advisory_lock(1)');
my @clients = map { $node->session->submit("CALL repeat_until_told(\$\$$_\$\$)") } (draws('plain', 200)) x 2,
  (draws('cached', 20)) x 2,
  draws('mixed', 20),
  "INSERT INTO drawn SELECT 'mixed', generate_series(lower(b), upper(b) - 1) FROM leaf_reserve('mixed', 3) b",
  "SELECT FROM leaf_alloc WHERE biz_tag = 'mixed' FOR UPDATE;" . draws('mixed', 20),
  import_and_draw('followed', ''),
  import_and_draw('synced', "SELECT leaf_sync('synced')");

# A terminated worker gives back, and the next draw starts another.
my $rounds = $ENV{ROUNDS} // 40;
for (1 .. $rounds)
{
	wait_until(
		'a worker that has filled a buffer is terminated',
		sub {
			$admin->sql(<<~'SQL') =~ /t/;
				SELECT pg_terminate_backend(pid) FROM pg_stat_activity, leaf_segments
				WHERE backend_type = 'leaf worker' AND biz_tag = 'plain' AND buffered > 0
				  AND last_refill_at > backend_start
				SQL
		});
}
$admin->sql('SELECT pg_advisory_unlock(1)');
is($_->result->{err}, '', 'a client has no error') for @clients;

is($admin->sql('SELECT tag, count(*) - count(DISTINCT id) FROM drawn GROUP BY 1 ORDER BY 1'),
	"cached|0\nmixed|0\nplain|0", 'no ID comes twice');
cmp_ok($admin->sql("SELECT (max(id) - count(*)) / 100000 FROM drawn WHERE tag = 'plain'"),
	'<', $rounds / 2, 'most workers gave their segment back');
undef $_ for $admin, @clients;

# Clients report each ID at once, since the shutdown will end them.
my $next = $node->sql("SELECT leaf_next_id('light')");
for my $round (1 .. 3)
{
	@clients = map { $node->session->submit(<<~'SQL') } 1 .. 2;
		DO $$ BEGIN
		    LOOP
		        RAISE NOTICE 'drew %', leaf_next_id('light');
		        PERFORM pg_sleep(0.005);
		    END LOOP;
		END $$
		SQL
	$_->wait_until_blocked('PgSleep') for @clients;
	$node->restart;

	my @ids = ($next, map { $_->result->{err} =~ /drew (\d+)/g } @clients);
	$next = $node->sql("SELECT leaf_next_id('light')");
	all_unique([ @ids, $next ], "restart $round under load repeats no ID");

	# Each client may have been ended between a draw and its report.
	cmp_ok($next - max(@ids), '<=', 1 + @clients, 'and leaves no gap');
}

done_testing();
