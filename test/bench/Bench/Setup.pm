# Servers for the benchmark, with the generators that it compares.

package Bench::Setup;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use FindBin;
use LeafTest;

our @EXPORT = qw(start_bench_node released_installation %GENERATOR);

our %GENERATOR = (
	floor => "nothing('order')",
	leaf => "leaf_next_id('order')",
	leaf_cached => "leaf_next_id('cached')",
	nextval => "nextval('plain')",
	nextval_cached => "nextval('cached')",
	snowflake => 'snowflake_next_id()',
	snowflake_wide =>
	  "snowflake_next_id('epoch=2024-01-01T00:00Z worker=2 sequence=20')",
	uuid => 'gen_random_uuid()');

# The last release's build, which only a checkout with its history has
sub released_installation
{
	my $path = "$ENV{LEAF_SANDBOX}/released";
	return -d $path ? $path : undef;
}

sub start_bench_node
{
	my ($name, $conf, %options) = @_;
	my $library = "$FindBin::Bin/floor.so";
	my $node = start_node($name, %options, conf => <<~"CONF");
		shared_buffers = 512MB
		max_wal_size = 8GB
		checkpoint_timeout = 1h
		autovacuum = off
		jit = off
		$conf
		CONF

	$node->sql(<<~"SQL");
		CREATE FUNCTION nothing(text) RETURNS bigint AS '$library' LANGUAGE C;
		CREATE SEQUENCE plain;
		CREATE SEQUENCE cached CACHE 1000;
		INSERT INTO leaf_alloc (biz_tag, cache) VALUES ('order', 1), ('cached', 1000);
		SQL
	return $node;
}

1;
