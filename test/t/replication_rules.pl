# What docs/replication.md#logical-replication says of PostgreSQL's rules.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $publisher = start_node('publisher', allows_streaming => 'logical', extension => 0);
my $subscriber = start_node('subscriber', extension => 0);
my $version = $publisher->sql("SELECT current_setting('server_version_num')::int / 10000");
my $source = $publisher->connstr('postgres');

$publisher->sql(<<~'SQL');
	CREATE EXTENSION leaf;
	SELECT leaf_create_tag('order', 500);
	CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT leaf_next_id('order'));
	CREATE PUBLICATION shop FOR TABLE orders, leaf_alloc;
	CREATE PUBLICATION tags FOR TABLE leaf_alloc;
	CREATE DATABASE restored STRATEGY file_copy;
	SQL

$publisher->sql($publisher->sql("\\! pg_dump --dbname=\"$source\""), db => 'restored');
is($publisher->sql('SELECT check_name, subject FROM leaf_health', db => 'restored'),
	$version < 18 ? 'unpublished|shop' : '',
	"before 18 a dump leaves leaf's tables out of a publication, and leaf_health says so");

SKIP:
{
	skip 'only a superuser can subscribe before 16', 3 if $version < 16;

	$publisher->sql("CREATE ROLE reader LOGIN REPLICATION PASSWORD 'secret' IN ROLE pg_read_all_data");
	my $hba = $publisher->data_dir . '/pg_hba.conf';
	my $rules = slurp_file($hba);
	unlink $hba;
	append_to_file($hba, "local all reader scram-sha-256\n$rules");
	$publisher->restart;

	$subscriber->sql('CREATE ROLE keeper LOGIN IN ROLE pg_create_subscription; ALTER DATABASE postgres OWNER TO keeper');
	my $keeper = $subscriber->session(user => 'keeper');
	$keeper->sql(<<~"SQL");
		CREATE EXTENSION leaf;
		CREATE SUBSCRIPTION tags CONNECTION \$\$$source user=reader password=secret\$\$ PUBLICATION tags
		WITH (disable_on_error);
		SQL
	$subscriber->wait_for('SELECT NOT subenabled FROM pg_subscription');
	like(slurp_file($subscriber->logfile), qr/role "keeper" cannot SET ROLE/,
		"an ordinary role's subscription cannot copy leaf's tables");

	$keeper->sql('ALTER SUBSCRIPTION tags SET (run_as_owner); ALTER SUBSCRIPTION tags ENABLE');
	$subscriber->wait_for("SELECT srsubstate = 'r' OR NOT subenabled FROM pg_subscription_rel, pg_subscription");
	is($keeper->sql('SELECT max_id FROM leaf_alloc'), 500, "with run_as_owner, that of the database's owner does");

	$publisher->sql("SELECT leaf_advance_tag('order', 900)");
	$publisher->wait_for_catchup('tags', 'replay', $publisher->lsn('write'));
	is($keeper->sql("SELECT leaf_next_id('order')"), 900, 'and follows them');
}

done_testing();
