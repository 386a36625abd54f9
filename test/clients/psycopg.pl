# psycopg 2 and 3 get keys, blocks and SQLSTATEs.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest;
use PostgreSQL::Test::Utils;
use Shop;
use Test::More;

my ($node, $keeper) = open_shop();
my $functions = <<~'PYTHON';
	def add_order(cursor, note):
	    cursor.execute("INSERT INTO orders (note) VALUES (%s) RETURNING id", [note])
	    return cursor.fetchone()[0]

	def reserve_ids(cursor, count):
	    cursor.execute("SELECT leaf_reserve('order', %s)", [count])
	    block = cursor.fetchone()[0]
	    return range(block.lower, block.upper)
	PYTHON

sub python
{
	my ($driver, $user, $code) = @_;

	return output_of('python3', '-c', <<~"PYTHON", $node->connstr('shop') . " user=$user");
		import sys
		import $driver as driver
		$functions
		connection = driver.connect(sys.argv[1])
		cursor = connection.cursor()
		$code
		connection.commit()
		PYTHON
}

for my $driver (qw(psycopg psycopg2))
{
	$keeper->sql("TRUNCATE orders; SELECT leaf_restart_tag('order', 1)");

	is(python($driver, 'keeper', 'print(reserve_ids(cursor, 500))'),
		'range(1, 501)', "$driver reserves a block");

	# psycopg 3 prepares a statement after five executions.
	my $keys = python($driver, 'clerk', 'for n in range(10): print(add_order(cursor, str(n)))');
	is($keys, join("\n", 501 .. 510), "$driver draws the IDs after it");
	is($keys, stored_ids($keeper, 'orders'), "$driver gets each row's key");

	is(python($driver, 'clerk', <<~'PYTHON'), '42704', "$driver sees a missing tag's SQLSTATE");
		try:
		    cursor.execute("SELECT leaf_next_id(%s)", ["ordre"])
		except driver.Error as error:
		    print(error.diag.sqlstate)
		PYTHON
}

done_testing();
