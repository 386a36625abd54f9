# Loading an old data-only dump does not lower the horizon.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $DRAW = 'SELECT snowflake_next_id()';
my @DATABASES = qw(fresh updated);

my $node = start_node('main', extension => 0, clock => 1, conf => "leaf.max_clock_rollback = '1h'");
my $directory = $PostgreSQL::Test::Utils::tmp_check;

$node->sql("CREATE DATABASE $_") for @DATABASES;
$node->sql('CREATE EXTENSION leaf', db => 'fresh');
$node->sql("CREATE EXTENSION leaf VERSION '1.0.0'", db => 'updated');
for my $db (@DATABASES)
{
	$node->sql($DRAW, db => $db);
	system_or_bail('pg_dump', '--data-only', "--file=$directory/$db.sql", $node->connstr($db));
}

$node->set_clock(600);
my %last = map { $_ => $node->sql($DRAW, db => $_) } @DATABASES;
$node->sql('ALTER EXTENSION leaf UPDATE', db => 'updated');

for my $db (@DATABASES)
{
	$node->sql("\\i $directory/$db.sql", db => $db);
	is($node->sql(<<~"SQL", db => $db), 't|t', "$db: the dump sets leaf_horizon back, but not the horizon");
		SELECT to_timestamp(last_value / 1000.0) < at, horizon > at
		FROM leaf_horizon, snowflake_status, snowflake_timestamp($last{$db}) at
		SQL
}

$node->set_clock(0);
for my $db (@DATABASES)
{
	$node->crash_restart;
	cmp_ok($node->sql($DRAW, db => $db), '>', $last{$db}, "$db: IDs rise over a restart with the clock set back");
}

is($node->sql(<<~'SQL', db => 'fresh'), "\nt", 'a reset lowers both sequences');
	SELECT snowflake_reset_clock();
	SELECT a.last_value = b.last_value AND to_timestamp(a.last_value / 1000.0) < now() + '1 min'
	FROM leaf_horizon a, leaf_horizon_copy b
	SQL

# DROP EXTENSION may come to either sequence first.
my ($holder, $reader) = map { $node->session(db => 'fresh') } 1 .. 2;
for my $order ([qw(leaf_horizon leaf_horizon_copy)], [qw(leaf_horizon_copy leaf_horizon)])
{
	$holder->sql("BEGIN; ALTER SEQUENCE $order->[0] CACHE 1");
	$reader->submit('SELECT horizon FROM snowflake_status')->wait_until_blocked('Lock');
	my $second = $holder->attempt("ALTER SEQUENCE $order->[1] CACHE 1");
	$holder->sql('ROLLBACK');
	is($second->{err} . $reader->result->{err}, '', "locking $order->[0] first causes no deadlock");
}

done_testing();
