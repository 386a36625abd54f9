# What is new in the publications of PostgreSQL 19.  FOR ALL SEQUENCES overwrites
# the subscriber's sequences, leaf's among them, with the publisher's values.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'these publications are new in PostgreSQL 19'
  if (run_command([qw(postgres --version)]))[0] =~ /\) 1[5-8]\b/;

my $publisher = start_allocator('publisher', allows_streaming => 'logical');

# The subscriber is on its second timeline, and has made its skip.
my $former = start_allocator('former');
my @databases = qw(ahead allocator node skipped);
add_database($former, $_) for @databases, 'plain';
$former->sql("SELECT leaf_create_tag('order', step => 10)", db => $_) for qw(postgres allocator skipped plain);
my $subscriber = $former->start_standby('subscriber', clock => 1, conf => "leaf.max_clock_rollback = '1d'");
$former->stop;
$subscriber->promote;

sub subscribe
{
	my ($db, $source) = @_;

	$subscriber->sql(<<~"SQL", db => $db);
		CREATE SUBSCRIPTION $db CONNECTION '@{[ $publisher->connstr ]} dbname=$source' PUBLICATION counters
		SQL
	$subscriber->wait_for("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel", db => $db);
	$subscriber->sql("DROP SUBSCRIPTION $db", db => $db);
	return;
}

$publisher->sql("SELECT leaf_create_tag('order')");
add_database($publisher, 'lone');
add_database($publisher, 'member', 'leaf.allocator' => address($publisher))->sql("SELECT $ORDER");
$publisher->sql("SELECT $SNOWFLAKE; CREATE PUBLICATION counters FOR ALL SEQUENCES", db => $_) for qw(lone member);

$subscriber->sql("SELECT leaf_grant_node('node')", db => 'allocator');
$subscriber->sql("ALTER DATABASE node SET leaf.allocator = '@{[ address($subscriber, dbname => 'allocator') ]}'");
$subscriber->sql("SELECT $ORDER", db => 'node');
$subscriber->sql('ALTER DATABASE node RESET leaf.allocator');
my $reserved = $subscriber->sql("SELECT upper(leaf_reserve('order', 1))", db => 'skipped');

$subscriber->set_clock(3600);
my $snowflake = $subscriber->sql("SELECT $SNOWFLAKE", db => 'ahead');

subscribe($_, 'lone') for @databases;
subscribe('plain', 'member');
$subscriber->stop;
$subscriber->set_clock(0);
$subscriber->start;

cmp_ok($subscriber->sql("SELECT $SNOWFLAKE", db => 'ahead'), '>', $snowflake, 'the horizon is not lowered');
fails_with($subscriber->attempt('SELECT leaf_rewind()', db => 'allocator'),
	'55000', qr/served|shared|other/, 'an allocator keeps its mark');
fails_with($subscriber->attempt("SELECT $SNOWFLAKE", db => 'node'), '55000', qr/leaf_join/, 'so does a node');
is($subscriber->attempt("SELECT $ORDER", db => 'plain')->{err}, '', "and a node's subscriber does not get that");
is($subscriber->sql("SELECT lower(leaf_reserve('order', 1))", db => 'skipped'), $reserved, 'no tag skips again');

# FOR ALL TABLES EXCEPT
my $admin = $publisher->session(db => 'lone');
$admin->sql(<<~'SQL');
	CREATE TABLE orders (id bigint DEFAULT leaf_next_key('order')) PARTITION BY HASH (id);
	CREATE TABLE part PARTITION OF orders FOR VALUES WITH (MODULUS 1, REMAINDER 0);
	CREATE TABLE invoices (number bigint DEFAULT leaf_next_number('invoice'));
	SQL
for my $case (
	[ 'invoices', '' ],
	[ 'leaf_alloc', 'leaf_alloc' ],
	[ 'leaf_counter, orders', 'leaf_counter' ],
	[ 'leaf_alloc, orders', '' ],
	[ 'leaf_counter, leaf_floor, invoices', '' ])
{
	my ($tables, $lacking) = @$case;
	my $problem = "FROM leaf_health WHERE check_name = 'unpublished'";

	$admin->sql("CREATE PUBLICATION shop FOR ALL TABLES EXCEPT (TABLE $tables)");
	is($admin->sql("SELECT substring(problem FROM 'lacks (\\w+)') $problem"),
		$lacking, "a publication of all but $tables lacks '$lacking'");
	unlike($admin->sql("SELECT hint $problem"), qr/ADD TABLE/, 'to which no table can be added') if $lacking;
	$admin->sql('DROP PUBLICATION shop');
}

done_testing();
