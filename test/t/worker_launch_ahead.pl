# A connection's first draw starts the worker before it reads the catalogs, but
# only if it is likely to need one.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', conf => "leaf.resident_workers = 0\nlog_min_messages = debug1");
my $draw = q{SELECT leaf_next_id('order')};

sub count_in_log
{
	my ($verb) = @_;
	return scalar(() = slurp_file($node->logfile) =~ /\b$verb background worker "leaf worker"/g);
}

sub launches { return count_in_log('registering') }

$node->sql(q{SELECT leaf_create_tag('order')});
$node->wait_for_no_worker;

my $before = launches();
fails_with($node->attempt("BEGIN READ ONLY; $draw"), '25006', qr/read-only/, 'a read-only draw fails');

my ($holder, $drawer) = map { $node->session } 1, 2;
$holder->sql('BEGIN; LOCK leaf_grant');
is(launches(), $before, 'and starts no worker');

$drawer->submit($draw);
$drawer->wait_until_blocked;
wait_until('a worker has come and gone', sub { count_in_log('unregistering') > $before });
$holder->sql('COMMIT');
is($drawer->output, 1, 'a draw that outlasts the worker it started gets another');

$node->wait_for_no_worker;
$before = launches();
is($node->sql($draw), 2, 'a new connection draws from the buffer');
is(launches(), $before, 'and starts no worker');

$node->sql('CREATE DATABASE wanted');
$node->sql('CREATE EXTENSION leaf', db => 'wanted');
my $guest = $node->session(db => 'wanted');
$guest->sql('SELECT 1');
$holder->submit('DROP DATABASE wanted');
$node->wait_for(q{SELECT count(*) > 0 FROM pg_locks WHERE classid = 'pg_database'::regclass AND mode = 'AccessExclusiveLock'});
fails_with($guest->attempt($draw), '42704', qr/does not exist/, 'a tag is missing in a database that is being dropped');
$guest->quit;
$holder->output;
is(launches(), $before, 'and no worker is sent there');

done_testing();
