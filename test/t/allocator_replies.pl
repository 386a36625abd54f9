# A node checks its allocator's replies.  This allocator's functions are
# replaced by ones that say what the test tells them to.  CASES sets the number
# of random replies of each kind, and SEED picks others.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use List::Util qw(shuffle);
use Test::More;

my $server = start_allocator('main');
my $allocator = $server->session;
my $node = add_database($server, 'shop');
my $block = "leaf_reserve('order', 10)";
my $now = time * 1000;
my $connections = 0;

my %arguments = (
	leaf_serve_range => 'text, boolean, bigint, bigint, bigint, integer',
	leaf_serve_lease => 'text, bigint, integer, integer, bigint, integer, integer');
$allocator->sql("ALTER EXTENSION leaf DROP FUNCTION $_") for keys %arguments;

# Has the allocator answer a call with these rows, each an array of texts.  Other
# requests get none: one that timed out earlier might find them a good reply.
sub reply_with
{
	my ($call, @rows) = @_;
	my %wanted = (
		leaf_serve_range => $call eq $ORDER ? 'NOT $2' : $call eq $block ? '$2' : 'false',
		leaf_serve_lease => $call eq $SNOWFLAKE ? 'true' : 'false');
	my @columns = map { "c$_ text" } 1 .. @{ $rows[0] // [ 1 .. 3 ] };
	my $query = join ' UNION ALL ', map {
		'SELECT ' . join ', ', map { defined $_ ? "\$v\$$_\$v\$" : 'NULL' } @$_
	} @rows;

	$query ||= "SELECT '', '', '' WHERE false";
	$allocator->sql(<<~"SQL") for keys %arguments;
		DROP FUNCTION $_;
		CREATE FUNCTION $_($arguments{$_}) RETURNS TABLE (@{[ join ', ', @columns ]})
		    LANGUAGE sql AS \$body\$ SELECT * FROM ($query) reply WHERE $wanted{$_} \$body\$;
		SQL

	# With another address the node does not wait out the last failure.
	$node->sql("SET leaf.allocator = '" . address($server, application_name => 'n' . ++$connections) . "'");
	return;
}

sub is_refused
{
	my ($call, @rows) = @_;
	my $name = join '; ', map { join ', ', map { substr $_ // 'null', 0, 24 } @$_ } @rows;
	my $cause = qr/allocator.*reply|reply.*allocator/;
	my $result;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	reply_with($call, @rows);
	for (my $ms = 25; $ms < 10_000; $ms *= 2)
	{
		$result = $node->attempt("SET leaf.refill_timeout = $ms; SELECT $call; RESET leaf.refill_timeout");
		last if $result->{sqlstate} ne '53000' || $result->{message} =~ $cause;
	}
	return fails_with($result, '53000', $cause, "$call refuses ($name)");
}

is_refused($ORDER, @$_)
  for [ [ 1, 1001, 0 ] ], [ [ undef, 1001, 1 ] ], [], [ [1] ], [ [ 1, 1001 ] ], [ [ 1, 1001, 1, 1 ] ],
  [ [ 1, 1001, 1 ], [ 1001, 2001, 1 ] ], [ [ 5, 5, 1 ] ];
is_refused($block, [ 1, $_, 1 ]) for 10, 12;
is_refused($SNOWFLAKE, @$_) for [], [ [1] ], [ [ 1, $now, $now + 600_000, 1 ] ];

# Each kind of reply: a good one, and for each field what else is wrong there
my @garbage = (undef, '', ' ', 'x', '1.5', '1e3', 'NaN', '-', '1 1', '１', '%s%n', '9' x 5000,
	'9223372036854775808', '-9223372036854775809', '-9223372036854775808', -1);
my @kinds = (
	[ $ORDER, [ 100, 200, 1 ], [ [ 200, '9223372036854775807' ], [ 0, 100 ], [ 0, 2**31, 2**32 + 1 ] ] ],
	[ $block, [ 100, 110, 1 ], [ [ 110, 5000 ], [ 100, 109, '9223372036854775807' ], [ 0, 2**31 ] ] ],
	[
		$SNOWFLAKE,
		[ 1, $now - 1000, $now + 600_000 ],
		[ [ 1024, 2**31, 2**32 + 1 ], [ $now + 700_000, '9223372036854775807' ], [ 0, '9223372036854775807' ] ]
	]);

srand($ENV{SEED} // 1);
for (@kinds)
{
	my ($call, $good, $wrong) = @$_;

	for (1 .. $ENV{CASES} // 15)
	{
		my @reply = @$good;
		my @fields = shuffle 0 .. 2;

		# Two wrong numbers could make a right range, so only one field gets one.
		$reply[$_] = $garbage[ rand @garbage ] for @fields[ 0 .. rand 1.5 ];
		$reply[ $fields[0] ] = (shuffle @{ $wrong->[ $fields[0] ] })[0] if rand() < 0.5;
		is_refused($call, \@reply);
	}
}

reply_with($ORDER, [ 100, 200, 1 ]);
is($node->sql("SELECT $ORDER"), 100, 'a good segment is accepted, and no refused one has raised the floor');
reply_with($block, [ 200, 210, 1 ]);
is($node->sql("SELECT $block"), '[200,210)', 'so is a good block');
is_refused($block, [ 205, 215, 1 ]);
reply_with($SNOWFLAKE, [ 7, $now - 1000, $now + 600_000 ]);
is(worker_of($node->sql("SELECT $SNOWFLAKE")), 7, 'and a good lease');

reply_with($ORDER, [ '9223372036854775805', '9223372036854775807', 2**31 - 1 ]);
is($node->sql("SELECT leaf_next_id('last') FROM generate_series(1, 2)"),
	"9223372036854775805\n9223372036854775806", 'the largest values are accepted');

done_testing();
