# What the databases hold, and their update from the last release.
#
# The primary has two: "postgres", which serves the other servers, and "alone",
# which is not shared and so gives IDs back and lets tags appear.  The node has
# "postgres", and "guest", which joins and leaves.

package Torture::Schema;

use strict;
use warnings FATAL => 'all';

our @DATABASES = qw(postgres alone);

my $EVERYWHERE = <<~'SQL';
	CREATE EXTENSION leaf;
	CREATE TABLE ballast WITH (parallel_workers = 8) AS SELECT generate_series(1, 5000);
	CREATE TABLE witness (act text);
	CREATE TABLE confined (id bigserial);
	SQL

my $TAGS = <<~'SQL';
	INSERT INTO leaf_alloc (biz_tag, step, max_step, cache)
	VALUES ('small', 20, 20, 1), ('growing', 1000, 50000, 1), ('cached', 1000, 50000, 32),
	       ('quiet', 1000, 1000, 1);
	SQL

# A table with a followed key, on the tag of its name.  It has no unique index:
# it is for the checker to find repeats.
sub followed_table
{
	my ($name, $tag) = @_;

	$tag //= $name;
	return <<~"SQL";
		CREATE TABLE $name (id bigint DEFAULT leaf_next_key('$tag'));
		CREATE INDEX ON $name (id);
		SELECT leaf_follow('$name', 'id');
		SQL
}

sub small_tag
{
	my ($tag) = @_;
	return "INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('$tag', 20, 200);";
}

# A promoted standby may keep its leaf.allocator, which "alone" must not heed.
sub create
{
	my ($primary, $node) = @_;

	$node->sql("$EVERYWHERE CHECKPOINT");
	$primary->sql("CREATE DATABASE alone; ALTER DATABASE alone SET leaf.allocator = ''");
	$primary->sql($EVERYWHERE . $TAGS, db => $_) for @DATABASES;
	$primary->sql(small_tag('scoped') . small_tag('peers') . <<~'SQL');
		INSERT INTO leaf_alloc (biz_tag) VALUES ('idle'), ('public.confined.id');
		CREATE ROLE node LOGIN;
		SELECT leaf_grant_node('node'), leaf_grant_admin('node');
		CREATE TABLE invoices (tenant bigint, reference bigint, number bigint, imported boolean, amended boolean,
		                       UNIQUE (tenant, reference), UNIQUE (tenant, number));
		CREATE TRIGGER number BEFORE INSERT ON invoices
		    FOR EACH ROW EXECUTE FUNCTION leaf_assign_number('number', 'invoice', 'tenant');
		SQL
	$primary->sql(
		small_tag('followed') . followed_table('followed') . followed_table(appearing => 'public.appearing.id') . <<~'SQL',
		INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('attached', 200, 200);
		CREATE TABLE attached (id bigint NOT NULL DEFAULT leaf_next_id('attached'));
		CREATE INDEX ON attached (id);
		SQL
		db => 'alone');
	return;
}

# It needs this version from the start.
sub create_guest
{
	my ($node) = @_;

	$node->sql("CREATE DATABASE guest; ALTER DATABASE guest SET leaf.allocator = ''");
	$node->sql('CREATE EXTENSION leaf;' . small_tag('guests') . followed_table('guests') . 'CHECKPOINT', db => 'guest');
	return;
}

# Updates that are rolled back are further chances to upset the clients.
sub update
{
	my ($server, $db) = @_;
	my $session = $server->session(db => $db);

	$session->sql('BEGIN; ALTER EXTENSION leaf UPDATE; ROLLBACK') for 1 .. 2;
	$session->sql('SET synchronous_commit = on; ALTER EXTENSION leaf UPDATE');
	return;
}

# Lets the database's clients use what the update has added.
sub announce_update
{
	my ($server, $db) = @_;

	$server->sql('SET synchronous_commit = on; CREATE TABLE updated ()', db => $db);
	return;
}

our $IS_UPDATED = "to_regclass('updated') IS NOT NULL";

1;
