# A followed column on a closed tag, as leaf_attach_all() leaves a key.

package Bench::Keys;

use strict;
use warnings FATAL => 'all';

use Bench::Measure;
use Bench::Report;

my $ROWS = 200_000;
my $ITEMS = "SELECT 'x' FROM (SELECT generate_series(1, $ROWS)) z";
my $LOOP = q{DO $$ BEGIN FOR i IN 1 .. 50000 LOOP INSERT INTO keyed (item) VALUES ('x'); END LOOP; END $$};

my %TABLE = (
	bigserial => 'CREATE TABLE keyed (id bigserial PRIMARY KEY, item text); GRANT USAGE ON keyed_id_seq TO clerk',
	leaf => <<~'SQL');
		CREATE TABLE keyed (id bigint DEFAULT leaf_next_key('keyed') PRIMARY KEY, item text);
		SELECT leaf_follow('keyed', 'id'), leaf_restart_tag('keyed', 1)
		SQL

# $load fills the table "keyed" and returns its rate.
sub compare
{
	my ($node, $work, $load, $target) = @_;
	my %measure;

	for my $key (keys %TABLE)
	{
		$measure{$key} = sub {
			$node->sql("DROP TABLE IF EXISTS keyed; $TABLE{$key}; GRANT INSERT ON keyed TO clerk");
			return $load->();
		};
	}
	my %rate = interleave(%measure);

	report("followed and closed key, $work: speed over `bigserial`", ratios(@rate{qw(leaf bigserial)}),
		'%.2fx', at_least => $target);
	return;
}

sub inserts
{
	my ($node, $clerk) = @_;
	my $file = $node->basedir . '/items';
	my @single = qw(--transactions=20000 --username=clerk --define=id=0);

	$node->sql("COPY ($ITEMS) TO '$file'; COPY (SELECT generate_series(1, $ROWS), 'x') TO '$file.ids'");
	compare($node, 'bulk `INSERT`', sub { 1 / seconds("INSERT INTO keyed (item) $ITEMS", $clerk) }, 0.9);
	compare($node, '`COPY`', sub { 1 / seconds("COPY keyed (item) FROM '$file'", $clerk) }, 1);
	compare($node, '`COPY` of rows with their own IDs', sub { 1 / seconds("COPY keyed FROM '$file.ids'", $clerk) }, 0.9);
	compare($node, 'single-row inserts in a PL/pgSQL loop', sub { 1 / seconds($LOOP, $clerk) }, 0.9);
	compare($node, 'single-row inserts', sub { pgbench($node, "INSERT INTO keyed (item) VALUES ('x')", @single) }, 0.97);
	compare($node, 'single-row inserts with rising IDs of their own',
		sub { pgbench($node, "\\set id :id + 1\nINSERT INTO keyed VALUES (:id, 'x')", @single) }, 0.7);
	return;
}

sub draws
{
	my ($clerk) = @_;
	my %measure;

	for my $tag (qw(order keyed))
	{
		$measure{$tag} = sub {
			seconds("SELECT count(leaf_next_id('$tag')) FROM (SELECT generate_series(1, 2000000)) z", $clerk);
		};
	}
	my %seconds = interleave(%measure);

	report('bulk draw from a closed tag: time over an open one', ratios(@seconds{qw(keyed order)}),
		'%.2fx', at_most => 1.05);
	return;
}

sub run
{
	my ($node) = @_;

	$node->sql(<<~'SQL');
		CREATE ROLE clerk LOGIN IN ROLE pg_read_server_files;
		SELECT leaf_create_tag('keyed');
		SELECT leaf_revoke_tag('keyed', 'public');
		SQL

	# Waiting for the disk would hide any difference.
	local $ENV{PGOPTIONS} = '-c synchronous_commit=off';
	my $clerk = $node->session(user => 'clerk', options => $ENV{PGOPTIONS});

	inserts($node, $clerk);
	$node->sql("SELECT leaf_grant_tag('keyed', 'clerk')");
	draws($clerk);
	return;
}

1;
