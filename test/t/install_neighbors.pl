# leaf leaves room for other extensions, and minds nothing that they do with its
# calls.  test/lib/neighbor.c plays their part.

use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path);
use LeafTest;
use Test::More;

my $node = start_node('main');
my $library = abs_path('test/lib/neighbor.so');

$node->sql(<<~"SQL");
	CREATE FUNCTION take_relcache_callbacks(integer) RETURNS void AS '$library' LANGUAGE C;
	CREATE FUNCTION evaluate_calls(pg_node_tree) RETURNS integer AS '$library' LANGUAGE C;
	CREATE TABLE orders (id bigserial PRIMARY KEY);
	CREATE TABLE draws (
	    segment bigint DEFAULT leaf_next_id('draw'),
	    key bigint DEFAULT leaf_next_key('draw'),
	    snowflake bigint DEFAULT snowflake_next_id(),
	    uuid uuid DEFAULT leaf_uuidv7());
	SELECT leaf_create_tag('draw');
	SQL

# Of the ten slots, PostgreSQL itself takes two here.
is($node->attempt(<<~'SQL')->{err}, '', 'one slot for a relation cache callback is enough');
	SELECT take_relcache_callbacks(7);
	SELECT leaf_attach_all();
	INSERT INTO orders DEFAULT VALUES;
	TABLE leaf_health;
	SQL

my $evaluate = "SELECT array_agg(evaluate_calls(adbin)) FROM pg_attrdef WHERE adrelid = 'draws'::regclass";
is($node->attempt($evaluate)->{out}, '{1,1,1,1}', 'a default that is simplified outside a query stays one call');

$node->sql(<<~"SQL");
	CREATE TABLE loaded (arms integer[]);
	CREATE FUNCTION evaluate() RETURNS trigger LANGUAGE plpgsql AS
	    \$\$ BEGIN NEW.arms := ($evaluate); RETURN NEW; END \$\$;
	CREATE TRIGGER evaluate BEFORE INSERT ON loaded FOR EACH ROW EXECUTE FUNCTION evaluate();
	SQL
is($node->attempt("COPY loaded FROM PROGRAM 'echo {}'; TABLE loaded")->{out}, '{1,1,1,1}', 'also while a COPY runs');

my $has_libpq = "SELECT pg_read_file('/proc/self/maps', 0, 1000000) ~ '/libpq\\.so'";
my $session = $node->session;
$session->sql('INSERT INTO orders DEFAULT VALUES');
is($session->sql($has_libpq), 'f', 'a draw does not load libpq');
is($session->sql("SET leaf.allocator = 'dbname=elsewhere'; $has_libpq"), 't', 'naming an allocator does');

done_testing();
