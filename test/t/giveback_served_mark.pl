# A database that may have served nodes gives no IDs back.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use PostgreSQL::Test::Utils;
use Test::More;

my $server = start_allocator('main', conf => "leaf.resident_workers = 3");
my $dump = "$PostgreSQL::Test::Utils::tmp_check/data.sql";
my $serve = "SELECT leaf_serve_range('order', true, 10, 0, 0, 60000)";

system_or_bail('pg_dump', '--data-only', "--file=$dump", $server->connstr('postgres'));
$server->sql("SELECT leaf_create_tag('order'); $serve");
$server->sql("\\i $dump");

$server->sql('CREATE DATABASE released STRATEGY file_copy');
$server->sql("CREATE EXTENSION leaf VERSION '1.0.0'; SELECT leaf_create_tag('order'); $serve", db => 'released');
add_database($server, 'lone')->sql("SELECT leaf_create_tag('order', 11)");

$server->sql("SELECT $ORDER", db => $_) for qw(postgres released lone);
$server->restart;

my $max_id = 'SELECT max_id FROM leaf_alloc';
is($server->sql($max_id, db => 'lone'), 12, 'a database by itself gives back');
is($server->sql($max_id), 1011, 'an allocator does not, even if a dump from before its first node is loaded');
is($server->sql($max_id, db => 'released'), 1011, 'nor does a catalog of 1.0.0, which cannot tell');

done_testing();
