# Version 7 UUIDs, scrambling and long ticks, beside what PostgreSQL offers.

package Bench::Formats;

use strict;
use warnings FATAL => 'all';

use Bench::Measure;
use Bench::Report;
use Bench::Setup;

my $DRAWS = 500_000;
my $INSERTS = 200_000;

# Measurements of the time to evaluate each expression in bulk.
sub bulk
{
	my ($session, %expressions) = @_;
	my %measure;

	for my $name (keys %expressions)
	{
		$measure{$name} = sub {
			seconds("SELECT count($expressions{$name}) FROM (SELECT generate_series(1::bigint, $DRAWS) n) z", $session);
		};
	}
	return %measure;
}

# The same for filling a table whose primary key has each as its default.
sub inserts
{
	my ($session, %defaults) = @_;
	my %measure;

	for my $name (keys %defaults)
	{
		$measure{$name} = sub {
			$session->sql(<<~"SQL");
				DROP TABLE IF EXISTS keyed;
				CREATE TABLE keyed (id uuid DEFAULT $defaults{$name} PRIMARY KEY, item text);
				SQL
			seconds("INSERT INTO keyed (item) SELECT 'x' FROM (SELECT generate_series(1, $INSERTS)) z", $session);
		};
	}
	return %measure;
}

sub uuids
{
	my ($session, $version) = @_;
	my @rivals = ('gen_random_uuid()', $version >= 18 ? 'uuidv7()' : ());
	my %generators = (leaf => 'leaf_uuidv7()', map { $_ => $_ } @rivals);
	my %target = $version >= 18 ? ('uuidv7()' => [ at_least => 4 ]) : ('gen_random_uuid()' => [ at_least => 6 ]);
	my %draw = interleave(bulk($session, %generators));
	my %insert = interleave(inserts($session, %generators));

	for my $rival (@rivals)
	{
		report("`leaf_uuidv7()` in bulk: speed over `$rival`",
			ratios(@draw{ $rival, 'leaf' }), '%.2fx', @{ $target{$rival} // [] });
		report('the same in a bulk `INSERT`', ratios(@insert{ $rival, 'leaf' }), '%.2fx');
	}
	return;
}

sub scrambles
{
	my ($session) = @_;
	my %time = interleave(
		bulk(
			$session,
			nextval => $GENERATOR{nextval},
			full => "leaf_scramble(n, 'a constant key')",
			digits => "leaf_scramble(n, 'a constant key', 89999999)"));

	report('`leaf_scramble`, 63 bits: time over `nextval`', ratios(@time{qw(full nextval)}), '%.2fx', at_most => 1);
	report('the same for eight digits', ratios(@time{qw(digits nextval)}), '%.2fx', at_most => 1);
	return;
}

sub long_ticks
{
	my ($session) = @_;
	my %time = interleave(
		bulk(
			$session,
			fine => $GENERATOR{snowflake_wide},
			coarse => $GENERATOR{snowflake_wide} =~ s/'\)/ tick=10ms')/r));

	report('snowflake, 20 sequence bits: time with `tick=10ms` over `1ms`', ratios(@time{qw(coarse fine)}), '%.2fx');
	return;
}

sub run
{
	my ($node) = @_;

	# Waiting for the disk would hide any difference.
	my $session = $node->session(options => '-c synchronous_commit=off');

	uuids($session, $session->sql('SHOW server_version_num') / 10_000);
	scrambles($session);
	long_ticks($session);
	return;
}

1;
