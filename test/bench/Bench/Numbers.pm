# Scoped IDs and gapless numbers, drawn by a role that has only been granted the tag.

package Bench::Numbers;

use strict;
use warnings FATAL => 'all';

use Bench::Measure;
use Bench::Report;
use Bench::Setup;

my $ROWS = 2_000_000;

my $BY_HAND = <<~'SQL';
	INSERT INTO by_hand AS c VALUES ('invoice', (:tenant)::integer::text, 1)
	ON CONFLICT (biz_tag, scope) DO UPDATE SET last_number = c.last_number + 1 RETURNING last_number
	SQL

# nextval has it easier here, with its one sequence.
sub scopes
{
	my ($session) = @_;
	my %call = (
		nextval => $GENERATOR{nextval},
		map { $_ => "leaf_next_scoped_id('sale', as_$_)" } qw(bigint text date uuid));
	my %measure;

	for my $name (keys %call)
	{
		my $table = $name eq 'nextval' ? 'bigint' : $name;
		$measure{$name} = sub { seconds("SELECT count($call{$name}) FROM scopes_$table", $session) };
	}
	my %seconds = interleave(%measure);

	report("100 warm `$_` scopes from a column: speed over `nextval`",
		ratios(@seconds{ 'nextval', $_ }), '%.2fx', at_least => 2)
	  for qw(bigint text date uuid);
	return;
}

sub for_tenants
{
	my ($node, $sql) = @_;
	return sub { pgbench($node, "\\set tenant random(1, 100)\n$sql", qw(--username=clerk --transactions=10000)) };
}

sub single_numbers
{
	my ($node) = @_;
	my %rate = interleave(
		leaf => for_tenants($node, "SELECT leaf_next_number('invoice', (:tenant)::integer)"),
		by_hand => for_tenants($node, $BY_HAND));

	report('a gapless number in each transaction: speed over `INSERT ... ON CONFLICT`',
		ratios(@rate{qw(leaf by_hand)}), '%.2fx', at_least => 1);
	return;
}

# With another unique index, leaf must check whether the row was stored.
sub numbered_inserts
{
	my ($node, $table, $key) = @_;
	my %trigger = (leaf => "leaf_assign_number(number, 'numbered', tenant)", by_hand => 'number_by_hand()');
	my $session = $node->session(user => 'clerk');
	my (%single, %bulk);

	$node->sql('TRUNCATE leaf_counter, by_hand; DROP TABLE IF EXISTS invoices_leaf, invoices_by_hand');
	for my $name (keys %trigger)
	{
		my $insert = "INSERT INTO invoices_$name";

		$node->sql(<<~"SQL");
			CREATE TABLE invoices_$name (tenant integer, number bigint, UNIQUE (tenant, number) $key);
			CREATE TRIGGER number BEFORE INSERT ON invoices_$name FOR EACH ROW EXECUTE FUNCTION $trigger{$name};
			GRANT INSERT ON invoices_$name TO clerk;
			SQL
		$single{$name} = for_tenants($node, "$insert VALUES (:tenant)");
		$bulk{$name} = sub { 1 / seconds("$insert SELECT 101 + n % 100 FROM generate_series(1, 5000) n", $session) };
	}
	%single = interleave(%single);
	%bulk = interleave(%bulk);

	report("a numbered insert in each transaction, $table: speed over a PL/pgSQL trigger that upserts a counter",
		ratios(@single{qw(leaf by_hand)}), '%.2fx', at_least => 1);
	report('the same with 5,000 rows in one statement', ratios(@bulk{qw(leaf by_hand)}), '%.2fx', at_least => 1);
	return;
}

sub bulk_numbers
{
	my ($session) = @_;
	my %measure;

	for my $count (20_000, 200_000)
	{
		$measure{$count} = sub {
			seconds("SELECT count(leaf_next_number('invoice')) FROM generate_series(1, $count)", $session) * 1e6 / $count;
		};
	}
	my %us = interleave(%measure);

	report('200,000 gapless numbers in one transaction: time for each', $us{200_000}, '%.2f us');
	report('the same over that of 20,000', ratios(@us{ 200_000, 20_000 }), '%.2fx', at_most => 1.2);
	return;
}

# A gapless commit always waits for the disk, which would hide any difference.
sub run
{
	my $node = start_bench_node('numbers', 'fsync = off');
	my %from_number = (
		bigint => 'n', text => "'customer_' || n",
		date => "date '2026-01-01' + n", uuid => 'md5(n::text)');

	$node->sql(<<~"SQL") for sort keys %from_number;
		CREATE TABLE scopes_$_ AS SELECT ($from_number{$_})::$_ AS as_$_
		FROM (SELECT floor(random() * 100)::integer AS n FROM generate_series(1, $ROWS)) z;
		VACUUM FREEZE scopes_$_;
		SQL
	$node->sql(<<~'SQL');
		CREATE ROLE clerk LOGIN IN ROLE pg_read_all_data;
		CREATE TABLE by_hand (LIKE leaf_counter INCLUDING INDEXES);
		CREATE FUNCTION number_by_hand() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN
		    INSERT INTO by_hand AS c VALUES ('numbered', NEW.tenant::text, 1)
		    ON CONFLICT (biz_tag, scope) DO UPDATE SET last_number = c.last_number + 1
		    RETURNING last_number INTO NEW.number;
		    RETURN NEW;
		END $$;
		GRANT ALL ON by_hand, plain TO clerk;
		SELECT leaf_create_tag('sale'), leaf_grant_tag('sale', 'clerk'), leaf_grant_tag('invoice', 'clerk');
		SQL

	scopes($node->session(user => 'clerk'));
	single_numbers($node);
	numbered_inserts($node, 'one unique index', '');
	numbered_inserts($node, 'a primary key too', ', id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY');
	bulk_numbers($node->session(user => 'clerk'));
	$node->stop;
	return;
}

1;
