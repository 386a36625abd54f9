# JDBC returns the keys of single inserts and of batches.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest;
use PostgreSQL::Test::Utils;
use Shop;
use Test::More;

# The driver cannot use a Unix socket.  Let in only the clerk over TCP.
my ($node, $keeper) = open_shop(conf => "listen_addresses = '127.0.0.1'");
unlink $node->data_dir . '/pg_hba.conf';
$node->append_conf('pg_hba.conf',
	"local all all trust\nhost shop clerk 127.0.0.1/32 trust");
$node->reload;

my $folder = PostgreSQL::Test::Utils::tempdir;
append_to_file("$folder/Orders.java", <<~"JAVA");
	import java.sql.*;
	import java.util.*;
	import java.util.stream.*;

	class Orders {
	    static List<Long> addOrders(Connection connection, List<String> notes) throws SQLException {
	        try (PreparedStatement insert = connection.prepareStatement(
	                "INSERT INTO orders (note) VALUES (?)", new String[] {"id"})) {
	            for (String note : notes) {
	                insert.setString(1, note);
	                insert.addBatch();
	            }
	            insert.executeBatch();

	            List<Long> ids = new ArrayList<>();
	            for (ResultSet keys = insert.getGeneratedKeys(); keys.next(); )
	                ids.add(keys.getLong("id"));
	            return ids;
	        }
	    }

	    public static void main(String[] args) throws SQLException {
	        try (Connection connection = DriverManager.getConnection(args[0], "clerk", "");
	             Statement single = connection.createStatement()) {
	            single.executeUpdate("INSERT INTO orders (note) VALUES ('1')", Statement.RETURN_GENERATED_KEYS);
	            ResultSet key = single.getGeneratedKeys();
	            key.next();
	            System.out.println(key.getLong("id"));

	            List<String> notes = IntStream.rangeClosed(2, 2500).mapToObj(String::valueOf).toList();
	            addOrders(connection, notes).forEach(System.out::println);
	        }
	    }
	}
	JAVA
output_of('javac', "$folder/Orders.java");

sub add_orders
{
	my ($parameters) = @_;

	$keeper->sql('TRUNCATE orders');
	return output_of('java', '-cp', "$folder:/usr/share/java/postgresql.jar", 'Orders',
		'jdbc:postgresql://127.0.0.1:' . $node->port . "/shop?$parameters");
}

my $keys = add_orders('');
is($keys, join("\n", 1 .. 2500), 'a batch draws from one segment after another');
is($keys, stored_ids($keeper, 'orders'), 'each key is that of its row');

$keys = add_orders('reWriteBatchedInserts=true');
is($keys, stored_ids($keeper, 'orders'), 'also with reWriteBatchedInserts');

$keeper->sql("SELECT leaf_attach('orders', 'id', 'snowflake')");
$keys = add_orders('');
is($keys, stored_ids($keeper, 'orders'), 'and with snowflake IDs');
cmp_ok((split /\n/, $keys)[0], '>', 2**53, 'which need all of a long');

done_testing();
