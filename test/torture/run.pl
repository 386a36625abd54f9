# Injects faults into a cluster under load, and checks every ID that its clients
# receive.  docs/development.md describes it.

use strict;
use warnings FATAL => 'all';

BEGIN { $ENV{PG_TEST_TIMEOUT_DEFAULT} //= 60 }

use FindBin;
use lib $FindBin::Bin, 'test/release';

use List::Util qw(head sum0);
use Test::More;
use Torture::Client::Bookkeeper;
use Torture::Checker;
use Torture::Cluster;
use Torture::Crowd;
use Torture::Faults;
use Torture::Peers;

my $PROGRESS_SECONDS = 10;

# A run that has had no ID of one of these kinds has not checked it.
my @KINDS = (
	qw(segment block scoped gapless snowflake UUID), 'coarse snowflake', 'unshared segment',
	'upserted gapless', 'imported gapless',
	map { "$_ key" } qw(followed appearing attached confined guests));

sub setting
{
	my ($name, $default) = @_;
	my $value = length $ENV{$name} ? $ENV{$name} : $default;

	BAIL_OUT("$name must be a whole number") unless $value =~ /\A[0-9]+\z/;
	return $value;
}

sub none_of
{
	my ($name, @problems) = @_;

	ok(!@problems, $name)
	  or diag(join "\n", head(10, @problems), scalar(@problems) . ' in all');
	return;
}

my $seed = setting(SEED => int rand 1e9);
my $min_faults = setting(FAULTS => 0);
my $min_ids = setting(IDS => 0);
my $min_seconds = setting(DURATION => $min_faults || $min_ids ? 0 : 60);
my @only = split /[ ,]+/, $ENV{ONLY} // '';
note "seed $seed";

# However the run ends, it ends with the seed and the totals.
Test::More->builder->no_ending(1);

END
{
	my @results = Test::More->builder->summary;
	my $passed = grep { $_ } @results;
	my $failed = @results - $passed || ($? ? 1 : 0);

	diag "to inject the same faults again: make torture SEED=$seed"
	  . " FAULTS=$min_faults IDS=$min_ids DURATION=$min_seconds"
	  . (@only ? ' ONLY=' . join ',', @only : '')
	  if $failed && defined $min_seconds;
	print { Test::More->builder->output } "$passed passed, $failed failed\n";
	$? = $failed ? 1 : 0;
}

my $cluster = Torture::Cluster->new(peers_are_nodes => $seed % 2);
my $checker = Torture::Checker->new;
my $crowd = Torture::Crowd->new($cluster, $checker, $seed);
my $faults = Torture::Faults->new($cluster, $crowd, $seed, @only);
my $began = time;

note 'this server has no pg_repack: only VACUUM FULL and CLUSTER rewrite tables' unless $cluster->has_repack;
note 'two primaries need PostgreSQL 16' unless $cluster->peers;
push @KINDS, 'peers key' if $cluster->peers;

sub count_ids
{
	my $counts = $checker->counts;
	return sum0 @$counts{ grep { $_ ne 'block' } keys %$counts };
}

sub show_progress
{
	note sprintf '%d s: %d faults, %d IDs, %d give-backs seen', time - $began, $faults->count, count_ids(), $crowd->give_backs('alone');
	return;
}

sub show_tally
{
	my ($title, $counts) = @_;

	note "$title: ", join ', ', map { "$_ $counts->{$_}" } sort keys %$counts;
	return;
}

sub is_enough
{
	return time - $began >= $min_seconds
	  && $faults->count >= $min_faults
	  && count_ids() >= $min_ids
	  && $faults->have_updated;
}

sub untried
{
	return (grep { !$checker->counts->{$_} } @KINDS), $crowd->give_backs('alone') ? () : 'a give-back';
}

my $resumed = eval {
	my $shown = $began;

	$crowd->await_service;
	until (is_enough() || $crowd->surprises)
	{
		$faults->inject_round;
		$crowd->await_service;
		next if time - $shown < $PROGRESS_SECONDS;
		show_progress();
		$shown = time;
	}
	$crowd->await('every generator has been tried', \&untried) unless $crowd->surprises;
	$crowd->stop;
	1;
};
my $outage = ref $@ ? "a fault's own query failed: $@->{err}" : $@;

show_progress();
show_tally(faults => $faults->injected);
show_tally(IDs => $checker->counts);
show_tally(errors => $crowd->errors);

none_of('service resumes after every fault', $resumed ? () : $outage);
none_of('clients get only errors that a fault explains', $crowd->surprises);
none_of('no process crashes unless it is killed', $cluster->crashes);
is($crowd->give_backs('postgres'), 0, 'the allocator gives nothing back');

# Only the primary knows which transactions have survived.
exit 1 unless $resumed;
$checker->set_survivors($cluster->witnesses);
none_of('no ID is handed out twice', $checker->repeats);
none_of('a draw that starts after another returned is larger', $checker->inversions);
none_of('the gapless numbers of each scope are 1 to n', Torture::Client::Bookkeeper::gaps($cluster->primary));
none_of('two primaries end with the same rows', Torture::Peers::differences($cluster->peers)) if $cluster->peers;
