# pg_dump locks an extension's table only when it comes to copy it, and its
# snapshot may not see the rows of one that was rewritten meanwhile.

use strict;
use warnings FATAL => 'all';

use IPC::Run;
use LeafTest;
use Test::More;

my $node = start_node('main', extension => 0);

$node->sql(<<~'SQL');
	CREATE ROLE reader LOGIN IN ROLE pg_read_all_data;
	CREATE SCHEMA ids;
	CREATE EXTENSION leaf SCHEMA ids;
	ALTER SCHEMA ids RENAME TO "Key Store";
	SELECT "Key Store".leaf_next_number('invoice') FROM generate_series(1, 27);
	CREATE TABLE invoices ();
	SQL

# Runs the SQL or the function after the dump has taken its snapshot, and before it reads a row.
sub dump_during
{
	my ($work, @options) = @_;
	my $gate = $node->session;
	my %dump;

	$gate->sql('BEGIN; LOCK invoices');
	my $process = IPC::Run::start([ 'pg_dump', '--username=reader', @options, $node->connstr('postgres') ],
		\undef, \$dump{out}, \$dump{err});
	$node->wait_for("SELECT count(*) = 1 FROM pg_locks WHERE relation = 'invoices'::regclass AND NOT granted");
	ref $work ? $work->() : $node->sql(qq{SET search_path = "Key Store"; $work});
	$gate->sql('COMMIT');
	$dump{succeeded} = $process->finish;
	return \%dump;
}

sub fails_for
{
	my ($table, $dump, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return like($dump->{succeeded} ? 'success' : $dump->{err}, qr/$table was rewritten after this dump began/, $name);
}

my $rewrite = 'ALTER TABLE leaf_counter ALTER last_number TYPE bigint USING last_number + 0';
my $counter = qr/^invoice\t\t27$/m;

fails_for('leaf_counter', dump_during($rewrite), 'a rewrite that would leave the dump without counters fails it');
fails_for('leaf_counter', dump_during($rewrite, '--inserts'), 'also one made of INSERT statements');
like(dump_during("SELECT leaf_next_number('invoice'); VACUUM ANALYZE leaf_counter; REINDEX TABLE leaf_counter")->{out},
	$counter, 'the next dump has the counter as of its snapshot, whatever else is done to the table');

SKIP:
{
	skip 'pg_repack is not installed for this server', 1
	  unless $node->sql("SELECT 1 FROM pg_available_extensions WHERE name = 'pg_repack'");

	# It would wait for a dump that had begun earlier, so this one begins while it copies.
	my $old = $node->session;
	my $output = '';

	$old->sql('CREATE EXTENSION pg_repack; BEGIN; SELECT pg_current_xact_id()');
	my $repack = IPC::Run::start(
		[ 'pg_repack', '--host', $node->host, '--port', $node->port, '--table="Key Store".leaf_counter', 'postgres' ],
		'&>', \$output);
	$repack->pump until $output =~ /Waiting for/;
	fails_for('leaf_counter', dump_during(sub { $old->sql('COMMIT'); $repack->finish }, '--exclude-schema=repack'),
		'pg_repack fails it too');
}

SKIP:
{
	skip 'REPACK is new in PostgreSQL 19', 1 if $node->sql('SHOW server_version_num') < 190000;

	my ($reader, $repack) = map { $node->session(options => '-c search_path="Key\\ Store"') } 1, 2;

	$reader->sql('BEGIN; LOCK leaf_counter IN ACCESS SHARE MODE');
	$repack->submit('REPACK (CONCURRENTLY) leaf_counter')->wait_until_blocked('relation');
	fails_for('leaf_counter', dump_during(sub { $reader->sql('COMMIT'); $repack->output }), 'and so does REPACK');
}

my @tables = split /\n/, $node->sql(<<~'SQL');
	SELECT relname FROM pg_extension, pg_class c WHERE extname = 'leaf' AND c.oid = ANY (extconfig) AND relkind = 'r'
	SQL
cmp_ok(scalar @tables, '>=', 5, 'leaf has tables that are dumped');
fails_for($_, dump_during("TRUNCATE $_"), "$_ is guarded, with rows or without") for @tables;

done_testing();
