
=pod

=head1 NAME

LeafTest::Keys - tables with a followed key

=head1 FUNCTIONS

A client is a node or a session.

=over

=cut

package LeafTest::Keys;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';

our @EXPORT = qw(start_afresh followed_table partitioned_table attach_partition add_idle_follower
  insert scans_by_insert triggers_of unseen);

=item start_afresh($client)

Drops all that is in the schema C<public>, and creates leaf again.

=cut

sub start_afresh
{
	my ($client) = @_;

	$client->sql('DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC; CREATE EXTENSION leaf');
	return;
}

=item followed_table($client, $name, $type)

Creates a table with the columns C<id> and C<note>, and a tag of the same name
unless it exists, and follows C<id>.  The type is C<bigint> by default.

=cut

sub followed_table
{
	my ($client, $name, $type) = @_;

	$client->sql(<<~"SQL");
		INSERT INTO leaf_alloc (biz_tag) VALUES ('$name') ON CONFLICT DO NOTHING;
		CREATE TABLE $name (id @{[ $type // 'bigint' ]} PRIMARY KEY DEFAULT leaf_next_key('$name'), note text);
		SELECT leaf_follow('$name', 'id');
		SQL
	return;
}

=item partitioned_table($client, $name)

Creates a tag and a partitioned table of this name, and follows its C<id>, which
has no index.  A second partition, with the IDs from 2 to 9000, is left unattached.

=cut

sub partitioned_table
{
	my ($client, $name) = @_;

	$client->sql(<<~"SQL");
		SELECT leaf_create_tag('$name');
		CREATE TABLE $name (id bigint DEFAULT leaf_next_key('$name'), tenant integer DEFAULT 1) PARTITION BY LIST (tenant);
		CREATE TABLE ${name}_1 PARTITION OF $name FOR VALUES IN (1);
		CREATE TABLE ${name}_2 AS SELECT generate_series(2, 9000::bigint) AS id, 2 AS tenant;
		SELECT leaf_follow('$name', 'id');
		SQL
	return;
}

=item attach_partition($table)

The statement that attaches that partition.

=cut

sub attach_partition
{
	my ($table) = @_;
	return "ALTER TABLE $table ATTACH PARTITION ${table}_2 FOR VALUES IN (2)";
}

=item add_idle_follower($client, $tag)

Creates a table with a following trigger for the tag, whose column is gone.

=cut

sub add_idle_follower
{
	my ($client, $tag) = @_;

	$client->sql(<<~"SQL");
		CREATE TABLE former_$tag (id bigint DEFAULT leaf_next_key('$tag'));
		SELECT leaf_follow('former_$tag', 'id');
		ALTER TABLE former_$tag DROP id;
		SQL
	return;
}

=item insert($client, $table)

Inserts a row of defaults, and returns its C<id>.

=cut

sub insert
{
	my ($client, $table) = @_;
	return $client->sql("INSERT INTO $table DEFAULT VALUES RETURNING id");
}

=item scans_by_insert($session, $table)

How often the table is scanned for one insert, in a transaction that has an XID
and is rolled back.

=cut

sub scans_by_insert
{
	my ($session, $table) = @_;
	my $count = "SELECT pg_stat_get_xact_numscans('$table'::regclass)";

	$session->sql('BEGIN; SELECT pg_current_xact_id()');
	my $before = $session->sql($count);
	insert($session, $table);
	my $scans = $session->sql($count) - $before;
	$session->sql('ROLLBACK');
	return $scans;
}

=item unseen($table, $id)

Statements that insert an ID while the table's triggers are disabled.

=cut

sub unseen
{
	my ($table, $id) = @_;
	return "ALTER TABLE $table DISABLE TRIGGER ALL; INSERT INTO $table VALUES ($id); ALTER TABLE $table ENABLE TRIGGER ALL";
}

=item triggers_of($client, $table)

The number of the table's following triggers.

=cut

sub triggers_of
{
	my ($client, $table) = @_;
	return $client->sql("SELECT count(*) FROM pg_trigger WHERE tgrelid = '$table'::regclass AND tgfoid = 'leaf_follow_row'::regproc");
}

=back

=cut

1;
