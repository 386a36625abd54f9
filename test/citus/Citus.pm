
=pod

=head1 NAME

Citus - a coordinator and its workers, for the tests that need Citus itself

=head1 FUNCTIONS

=over

=cut

package Citus;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use LeafTest;
use Test::More;

our @EXPORT = qw(start_citus name_coordinator add_worker start_cluster all_distinct);

=item start_citus($name)

A server that has Citus, and not yet leaf.  It listens on a Unix socket alone,
whose directory is its host name to the others.

=cut

sub start_citus
{
	my ($name) = @_;
	my $node = LeafTest::Node->new($name);

	$node->init(allows_streaming => 'logical', conf => <<~"CONF");
		shared_preload_libraries = citus
		citus.enable_statistics_collection = off
		citus.local_hostname = '${\ $node->host}'
		citus.shard_count = 4
		max_prepared_transactions = 100
		CONF
	$node->start;
	$node->sql('CREATE EXTENSION citus');
	return $node;
}

=item name_coordinator($coordinator)

=item add_worker($coordinator, $worker)

What Citus's own manual has one do.  The second returns the worker.

=cut

sub name_coordinator
{
	my ($coordinator) = @_;

	$coordinator->sql(sprintf "SELECT citus_set_coordinator_host('%s', %d)", $coordinator->host, $coordinator->port);
	return;
}

sub add_worker
{
	my ($coordinator, $worker) = @_;

	$coordinator->sql(sprintf "SELECT citus_add_node('%s', %d)", $worker->host, $worker->port);
	return $worker;
}

=item start_cluster()

Returns a coordinator and two workers.

=cut

sub start_cluster
{
	my $coordinator = start_citus('coordinator');

	name_coordinator($coordinator);
	return ($coordinator, map { add_worker($coordinator, start_citus($_)) } qw(first second));
}

=item all_distinct($node, $table, $column, $rows, $name)

Asserts that the table has so many rows, and as many values in the column.

=cut

sub all_distinct
{
	my ($node, $table, $column, $rows, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is($node->sql("SELECT count(*), count(DISTINCT $column) FROM $table"), "$rows|$rows", $name);
}

=back

=cut

1;
