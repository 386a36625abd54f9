# The npm packages ulid and typeid-js read what leaf writes, and leaf what they write.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest;
use Shop;
use Test::More;

my $session = start_node('main')->session;

local $ENV{NODE_PATH} = "$ENV{LEAF_FRAMEWORKS}/node_modules";

# Evaluates the expression for each of the inputs, which it knows as "x".
sub in_node
{
	my ($expression, @inputs) = @_;

	return split /\n/, output_of('node', '-e', <<~"JS", '--', @inputs);
		const { decodeTime, ulid, ulidToUUID } = require("ulid");
		const { TypeID, typeid } = require("typeid-js");
		for (const x of process.argv.slice(1)) console.log($expression);
		JS
}

sub in_leaf
{
	my ($expression, @inputs) = @_;

	return split /\n/, $session->sql("SELECT $expression FROM unnest('{@{[ join ',', @inputs ]}}'::text[]) x");
}

my @version_7 = in_leaf('leaf_uuidv7()', 1 .. 200);
my @uuids = (@version_7, in_leaf('gen_random_uuid()', 1 .. 200));

is_deeply([ in_node('ulidToUUID(x).toLowerCase()', in_leaf('leaf_to_ulid(x::uuid)', @uuids)) ], \@uuids, "ulid reads leaf's ULIDs");
is_deeply(
	[ in_node('decodeTime(x)', in_leaf('leaf_to_ulid(x::uuid)', @version_7)) ],
	[ in_leaf('(extract(epoch FROM leaf_uuid_timestamp(x::uuid)) * 1000)::bigint', @version_7) ],
	'and finds their time');

my @ulids = in_node('ulid()', 1 .. 200);
is_deeply([ in_leaf('leaf_from_ulid(x)', @ulids) ], [ in_node('ulidToUUID(x).toLowerCase()', @ulids) ], "leaf reads ulid's");

for my $prefix ('', 'user', 'sk_live', 'z' x 63)
{
	my @theirs = in_node("typeid('$prefix').toString()", 1 .. 200);

	is_deeply([ in_node("TypeID.fromString(x, '$prefix').toUUID()", in_leaf("leaf_to_typeid(x::uuid, '$prefix')", @uuids)) ],
		\@uuids, "typeid-js reads leaf's TypeIDs with prefix '$prefix'");
	is_deeply([ in_leaf("leaf_from_typeid(x, '$prefix')", @theirs) ],
		[ in_node('TypeID.fromString(x).toUUID()', @theirs) ], 'and leaf reads its');
}

done_testing();
