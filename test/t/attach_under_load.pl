# Columns change generator again and again while other connections insert.  No
# insert may fail, and no ID may occur twice.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main');
my $admin = $node->session;

# Without a unique index, so that a duplicate is stored and found.
$admin->sql(<<~'SQL');
	CREATE SEQUENCE shared CACHE 7;
	CREATE TABLE orders (id bigint DEFAULT nextval('shared'), kind integer) PARTITION BY LIST (kind);
	CREATE TABLE orders_rest PARTITION OF orders DEFAULT;
	CREATE TABLE refunds (id bigint DEFAULT nextval('shared'), kind integer);
	CREATE VIEW ids AS SELECT id, kind FROM orders UNION ALL SELECT id, kind FROM refunds;
	CREATE TABLE finished ();

	CREATE PROCEDURE keep_inserting(tbl regclass, writer integer) LANGUAGE plpgsql AS $$
	BEGIN
		WHILE NOT EXISTS (TABLE finished) LOOP
			EXECUTE format('INSERT INTO %s (kind) VALUES ($1), ($1)', tbl) USING writer;
			COMMIT;
			PERFORM pg_sleep(0.001);
		END LOOP;
	END $$;
	SQL

my @tables = qw(orders orders refunds);
my @writers =
  map { $node->session->submit("CALL keep_inserting('$tables[$_]', $_)") } keys @tables;

sub wait_for_every_writer
{
	my $highest = $admin->sql('SELECT coalesce(max(id), 0) FROM ids');

	wait_until(
		"every writer has stored an ID above $highest",
		sub {
			$_->is_done and die 'a writer failed: ' . $_->result->{err} for @writers;
			$admin->sql("SELECT count(DISTINCT kind) FROM ids WHERE id > $highest") == @writers;
		});
	return;
}

my @round = (
	"leaf_attach('orders', 'id')",
	"leaf_attach('refunds', 'id')",
	"leaf_detach('refunds', 'id')");

for my $change ((@round) x 3, "leaf_attach('orders', 'id', 'snowflake')")
{
	wait_for_every_writer();
	$admin->sql("SELECT $change");
	is($admin->sql('SELECT leaf_sync()'), '', "no tag lags after $change");
}
wait_for_every_writer();

$admin->sql('INSERT INTO finished DEFAULT VALUES');
is($_->result->{err}, '', 'a writer met no error') for @writers;
all_unique([ split /\n/, $admin->sql('SELECT id FROM ids') ], 'no ID is stored twice');

done_testing();
