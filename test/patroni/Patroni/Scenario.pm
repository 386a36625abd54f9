
=pod

=head1 NAME

Patroni::Scenario - what befalls a cluster under load, and what must hold then

=head1 SYNOPSIS

  run_scenario(mode => 'async', shards => 2, events => [qw(failover rewind)]);

=head1 DESCRIPTION

Clients draw segment IDs, snowflake IDs and values of a plain sequence through
HAProxy.  With C<shards>, the cluster is also the allocator of that many nodes,
which have clients too.  The modes are those of L<Patroni::Cluster>.  The events
are by default all of

  switchover  the members exchange roles
  failover    the standby lags, and the primary crashes
  rewind      the crashed member, rewound, becomes the primary again

The counts go to the test's log, and to F<tmp_check/output/>.

=cut

package Patroni::Scenario;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use File::Basename qw(basename);
use LeafTest;
use LeafTest::Docs;
use LeafTest::Fleet qw(worker_of);
use List::Util qw(all);
use Patroni::Cluster;
use Patroni::Daemon;
use Patroni::Ledger;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(run_scenario);

my %EVENTS = (switchover => \&switchover, failover => \&failover, rewind => \&rewind);
my $TABLE = 'CREATE TABLE drawn (ids bigint[])';

# Lost connections, a demoted primary, and an allocator that is out of reach
my $OUTAGE = qr/^(08...|57P0.|25006|53000)$/;

my ($cluster, $ledger, @shards);

sub start_cluster
{
	my ($mode) = @_;

	$cluster = Patroni::Cluster->start($mode);
	$cluster->primary->sql(<<~"SQL");
		CREATE EXTENSION leaf;
		INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('order', 500, 10000);
		CREATE SEQUENCE plain;
		$TABLE
		SQL
	$ledger->start_clients(
		'cluster',
		$cluster->primary->connstr . ' port=' . $cluster->port,
		qw(segment snowflake sequence));
	return;
}

sub start_shards
{
	my ($count) = @_;
	my (undef, $fixed_ids) = doc_examples('replication', 'An allocator behind HAProxy');
	my ($prepare, $join) = doc_examples('sharding', 'Sharding');
	my $passfile = PostgreSQL::Test::Utils::tempdir('shards') . '/pgpass';

	append_to_file($passfile, "*:*:*:node:change-me\n");
	chmod 0600, $passfile;
	$join =~ s/host=\w+ dbname=\w+(.*passfile=)[^']+/host=$LOOPBACK port=${\ $cluster->port} dbname=postgres$1$passfile/
	  or BAIL_OUT('the manual names no allocator');

	$cluster->primary->sql($prepare . $fixed_ids);
	@shards = map { start_node("shard$_", conf => 'leaf.segment_duration = 1') } 1 .. $count;
	for my $shard (@shards)
	{
		$shard->sql("$TABLE; $join");
		$ledger->start_clients($shard->name, $shard->connstr('postgres'), qw(segment snowflake));
	}
	return;
}

sub sites { return 'cluster', map { $_->name } @shards; }

# Waits until clients hold what the standby knows nothing of, or leaf refuses
# to give them that.  A shard that restarts meanwhile asks for a new lease.
sub outrun_standby
{
	my ($primary, $standby) = ($cluster->primary, $cluster->standby);
	my $waiting = "SELECT 1 FROM pg_stat_activity WHERE backend_type = 'leaf worker' AND wait_event = 'SyncRep'";

	$primary->stop_sending;
	$shards[0]->restart if @shards;
	my ($max_id, $value) = split /\|/, $standby->sql('SELECT max_id, last_value FROM leaf_alloc, plain');

	wait_until('the sequence is ahead', sub { $ledger->latest('cluster', 'sequence') > $value + 1000 });
	return wait_until('leaf waits for the standby', sub { $primary->sql($waiting) })
	  if $cluster->is_synchronous;

	$ledger->wait_for_commits(1);
	return wait_until(
		'all sites have IDs that the standby does not know of',
		sub {
			all { $ledger->latest($_, 'segment') > $max_id } sites();
		});
}

sub switchover
{
	$cluster->switch_over;
	return;
}

sub failover
{
	outrun_standby();
	$cluster->fail_over;

	# This shard must not get the worker ID whose lease was lost.
	$shards[-1]->restart if @shards;

	# In strict mode nothing commits until there is a standby again.
	ok($cluster->rejoin, 'failover: the old primary is rewound') if $cluster->is_synchronous;
	return;
}

sub rewind
{
	ok($cluster->rejoin, 'rewind: the old primary is rewound') unless $cluster->is_synchronous;
	$cluster->switch_over;
	return;
}

sub report
{
	my ($event, $totals) = @_;

	for my $generator (qw(segment snowflake sequence))
	{
		my $line = sprintf "%-10s %-9s %7d received, %5d of them again; %5d committed again\n",
		  $event, $generator, map { $totals->{$_}{$generator} } 'received', 'received twice', 'committed twice';

		note $line;
		append_to_file("$ENV{LEAF_OUTPUT}/patroni_" . basename($0, '.pl') . '.txt', $line);
	}
	return;
}

sub check
{
	my ($event) = @_;

	$ledger->wait_for_commits(30);
	my $totals = $ledger->take_totals;
	my $repeats = $totals->{'received twice'};

	report($event, $totals);
	is($repeats->{$_}, 0, "$event: no $_ ID is received twice") for qw(segment snowflake);
	cmp_ok($repeats->{sequence}, '>', 0, "$event: a sequence repeats, so history was lost")
	  if $event eq 'failover';
	all_unique([ map { worker_of($ledger->latest($_, 'snowflake')) } sites() ],
		"$event: no two sites have one worker ID")
	  if @shards;
	is_deeply([ grep { !/$OUTAGE/ } $ledger->sqlstates ], [], "$event: clients see an outage at worst");
	return;
}

sub run_scenario
{
	my (%options) = @_;

	$ledger = Patroni::Ledger->new;
	start_cluster($options{mode});
	start_shards($options{shards}) if $options{shards};
	$ledger->wait_for_commits(10);

	for my $event (@{ $options{events} // [qw(switchover failover rewind)] })
	{
		$EVENTS{$event}->();
		check($event);
	}
	done_testing();
	return;
}

1;
