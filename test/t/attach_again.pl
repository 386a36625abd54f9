# Attach-all as a hook after migrations, and what detach leaves.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Keys;
use Test::More;

my $node = start_node('main');
my $admin = $node->session(options => '-c client_min_messages=warning');
my $attach_all = 'SELECT biz_tag, outcome FROM leaf_attach_all()';

$admin->sql('CREATE ROLE app LOGIN; CREATE TABLE orders (id serial PRIMARY KEY)');
my $app = $node->session(user => 'app');

is($admin->sql('BEGIN READ ONLY; SELECT outcome FROM leaf_attach_all(dry_run => true); COMMIT'),
	'attached', 'a dry run needs no right to write');
$admin->sql($attach_all);
is($app->attempt("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; $attach_all; COMMIT")->{sqlstate},
	'', 'with nothing to do, nothing is refused');

$admin->sql('ALTER TABLE orders OWNER TO app');
is($admin->sql($attach_all), 'public.orders.id|followed', 'a change of owner is taken up');
is($app->attempt('INSERT INTO orders VALUES (40); INSERT INTO orders DEFAULT VALUES RETURNING id')->{out},
	41, 'so that the new one draws, and is followed');
is($admin->sql($attach_all), '', 'once');

$admin->sql('ALTER TABLE orders RENAME TO archive; CREATE TABLE orders (id serial); ALTER TABLE orders OWNER TO app');
is($admin->sql($attach_all), 'public.orders.id~2|attached', "a table does not share its namesake's tag");
$admin->sql("DELETE FROM leaf_alloc WHERE biz_tag LIKE '%~2'");
is($app->attempt('INSERT INTO orders DEFAULT VALUES RETURNING id')->{out}, 1, 'and its own appears by itself');

$admin->sql("SELECT leaf_create_tag('public.small.id', 40000); CREATE TABLE small (id smallserial)");
like($admin->sql('SELECT detail FROM leaf_attach_all()'), qr/leaf_drop_tag\('public.small.id'\)/, 'a leftover tag is named');

$admin->sql(<<~'SQL');
	DROP TABLE small;
	CREATE TABLE drawn (id serial);
	CREATE TABLE reset (id serial);
	CREATE FUNCTION draw() RETURNS bigint LANGUAGE sql AS $$ SELECT nextval(pg_get_serial_sequence('drawn', 'id')) $$;
	CREATE FUNCTION reset() RETURNS bigint LANGUAGE sql AS $$ SELECT setval(pg_get_serial_sequence('reset', 'id'), 1) $$;
	SQL
is($admin->sql('SELECT relation, outcome FROM leaf_attach_all()'),
	"drawn|refused\nreset|attached", 'a function that finds the sequence by its table, and draws, is noticed');

fails_with($admin->attempt("SELECT leaf_attach('drawn', 'id', 'sonyflake')"),
	'22023', qr/'snowflake', layout => 'sonyflake'/, 'a layout is no generator');
fails_with($admin->attempt("SELECT leaf_attach('drawn', 'id', 'uuidv7')"), '22023', qr/uuidv7 for a uuid/, 'nor an integer a UUID');

$admin->sql('REVOKE EXECUTE ON FUNCTION leaf_next_id FROM PUBLIC');
fails_with($app->attempt("SELECT leaf_next_key('public.small.id')"),
	'42501', qr/leaf_next_id/, 'leaf_next_key is no way around a revoked leaf_next_id');

$admin->sql("SELECT leaf_detach('archive', 'id')");
is(insert($admin, 'archive'), 42, 'a detached column goes on');
$admin->sql('TRUNCATE archive RESTART IDENTITY');
is(insert($admin, 'archive'), 1, 'and restarts as a serial does');

done_testing();
