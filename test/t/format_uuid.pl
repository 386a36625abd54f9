# Version 7 UUIDs from many processes, with leaf preloaded.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $DRAW = 'SELECT leaf_uuidv7()';

my $node = start_node('main', clock => 1, conf => "shared_preload_libraries = 'leaf'");
my @sessions = ($node->session, $node->session, add_database($node, 'other'));

sub uuids_rise
{
	my ($uuids, $name) = @_;
	my @falls = grep { $uuids->[$_] le $uuids->[ $_ - 1 ] } 1 .. $#$uuids;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return ok(@$uuids > 1 && !@falls, $name);
}

$_->submit("$DRAW FROM generate_series(1, 30000)") for @sessions;
my @drawn = map { [ split /\n/, $_->output ] } @sessions;
uuids_rise($drawn[0], "a connection's UUIDs rise under load");
all_unique([ map { substr $_, 0, 22 } map { @$_ } @drawn ], 'time and counter alone tell all apart');
all_unique([ map { substr $_, -12 } map { @$_[ 0 .. 999 ] } @drawn ], 'processes share no random bytes');

my %first = map { substr($_, 0, 13) => $_ } reverse sort map { @$_ } @drawn;
cmp_ok((grep { substr($_, 15, 3) ne '000' } values %first) / keys %first, '>', 0.5, "a millisecond's counter does not start at 0");

# With the clock set back, all of these fall in one millisecond.
my @uuids = $sessions[0]->sql($DRAW);
$node->set_clock(-3600);
push @uuids, map { $_->sql($DRAW) } (@sessions) x 20;
uuids_rise(\@uuids, 'UUIDs rise across connections and databases, with the clock set back');

is($node->sql(<<~'SQL'), "\nt", 'a reset brings them back to the clock');
	SELECT snowflake_reset_clock();
	SELECT leaf_uuid_timestamp(leaf_uuidv7()) < now() + '1 min'
	SQL
$node->set_clock(0);

is($node->sql(<<~'SQL'), '20000|20000|t', 'parallel workers draw');
	CREATE TABLE numbers WITH (parallel_workers = 2) AS SELECT generate_series(1, 20000);
	SET parallel_setup_cost = 0;
	SET parallel_tuple_cost = 0;
	SET parallel_leader_participation = off;
	CREATE FUNCTION process() RETURNS int AS 'pg_backend_pid' LANGUAGE internal PARALLEL SAFE;
	CREATE TABLE drawn AS SELECT leaf_uuidv7() AS id, process() FROM numbers;
	SELECT count(DISTINCT left(id::text, 22)), count(DISTINCT right(id::text, 14)), bool_and(process <> pg_backend_pid())
	FROM drawn
	SQL

SKIP:
{
	skip 'PostgreSQL reads version 7 from 18 on', 1 if $node->pg_version < 18;
	is($node->sql(<<~'SQL'), 't|t', "leaf and PostgreSQL read each other's UUIDs");
		SELECT bool_and(uuid_extract_version(id) = 7), bool_and(uuid_extract_timestamp(id) = leaf_uuid_timestamp(id))
		FROM (SELECT id FROM drawn UNION ALL VALUES (uuidv7()), (leaf_uuidv7('1999-12-31 23:59:59.9999'))) uuids
		SQL
}

my $standby = $node->start_standby('standby');
uuids_rise([ map { $standby->sql($DRAW) } 1 .. 3 ], 'a standby draws');

done_testing();
