# A plain owner drops the extension and the database while clients draw.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main');
my %shop = (db => 'shop', user => 'keeper');

$node->sql(<<~'SQL');
	CREATE ROLE keeper LOGIN CREATEDB;
	SELECT leaf_create_tag('bystander', step => 1);
	SQL
my $keeper = $node->session(user => 'keeper');

# Every order takes a reservation, so the worker is always busy.  Invoices stay
# in the buffers.
sub install
{
	my ($start) = @_;
	return <<~"SQL";
		CREATE EXTENSION leaf;
		INSERT INTO leaf_alloc (biz_tag, max_id, step, max_step)
		VALUES ('order', $start, 1, 1), ('invoice', $start, 1000, 1000)
		SQL
}

$keeper->sql('CREATE DATABASE model');
$node->sql(install(1), %shop, db => 'model');
$node->sql(<<~'SQL', %shop, db => 'model');
	CREATE TABLE drawn (id bigint, snowflake bigint, error text);
	CREATE TABLE stop ();
	CREATE PROCEDURE keep_drawing() LANGUAGE plpgsql AS $$
	BEGIN
	    WHILE NOT EXISTS (SELECT FROM stop) LOOP
	        BEGIN
	            EXECUTE $q$INSERT INTO drawn VALUES (leaf_next_id('order'), snowflake_next_id())$q$;
	        EXCEPTION WHEN OTHERS THEN
	            INSERT INTO drawn (error) VALUES (SQLSTATE || ' ' || SQLERRM);
	        END;
	        COMMIT;
	        PERFORM pg_sleep(0.001);
	    END LOOP;
	END $$;
	SQL

sub wait_for_ids_from
{
	my ($start) = @_;
	$node->wait_for("SELECT count(*) >= 20 FROM drawn WHERE id >= $start", %shop);
	return;
}

sub open_busy_shop
{
	$keeper->sql('CREATE DATABASE shop TEMPLATE model');
	my @clients = map { $node->session(%shop)->submit('CALL keep_drawing()') } 1 .. 3;
	wait_for_ids_from(1);
	return @clients;
}

my @clients = open_busy_shop();
my $owner = $node->session(%shop);
for my $round (1 .. 6)
{
	my $start = $round * 1_000_000;
	my $replace = 'DROP EXTENSION leaf; ' . install($start);

	$owner->sql("BEGIN; $replace; ROLLBACK");
	$owner->sql($round % 2 ? $replace : "BEGIN; $replace; COMMIT");
	is($owner->sql("SELECT leaf_next_id('invoice')"),
		$start, "installation $round has no IDs of the one before");
	wait_for_ids_from($start);
}
$owner->sql('INSERT INTO stop DEFAULT VALUES');
$_->output for @clients;

all_unique([ split /\n/, $owner->sql("SELECT $_ FROM drawn WHERE error IS NULL") ], "no $_ comes twice")
  for qw(id snowflake);

# PostgreSQL itself has no better message for a function that vanishes in mid-call.
is($owner->sql(<<~'SQL'), '', 'clients only hear that something is gone');
	SELECT DISTINCT error FROM drawn
	WHERE error !~ '^42883|^42704|^55000 extension "leaf" has been dropped|cache lookup failed for function'
	SQL

# Leave the worker with a prefetch, and nobody connected.
$_->quit for @clients;
$owner->sql("SELECT leaf_next_id('order')");
$owner->quit;
is($keeper->attempt('DROP DATABASE shop')->{err}, '', 'the worker does not hold up DROP DATABASE');

@clients = open_busy_shop();
is($keeper->attempt('DROP DATABASE shop WITH (FORCE)')->{err}, '', 'the owner may force a busy worker out');
is($_->result->{sqlstate}, '57P01', 'a client is terminated') for @clients;

# A queued VACUUM FULL of pg_class stops a worker while it connects.  The drop
# waits for that worker, and goes on at the very moment when it has connected.
my $observer = $node->session;
for my $round (1 .. 3)
{
	$keeper->sql('CREATE DATABASE shop TEMPLATE model');
	my ($client, $vacuum) = map { $node->session(%shop) } 1 .. 2;
	my $awaited = 'SELECT 1 FROM pg_locks WHERE NOT granted AND';

	$client->sql('BEGIN; SELECT FROM pg_class LIMIT 1');
	$vacuum->submit('VACUUM FULL pg_class')->wait_until_blocked;
	$client->submit("SELECT leaf_next_id('order')");
	wait_until('the worker waits', sub { $observer->sql("$awaited mode = 'AccessShareLock'") });
	$keeper->submit('DROP DATABASE shop WITH (FORCE)');
	wait_until('the drop waits', sub { $keeper->is_done || $observer->sql("$awaited locktype = 'object'") });
	$observer->sql('SELECT pg_cancel_backend(' . $vacuum->pid . ')');
	is($keeper->result->{err}, '', "the owner may force a starting worker out ($round)");
}

is($node->sql("SELECT leaf_next_id('bystander'), leaf_next_id('bystander')"),
	'1|2', 'other databases are served');
unlike(slurp_file($node->logfile), qr/terminated by signal|PANIC|WARNING:  (?!PID \d+ is not)/, 'the log shows no trouble');

done_testing();
