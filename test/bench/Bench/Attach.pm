# Moving many tables to leaf, against creating them and against fewer tables.

package Bench::Attach;

use strict;
use warnings FATAL => 'all';

use Bench::Measure;
use Bench::Report;
use Bench::Setup;
use Carp;
use List::Util qw(min);

my $FEW = 1000;
my $MANY = 10_000;

my $ONE_BY_ONE = "SELECT count(leaf_attach(oid, 'id')) FROM pg_class WHERE relname ~ '^t[0-9]+\$'";
my $ALL = 'SELECT count(*) FROM leaf_attach_all()';

# Returns the seconds that creating and attaching take, in a database of their
# own.  Each is one transaction.
sub create_and_attach
{
	my ($node, $tables, $attach) = @_;

	$node->sql('CREATE DATABASE tables');
	my $session = $node->session(db => 'tables');
	$session->sql('CREATE EXTENSION leaf');

	my $creating = seconds(<<~"SQL", $session);
		DO \$\$ BEGIN
		    FOR n IN 1..$tables LOOP
		        EXECUTE format('CREATE TABLE t%s (id bigserial PRIMARY KEY)', n);
		    END LOOP;
		END \$\$
		SQL
	my $attaching = seconds($attach, $session);

	$session->sql('SELECT count(*) FROM leaf_columns') == $tables or croak 'not every table was attached';
	$session->quit;
	$node->sql('DROP DATABASE tables WITH (FORCE)');
	return ($creating, $attaching);
}

sub run
{
	my $node = start_bench_node('tables', "max_connections = 20\nmax_locks_per_transaction = 4096");
	my (@over_creating, @many_over_few);

	# A round takes most of a minute.
	for (1 .. min($ENV{ROUNDS} // 3, 3))
	{
		my ($creating, $attaching) = create_and_attach($node, $FEW, $ONE_BY_ONE);
		my ($few, $many) = map { (create_and_attach($node, $_, $ALL))[1] } $FEW, $MANY;

		progress("seconds: $creating to create, $attaching to attach; attach-all $few and $many");
		push @over_creating, $attaching / $creating;
		push @many_over_few, $many / $few;
	}
	report('`leaf_attach` on 1,000 tables: time, over that of creating them', \@over_creating, '%.2fx', at_most => 10);
	report('`leaf_attach_all` on 10,000 tables: time, over that on 1,000', \@many_over_few, '%.1fx', at_most => 12);
	$node->stop;
	return;
}

1;
