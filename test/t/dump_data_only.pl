# A data-only dump loads into a database that has its tags, counters and grants
# already, as one that was just migrated does, and lowers none of them.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', extension => 0);
my $dump = PostgreSQL::Test::Utils::tempdir . '/dump.sql';
my %old = (db => 'old', user => 'keeper');
my %new = (db => 'new', user => 'keeper');

$node->sql(<<~'SQL');
	CREATE ROLE keeper LOGIN;
	CREATE ROLE clerk LOGIN;
	CREATE DATABASE old OWNER keeper;
	CREATE DATABASE new OWNER keeper;
	SQL
$node->sql(<<~'SQL', %$_) for \%old, \%new;
	CREATE EXTENSION leaf;
	CREATE TABLE orders (id bigserial PRIMARY KEY);
	SELECT leaf_attach_all();
	SELECT leaf_create_tag('ahead'), leaf_create_tag('behind');
	SELECT leaf_next_number('ahead'), leaf_next_number('behind');
	SQL

$node->sql(<<~'SQL', %old);
	INSERT INTO orders SELECT FROM generate_series(1, 5);
	SELECT leaf_advance_tag('behind', 70000), leaf_next_number('behind'), leaf_grant_tag('public.orders.id', 'clerk');
	SQL
$node->sql("SELECT leaf_advance_tag('ahead', 50000), leaf_next_number('ahead'), leaf_next_id('behind')", %new);

# Returns the errors.
sub load
{
	my (@options) = @_;

	system_or_bail(qw(pg_dump --data-only --username=keeper), @options, "--file=$dump", $node->connstr('old'));
	return (run_command([ qw(psql --no-psqlrc --username=keeper --single-transaction), "--file=$dump", $node->connstr('new') ]))[1];
}

is(load(), '', 'the dump loads');
is($node->sql("SELECT leaf_next_id('ahead'), leaf_next_id('behind')", %new), '50000|70000', 'each tag keeps the greater max_id');
is($node->sql("SELECT leaf_next_number('ahead'), leaf_next_number('behind')", %new), '3|3', 'and each counter the greater number');
is($node->sql("SELECT leaf_next_id('public.orders.id')", %new, user => 'clerk'), 1001, 'grants arrive');
is(load(qw(--inserts --exclude-table=orders)), '', 'a dump made of INSERT statements loads too');

my $again = "INSERT INTO leaf_alloc (biz_tag, max_id) VALUES ('ahead', 90000)";
fails_with($node->attempt($again, %new), '23505', qr/leaf_alloc/, 'a plain insert of a tag is still refused');

$node->sql('GRANT INSERT ON leaf_alloc TO clerk', db => 'new');
fails_with($node->attempt("SET check_function_bodies = off; SET row_security = off; $again", %new, user => 'clerk'),
	'23505', qr/leaf_alloc/, 'as is a load by a role that may only insert');

$node->sql("SELECT leaf_serve_lease('$_->{db}', length('$_->{db}'), 1023, -1, 0, 60000, 60000)", %$_) for \%old, \%new;
like(load('--exclude-table=orders'), qr/leaf_worker_pkey/, 'a dump does not take over a lease');

done_testing();
