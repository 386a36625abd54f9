# REPACK (CONCURRENTLY) copies a table and applies the changes that it decodes
# from the WAL, so those must include all of leaf's own writes.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'REPACK is new in PostgreSQL 19' if (run_command([qw(postgres --version)]))[0] =~ /\) 1[5-8]\b/;

my $server = start_allocator('main', allows_streaming => 'logical');
add_database($server, 'shop', 'leaf.allocator' => address($server));

$server->sql(<<~'SQL');
	INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 10, 10), ('invoice', 100, 100), ('secret', 10, 10);
	CREATE ROLE clerk LOGIN;
	SELECT leaf_revoke_tag('secret', 'public'), leaf_next_number('invoice');
	CREATE TABLE invoices (number bigint PRIMARY KEY);
	CREATE TABLE orders (id bigint DEFAULT leaf_next_id('order'));
	CREATE TABLE done ();
	SQL

sub repack
{
	my ($table, $db) = @_;
	my $file = "SELECT pg_relation_filenode('$table');";
	my ($before, $after) = split /\n/, $server->sql("$file REPACK (CONCURRENTLY) $table; $file", db => $db);

	die "REPACK did not replace $table\n" if $before == $after;
	return;
}

# Runs the SQL after the table has been copied, in a transaction that keeps the
# copy from replacing it.
sub while_repacking
{
	my ($table, $sql) = @_;
	my ($client, $repack) = map { $server->session } 1, 2;

	$client->sql("BEGIN; LOCK $table IN ACCESS SHARE MODE");
	$repack->submit("REPACK (CONCURRENTLY) $table")->wait_until_blocked('relation');
	my $rows = $client->sql("$sql; COMMIT");
	$repack->output;
	return split /\n/, $rows;
}

my @held = while_repacking('leaf_alloc', <<~'SQL');
	SELECT FROM leaf_alloc WHERE biz_tag = 'invoice' FOR UPDATE;
	SELECT leaf_next_id('invoice') FROM generate_series(1, 250)
	SQL
while_repacking('leaf_counter', "SELECT leaf_next_number('invoice') FROM generate_series(1, 26)");
$server->crash_restart;
cmp_ok($server->sql("SELECT leaf_next_id('invoice')"), '>', $held[-1], 'reservations made during the copy survive');
is($server->sql("SELECT leaf_next_number('invoice')"), 28, 'so do numbers that were written in place');

# A snapshot from before a REPACK sees the table empty.
my ($bookkeeper, $clerk) = ($server->session, $server->session(user => 'clerk'));
$_->sql('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT') for $bookkeeper, $clerk;
repack($_) for qw(leaf_alloc leaf_counter leaf_grant);
is($clerk->attempt("SELECT leaf_next_id('secret'); ROLLBACK")->{sqlstate}, '42501', 'an older snapshot opens no tag');
my $result = $bookkeeper->attempt("SELECT leaf_next_number('invoice'); ROLLBACK");
like($result->{sqlstate} || $result->{out}, qr/\A(29|40001)\z/, 'and restarts no counter');

my $node = $server->session(db => 'shop');
$node->sql("SELECT $SNOWFLAKE");

# REPACK waits for open transactions, so these are short.
my @inserts = (('orders DEFAULT VALUES') x 2, "invoices SELECT leaf_next_number('load') FROM generate_series(1, 3)");
my @clients = map { $server->session->submit(<<~"SQL") } @inserts;
	DO \$\$ BEGIN
	    WHILE NOT EXISTS (SELECT FROM done) LOOP
	        INSERT INTO $_;
	        COMMIT;
	        PERFORM pg_sleep(0.001);
	    END LOOP;
	END \$\$
	SQL
for my $round (1 .. 5)
{
	repack($_) for qw(leaf_alloc leaf_counter leaf_worker);
	take($node, $ORDER, 50);
	repack('leaf_floor', 'shop');
}
$server->sql('INSERT INTO done DEFAULT VALUES');
is($_->result->{err}, '', 'a client inserts all through a series of REPACKs') for @clients;
record($ORDER, split /\n/, $server->sql('TABLE orders'));
is($server->sql("SELECT count(*) = max(number) AND max(number) + 1 = leaf_next_number('load') FROM invoices"),
	't', 'the numbers have no gap');
cmp_ok($node->sql('SELECT floor_id FROM leaf_floor'), '>', scalar take($node, $ORDER), "the node's floor is whole");
is($server->sql('SELECT count(*) FROM leaf_worker'), 1, 'and so is its lease');

# The rows of the copy look as if the new timeline had written them.
my $standby = $server->start_standby('standby');
$standby->stop;
take($server, $ORDER, 50);
$server->stop('immediate');
$server = $standby;
$server->start;
$server->promote;
repack('leaf_alloc');
take($server, $ORDER, 1000);

nothing_repeated();
done_testing();
