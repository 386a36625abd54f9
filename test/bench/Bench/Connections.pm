# What a followed key costs a connection that makes only a few inserts.

package Bench::Connections;

use strict;
use warnings FATAL => 'all';

use Bench::Measure;
use Bench::Report;
use Bench::Setup;

my $CONF = "synchronous_commit = off\nmax_locks_per_transaction = 1024";
my $TABLES = 5000;

# The table "plain" keeps its sequence; "followed" and as many others do not.
sub start_shop
{
	my ($name, $others, $conf) = @_;
	my $node = start_bench_node($name, "$CONF\n$conf");

	$node->sql(<<~"SQL");
		CREATE ROLE clerk LOGIN CREATEDB;
		CREATE SCHEMA shop AUTHORIZATION clerk;
		SET ROLE clerk;
		CREATE TABLE shop.followed (id bigserial PRIMARY KEY, item text);
		SELECT format('CREATE TABLE shop.t%s (id bigserial PRIMARY KEY)', n) FROM generate_series(1, $others) n \\gexec
		RESET ROLE;
		SELECT FROM leaf_attach_all();
		SET ROLE clerk;
		CREATE TABLE shop.plain (id bigserial PRIMARY KEY, item text);
		RESET ROLE;
		VACUUM ANALYZE;
		SQL
	return $node;
}

sub insert
{
	my ($table) = @_;
	return "INSERT INTO shop.$table (item) VALUES ('x')";
}

sub short_connections
{
	my ($node, $table) = @_;
	return sub { pgbench($node, insert($table), qw(--connect --transactions=200 --username=clerk --protocol=simple)) };
}

sub after_temporary_tables
{
	my ($node, $table) = @_;
	my ($clerk, $other) = map { $node->session(user => 'clerk') } 1 .. 2;

	return sub {
		$clerk->sql(insert($table));
		$other->sql('CREATE TEMP TABLE scratch (n integer); DROP TABLE scratch;' x 100);
		return seconds(insert($table), $clerk);
	};
}

sub run
{
	my %node = (
		small => start_shop('small', 0, ''),
		preloaded => start_shop('small_preloaded', 0, 'shared_preload_libraries = leaf'),
		large => start_shop('large', $TABLES - 1, ''));
	my %rate = interleave(
		map { ("$_ plain" => short_connections($node{$_}, 'plain'), $_ => short_connections($node{$_}, 'followed')) }
		  keys %node);
	my %speed = map { $_ => ratios(@rate{ $_, "$_ plain" }) } keys %node;
	my %time = interleave(map { $_ => after_temporary_tables($node{large}, $_) } qw(plain followed));
	my $work = 'connect, insert, disconnect';

	report("$work: speed over `bigserial`", $speed{small}, '%.2fx', at_least => 0.85);
	report("$work, preloaded: speed over `bigserial`", $speed{preloaded}, '%.2fx', at_least => 0.95);
	report("$work, among $TABLES followed tables: speed over `bigserial`", $speed{large}, '%.2fx');
	report("the same over that of one table", ratios(@speed{qw(large small)}), '%.2fx', at_least => 0.9);
	report("an insert after 100 temporary tables of others, among $TABLES: time over `bigserial`",
		ratios(@time{qw(followed plain)}), '%.2fx', at_most => 2);
	$_->stop for values %node;
	return;
}

1;
