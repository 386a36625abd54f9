# Two primaries, "north" and "south", that replicate all tables to each other,
# leaf's included.  They are stripes, or nodes of the allocator.

package Torture::Peers;

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Torture::Schema;

# Given no allocator's setting, they are stripes.  Returns the servers.
sub start
{
	my ($conf, $allocator) = @_;
	my @peers;

	$conf .= <<~'CONF';
		max_worker_processes = 4
		max_logical_replication_workers = 1
		wal_writer_delay = 100ms
		CONF
	for my $name (qw(north south))
	{
		my $stripe = "leaf.id_increment = 2\nleaf.id_offset = ${\ scalar @peers}\n";
		my $peer = start_node($name, conf => $conf . ($allocator // $stripe), clock => 1, allows_streaming => 'logical');

		$peer->sql(($allocator ? '' : Torture::Schema::small_tag('peers'))
			. Torture::Schema::followed_table('peers')
			  . 'CREATE PUBLICATION everything FOR ALL TABLES');
		push @peers, $peer;
	}
	$peers[$_]->sql(<<~"SQL") for 0, 1;
		CREATE SUBSCRIPTION peer CONNECTION '@{[ $peers[ 1 - $_ ]->connstr ]} dbname=postgres' PUBLICATION everything
		WITH (origin = none, copy_data = false);
		CHECKPOINT
		SQL
	return @peers;
}

# Returns a message unless they come to have the same rows.
sub differences
{
	my (@peers) = @_;
	my @sessions = map { $_->session } @peers;
	my @contents;

	return if eval {
		wait_until(
			'the peers agree',
			sub {
				@contents = map { $_->sql('SELECT count(*), sum(id) FROM peers') } @sessions;
				return $contents[0] eq $contents[1];
			});
	};
	return "their counts and sums of IDs are @contents";
}

1;
