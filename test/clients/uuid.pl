# Python's uuid module, through psycopg, takes leaf's UUIDs for version 7.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest;
use Shop;
use Test::More;

my $node = start_node('main');

is(output_of('python3', '-c', <<~'PYTHON', $node->connstr('postgres')), 'True True True', 'version, time and order');
	import datetime, sys, uuid
	import psycopg

	epoch = datetime.datetime.fromtimestamp(0, datetime.timezone.utc)
	rows = psycopg.connect(sys.argv[1]).execute("""
	    SELECT id, leaf_uuid_timestamp(id)
	    FROM (SELECT leaf_uuidv7() AS id FROM generate_series(1, 10000)) drawn""").fetchall()
	print(all(id.version == 7 and id.variant == uuid.RFC_4122 for id, at in rows),
	      all(epoch + datetime.timedelta(milliseconds=id.int >> 80) == at for id, at in rows),
	      rows == sorted(rows))
	PYTHON

done_testing();
