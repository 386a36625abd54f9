# Damaged layouts, in binary and as text, are refused with a fitting error or
# read as valid ones.  The seeds are fixed.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $CASES = 1000;
my @LAYOUTS = (
	'default', 'sonyflake', 'mastodon',
	'epoch=0001-01-01Z time=52 worker=11 sequence=0',
	'epoch=9999-12-31T23:59:59.999Z time=42 worker=0 sequence=21 tick=1s');

my $node = start_node('main');
my $session = $node->session;
my $directory = PostgreSQL::Test::Utils::tempdir;

# Replaces a few short stretches with random bytes or with nothing.
sub damage
{
	my ($bytes, @alphabet) = @_;

	for (0 .. rand 3)
	{
		my $new = join '', map { $alphabet[ rand @alphabet ] } 1 .. (1, 1, 1, 1, 0, 3)[ rand 6 ];
		substr $bytes, rand(1 + length $bytes), rand() < 0.8 ? 1 : 3, $new;
	}
	return $bytes;
}

sub binary_copy
{
	my ($field) = @_;
	return pack 'a11 N N n N/a n', "PGCOPY\n\xff\r\n", 0, 0, 1, $field, 0xffff;
}

sub text_copy
{
	my ($field) = @_;
	return "$field\n";
}

# Loads one file for each input, and returns the SQLSTATEs that occurred.
sub outcomes
{
	my ($format, @files) = @_;

	append_to_file("$directory/$format$_", $files[$_]) for 0 .. $#files;
	return $session->sql(<<~"SQL");
		SELECT string_agg(DISTINCT state, ' ')
		FROM generate_series(0, $#files) n, load('$directory/$format' || n, '$format') state
		SQL
}

$session->sql(<<~'SQL');
	CREATE TABLE accepted (layout snowflake_layout);
	CREATE FUNCTION load(path text, format text) RETURNS text LANGUAGE plpgsql AS $$
	BEGIN
	    EXECUTE format('COPY accepted FROM %L (FORMAT %I)', path, format);
	    RETURN 'ok';
	EXCEPTION WHEN OTHERS THEN
	    RETURN SQLSTATE;
	END $$
	SQL

my @binaries = map { pack 'H*', $session->sql("SELECT encode(snowflake_layout_send('$_'), 'hex')") } @LAYOUTS;

srand 1;
is(outcomes(
		'binary',
		map { binary_copy(damage($binaries[ rand @binaries ], map { chr } 0 .. 255, (0 .. 3) x 40)) } 1 .. $CASES),
	'08P01 22023 22P03 ok',
	'binary input is too short, invalid, too long, or accepted');

srand 2;
is(outcomes('text', map { text_copy(damage($LAYOUTS[ rand @LAYOUTS ], 0 .. 9, split //, ' ,=-+:./msTZ%')) } 1 .. $CASES),
	'22023 ok', 'text input is invalid or accepted');

is($session->sql(<<~"SQL"), "t|t\nt", 'what was accepted survives both forms, and holds its last instant');
	SELECT bool_and(layout::text::snowflake_layout = layout),
	       bool_and(snowflake_timestamp(snowflake_min_id(last, layout), layout) BETWEEN last - '999 ms'::interval AND last)
	FROM accepted, LATERAL (SELECT snowflake_expires_at(layout) - '1 ms'::interval AS last) instant;
	COPY accepted TO '$directory/all' (FORMAT binary);
	CREATE TABLE copied (LIKE accepted);
	COPY copied FROM '$directory/all' (FORMAT binary);
	SELECT ARRAY(TABLE accepted) = ARRAY(TABLE copied)
	SQL

done_testing();
