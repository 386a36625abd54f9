# How long INSERT ... SELECT between distributed tables takes with each kind of key.
# Run it with "make test-citus TESTS=test/citus/bench/insert_select.pl".

use strict;
use warnings FATAL => 'all';

use lib 'test/citus';

use Citus;
use Test::More;
use Time::HiRes qw(time);

my $ROWS = 1_000_000;
my $ROUNDS = 7;
my %keys = (
	bigserial => 'bigserial',
	segment => "bigint DEFAULT leaf_next_id('order')",
	snowflake => 'bigint DEFAULT snowflake_next_id()');
my @names = sort keys %keys;

my ($coordinator) = start_cluster();
my $client = $coordinator->session;
my %seconds;

sub median
{
	my (@values) = @_;
	return (sort { $a <=> $b } @values)[ $#values / 2 ];
}

$client->sql(<<~"SQL");
	CREATE EXTENSION leaf;
	SELECT leaf_create_tag('order');
	CREATE TABLE source (tenant integer, note text);
	SELECT create_distributed_table('source', 'tenant');
	INSERT INTO source SELECT g, md5(g::text) FROM generate_series(1, $ROWS) g;
	VACUUM ANALYZE source;
	SQL
$client->sql(<<~"SQL") for @names;
	CREATE TABLE with_$_ (tenant integer, note text, id $keys{$_});
	SELECT create_distributed_table('with_$_', 'tenant');
	SQL

# The kinds take turns, so that a busy machine slows them alike.
for my $name ((@names) x $ROUNDS)
{
	$client->sql("TRUNCATE with_$name");
	my $began = time;
	$client->sql("INSERT INTO with_$name TABLE source");
	push @{ $seconds{$name} }, time - $began;
}

for my $name (@names)
{
	my ($method) = $client->sql("EXPLAIN INSERT INTO with_$name TABLE source") =~ /method: (.*)/;
	my @ratios = sort { $a <=> $b } map { $seconds{bigserial}[$_] / $seconds{$name}[$_] } 0 .. $ROUNDS - 1;

	all_distinct($client, "with_$name", 'id', $ROWS, "no $name repeats");
	diag sprintf '%-10s %-20s %5.2f s, %.2f times as fast as bigserial (%.2f to %.2f)',
	  $name, $method, median(@{ $seconds{$name} }), median(@ratios), @ratios[ 0, -1 ];
}

done_testing();
