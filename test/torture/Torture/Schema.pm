# What the databases hold, before and after their update from leaf 1.0.0.
#
# The primary has two: "postgres", which serves the other servers, and "alone",
# which is not shared and so gives IDs back and lets tags appear.

package Torture::Schema;

use strict;
use warnings FATAL => 'all';

our @DATABASES = qw(postgres alone);

my $EVERYWHERE = <<~'SQL';
	CREATE EXTENSION leaf VERSION '1.0.0';
	CREATE TABLE ballast WITH (parallel_workers = 8) AS SELECT generate_series(1, 5000);
	CREATE TABLE witness (act text);
	SQL

my $TAGS = <<~'SQL';
	INSERT INTO leaf_alloc (biz_tag, step, max_step, cache)
	VALUES ('small', 20, 20, 1), ('growing', 1000, 50000, 1), ('cached', 1000, 50000, 32),
	       ('quiet', 1000, 1000, 1);
	SQL

# The keys have no unique index: it is for the checker to find repeats.
my %AFTER_UPDATE = (
	postgres => <<~'SQL',
		INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('scoped', 20, 200);
		CREATE TABLE invoices (tenant bigint, number bigint);
		CREATE TRIGGER number BEFORE INSERT ON invoices
		    FOR EACH ROW EXECUTE FUNCTION leaf_assign_number('number', 'invoice', 'tenant');
		SQL
	alone => <<~'SQL');
		INSERT INTO leaf_alloc (biz_tag, step, max_step) VALUES ('followed', 20, 200), ('attached', 200, 200);
		CREATE TABLE followed (id bigint DEFAULT leaf_next_key('followed'));
		CREATE TABLE appearing (id bigint DEFAULT leaf_next_key('public.appearing.id'));
		CREATE TABLE attached (id bigint NOT NULL DEFAULT leaf_next_id('attached'));
		CREATE INDEX ON followed (id);
		CREATE INDEX ON appearing (id);
		CREATE INDEX ON attached (id);
		SELECT leaf_follow('followed', 'id'), leaf_follow('appearing', 'id');
		SQL

# A promoted standby may keep its leaf.allocator, which "alone" must not heed.
sub create
{
	my ($primary, $node) = @_;

	$node->sql("$EVERYWHERE CHECKPOINT");
	$primary->sql("CREATE DATABASE alone; ALTER DATABASE alone SET leaf.allocator = ''");
	$primary->sql($EVERYWHERE . $TAGS, db => $_) for @DATABASES;
	$primary->sql(<<~'SQL');
		INSERT INTO leaf_alloc (biz_tag) VALUES ('idle');
		CREATE ROLE node LOGIN;
		SELECT leaf_grant_node('node');
		SQL
	return;
}

# Updates that are rolled back are further chances to upset the clients.
sub update
{
	my ($server, $db) = @_;
	my $session = $server->session(db => $db);

	$session->sql('BEGIN; ALTER EXTENSION leaf UPDATE; ROLLBACK') for 1 .. 2;
	$session->sql('SET synchronous_commit = on; ALTER EXTENSION leaf UPDATE');
	$session->sql($AFTER_UPDATE{$db}) unless $server->name eq 'node';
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
