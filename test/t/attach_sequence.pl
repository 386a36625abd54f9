# The generator "sequence" confines each sequence to a block of its own on every
# server, and changes nothing else.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use PostgreSQL::Test::Utils;
use Test::More;

my ($SMALL, $LARGE) = (1 << 25, 1 << 40);
my $ATTACH = "SELECT relation, column_name, outcome FROM leaf_attach_all(generator => 'sequence')";
my $HEALTH = 'SELECT check_name, subject FROM leaf_health ORDER BY 1, 2';
my $SCHEMA = <<~'SQL';
	CREATE TABLE authors (id serial PRIMARY KEY);
	CREATE TABLE books (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, author integer REFERENCES authors);
	CREATE SEQUENCE pooled INCREMENT 50;
	SQL
my $ALL = "authors|id|attached\nbooks|id|attached\npooled||attached";

my $server = start_allocator('main');
my $allocator = $server->session;
my %node = ('leaf.allocator' => address($server));

$allocator->sql("SELECT leaf_grant_admin('node')");

sub bounds
{
	my ($session, $name) = @_;
	return split /\|/, $session->sql("SELECT seqmin, seqmax FROM pg_sequence WHERE seqrelid = '$name'::regclass");
}

sub size_of
{
	my ($session, $name) = @_;
	return $session->sql("SELECT seqmax - seqmin + 1 + 2 * seqincrement FROM pg_sequence WHERE seqrelid = '$name'::regclass");
}

# Adds rows, and records their keys.
sub fill
{
	my (@sessions) = @_;

	for my $session (@sessions)
	{
		record($_, split /\n/, $session->sql("INSERT INTO $_ SELECT FROM generate_series(1, 3) RETURNING id")) for qw(authors books);
		record('pooled', map { $_ - 49 .. $_ } $session->sql("SELECT nextval('pooled')"));
	}
	return;
}

sub dump_of
{
	my ($database, @options) = @_;
	my ($script) = run_command([ 'pg_dump', @options, $server->connstr($database) ]);

	return $script =~ s/^\\(un)?restrict .*//gmr;
}

sub restore
{
	my ($name, $script) = @_;
	my $session = add_database($server, $name, %node);

	$server->safe_psql($name, $script);
	return $session;
}

$allocator->sql($SCHEMA);
my $before = dump_of('postgres', '--schema-only');
is($allocator->sql("$ATTACH; SELECT leaf_attach('books', 'id', 'sequence')"), '', 'a lone server has nothing to do');
is(dump_of('postgres', '--schema-only'), $before, 'and keeps its schema');
fill($allocator);

my ($east, $west) = map { add_database($server, $_, %node) } qw(east west);
$_->sql($SCHEMA) for $east, $west;

subtest 'two shards and their allocator' => sub {
	$east->sql('INSERT INTO authors VALUES (700)');
	is($east->sql($HEALTH), join("\n", map { "unattached_key|public.$_" } qw(authors.id books.id pooled)),
		'sequences are reported until they are confined');
	is($east->sql($ATTACH =~ s/\)$/, dry_run => true)/r), $ALL, 'a dry run lists them');
	is($allocator->sql('SELECT count(*) FROM leaf_alloc'), 0, 'and makes no tag');

	my $schema = dump_of('east', '--schema-only');
	is($_->sql($ATTACH), $ALL, 'a shard attaches') for $east, $west;
	my ($old, $new) = map { s/^ +(START WITH|(NO )?M..VALUE).*\n//gmr } $schema, dump_of('east', '--schema-only');
	is($new, $old, 'which changes only bounds');
	is_deeply([ map { size_of($east, $_) } qw(authors_id_seq books_id_seq pooled) ], [ $SMALL, $LARGE, $LARGE ], 'blocks suit the types');
	cmp_ok((bounds($east, 'authors_id_seq'))[0], '>', 700 + $SMALL, 'the first leaves room above the stored IDs');
	is($east->sql("$ATTACH; $HEALTH"), '', 'nothing is left to do');

	like($allocator->sql($HEALTH), qr/unattached_key\|public.books.id/, 'the allocator reports its own sequences');
	fill($allocator);
	is($allocator->sql($ATTACH), $ALL, 'and confines them');
	fill($east, $west, $allocator);

	is($east->sql('SELECT * FROM leaf_columns'),
		"authors|id|sequence|public.authors.id|0.0000\nbooks|id|sequence|public.books.id|0.0000\npooled||sequence|public.pooled|0.0000",
		'leaf_columns lists them');
	is($east->sql("SELECT currval(pg_get_serial_sequence('books', 'id')) = max(id) FROM books"), 't', 'currval works');
	fails_with($east->attempt('INSERT INTO books VALUES (1)'), '428C9', qr/GENERATED ALWAYS/, 'ALWAYS holds');
	fails_with($east->attempt("SELECT setval('books_id_seq', 1)"), '22003', qr/out of bounds/, 'setval cannot leave the block');
	is($east->sql('BEGIN; TRUNCATE books RESTART IDENTITY; INSERT INTO books DEFAULT VALUES RETURNING id; ROLLBACK'),
		(bounds($east, 'books_id_seq'))[0], 'nor can RESTART IDENTITY');

	$server->sql('CREATE ROLE stranger LOGIN');
	is($server->sql("BEGIN READ ONLY; $ATTACH", db => 'east', user => 'stranger'), '', 'with nothing to do, the hook needs no right');
	is($server->sql('SELECT count(used) FROM leaf_confined_sequences()', db => 'east', user => 'stranger'), 0, 'a stranger cannot count the rows');
	fails_with($server->attempt("SELECT leaf_next_id('public.authors.id')", db => 'east', user => 'stranger'),
		'42501', qr/authors/, 'the tag is closed');
};

subtest 'the end of a block' => sub {
	my ($first, $final) = bounds($east, 'authors_id_seq');

	$east->sql("SELECT setval('authors_id_seq', $first + $SMALL / 100 * 74)");
	is($east->sql("$ATTACH; $HEALTH"), '', 'a block that is 74% used stays');
	$east->sql("SELECT setval('authors_id_seq', $first + $SMALL / 100 * 76)");
	is($east->sql($HEALTH), 'nearly_full|public.authors.id', 'at 76% it is reported');
	is($east->sql("SELECT round(percent_used) FROM leaf_columns WHERE relation = 'authors'::regclass"), 76, 'and measured');
	is($east->sql("BEGIN; $ATTACH; ROLLBACK"), 'authors|id|attached', 'and replaced');
	is((bounds($east, 'authors_id_seq'))[0], $first, 'unless that is rolled back');

	$east->sql("SELECT setval('authors_id_seq', $final)");
	fails_with($east->attempt('INSERT INTO authors DEFAULT VALUES'), '2200H', qr/maximum value/, 'PostgreSQL guards the end');
	is($east->sql("SELECT leaf_attach('authors', 'id', 'sequence'); $HEALTH"), 'public.authors.id', 'attaching the column helps too');
	fill($east, $west);
};

subtest 'two calls at once, beside a client' => sub {
	my ($rival, $client) = map { $server->session(db => 'east') } 1, 2;

	$east->sql("SELECT FROM pg_sequence, setval(seqrelid, seqmax - 900) WHERE seqrelid = 'books_id_seq'::regclass");
	$east->sql('ALTER SEQUENCE books_id_seq CACHE 100');
	fill($client);
	$east->sql('BEGIN');
	$client->sql("BEGIN; SELECT nextval('books_id_seq')");
	$east->submit($ATTACH)->wait_until_blocked;
	$rival->submit("SELECT leaf_attach('books', 'id', 'sequence')")->wait_until_blocked;
	$client->sql('COMMIT');
	is($east->output, 'books|id|attached', 'the first waits for the client');
	is($client->sql($HEALTH), '', 'leaf_health does not wait for it');
	my ($first) = bounds($east, 'books_id_seq');
	$east->sql('COMMIT');
	$rival->output;
	is($client->sql("SELECT nextval('books_id_seq')"), $first, 'the second finds its work done, and the client goes on in the new block');
	$east->sql('ALTER SEQUENCE books_id_seq CACHE 1');
};

subtest 'copies' => sub {
	for ([ restored => dump_of('east') ], [ empty => dump_of('east', '--schema-only') ])
	{
		my $copy = restore(@$_);

		like($copy->sql('SELECT problem FROM leaf_health'), qr/was not given/, "a copy that is $_->[0] is reported");
		is($copy->sql($ATTACH), $ALL, 'and gets blocks of its own');
		fill($copy, $east);
	}

	$west->quit;
	$server->sql("CREATE DATABASE cloned TEMPLATE west; ALTER DATABASE cloned SET leaf.allocator = '$node{'leaf.allocator'}'");
	($west, my $clone) = map { $server->session(db => $_) } qw(west cloned);
	is($clone->sql($ATTACH), $ALL, 'so does one made from a template');
	fill($clone, $west);
};

subtest 'a tool that lifts the bounds' => sub {
	my @bounds = bounds($east, 'books_id_seq');
	my $lift = 'ALTER SEQUENCE books_id_seq NO MINVALUE NO MAXVALUE START 1';

	is($east->sql("$lift; $HEALTH"), 'unattached_key|public.books.id', 'is noticed');
	is($east->sql($ATTACH), 'books|id|attached', 'and undone');
	is_deeply([ bounds($east, 'books_id_seq') ], \@bounds, 'at no cost');
	fill($east);
	$east->sql("$lift RESTART; $ATTACH");
	cmp_ok((bounds($east, 'books_id_seq'))[0], '>', $bounds[1], 'a sequence that has left its block gets another');
	fill($east);
};

subtest 'a renamed table' => sub {
	my @bounds = bounds($east, 'books_id_seq');

	$allocator->sql("SELECT leaf_reserve('public.books.id', 5 * $LARGE)");
	is($east->sql("ALTER TABLE books RENAME TO titles; $ATTACH"), 'titles|id|attached', 'is attached again');
	is_deeply([ bounds($east, 'books_id_seq') ], \@bounds, 'keeps its block');
	is($allocator->sql("SELECT max_id >= (SELECT max_id FROM leaf_alloc WHERE biz_tag = 'public.books.id') FROM leaf_alloc WHERE biz_tag = 'public.titles.id'"),
		't', 'and a new shard would get one above all that the old name has had');
	$east->sql("ALTER TABLE titles RENAME TO books; $ATTACH");
};

subtest "a node that runs its hook before the allocator's" => sub {
	$_->sql('CREATE TABLE grown (id serial PRIMARY KEY)') for $allocator, $east;
	$allocator->sql("SELECT setval('grown_id_seq', 50000000)");
	$east->sql($ATTACH);
	cmp_ok((bounds($east, 'grown_id_seq'))[0], '>', 50_000_000 + $SMALL, "leaves room above the allocator's sequence");
	$_->sql('DROP TABLE grown') for $allocator, $east;
};

subtest 'a widened key' => sub {
	my $use_up = "SELECT FROM pg_sequence, setval(seqrelid, seqmax) WHERE seqrelid = 'authors_id_seq'::regclass";
	my $detail = "SELECT detail FROM leaf_attach_all(generator => 'sequence')";

	$allocator->sql("SELECT leaf_advance_tag('public.authors.id', 2130000000)");
	like($east->sql("$use_up; $detail"), qr/no block is left.*bigint/, 'an integer runs out of blocks');
	$east->sql('ALTER TABLE authors ALTER id TYPE bigint; ALTER SEQUENCE authors_id_seq AS bigint');
	like($east->sql($detail), qr/no block is left/, 'and so does a column that references it');
	is($allocator->sql("SELECT max_id FROM leaf_alloc WHERE biz_tag = 'public.authors.id'"), 2130000000, 'which costs no block');
	is($east->sql("ALTER TABLE books ALTER author TYPE bigint; $ATTACH"), 'authors|id|attached', 'bigint goes on');
	is(size_of($east, 'authors_id_seq'), $LARGE, 'in a large block');
	fill($east, $west);
};

subtest 'what is taken, and what is refused' => sub {
	$east->sql(<<~'SQL');
		CREATE SCHEMA odd;
		CREATE TABLE odd.a_doctrine (id integer PRIMARY KEY);
		CREATE SEQUENCE odd.a_doctrine_id_seq;
		CREATE TABLE odd.b_hibernate (key integer PRIMARY KEY);
		CREATE SEQUENCE odd.b_hibernate_seq INCREMENT 50;
		INSERT INTO odd.b_hibernate VALUES (90000000);
		CREATE SEQUENCE odd.c_typed;
		CREATE DOMAIN odd.key AS integer DEFAULT nextval('odd.c_typed');
		CREATE TABLE odd.typed (id odd.key);
		CREATE TABLE odd.d_parted (id serial) PARTITION BY HASH (id);
		CREATE TABLE odd.part PARTITION OF odd.d_parted FOR VALUES WITH (MODULUS 1, REMAINDER 0);
		CREATE TABLE odd.e_small (id smallserial);
		CREATE SEQUENCE odd.f_cycle CYCLE;
		CREATE SEQUENCE odd.g_down INCREMENT -1;
		CREATE SEQUENCE odd.h_bounded MAXVALUE 999999;
		CREATE SEQUENCE odd.i_leaping AS integer INCREMENT 20000000;
		CREATE SEQUENCE odd.j_padded;
		CREATE TABLE odd.invoices (code text DEFAULT lpad(nextval('odd.j_padded')::text, 6, '0'));
		SQL
	is($east->sql(<<~'SQL'), <<~'ROWS' =~ s/\n$//r, 'each gets its outcome');
		SELECT relation, column_name, outcome, substring(detail FROM ', which (\w+ \w*)|, which cycles')
		FROM leaf_attach_all('{odd}', 'sequence')
		SQL
		odd.a_doctrine|id|attached|
		odd.b_hibernate|key|attached|
		odd.c_typed||attached|
		odd.d_parted|id|attached|
		odd.e_small|id|refused|has too
		odd.f_cycle||refused|
		odd.g_down||refused|counts down
		odd.h_bounded||refused|stays between
		odd.i_leaping||refused|counts in
		odd.j_padded||refused|is only
		ROWS
	is(size_of($east, "odd.$_"), $SMALL, "$_ is sized for its column") for qw(a_doctrine_id_seq b_hibernate_seq c_typed);
	cmp_ok((bounds($east, 'odd.b_hibernate_seq'))[0], '>', 90_000_000, 'and lies above its rows');
	cmp_ok((bounds($east, 'odd.a_doctrine_id_seq'))[0], '<', 2 * $SMALL, 'a refusal costs the others no block');
	is($east->sql("SELECT leaf_attach('odd.invoices', 'code', 'sequence')"), 'odd.j_padded', 'a column can be taken by name');
	fails_with($east->attempt("SELECT leaf_attach('books', 'author', 'sequence')"), '55000', qr/no sequence/, 'if it has a sequence');
	fails_with($east->attempt("SELECT leaf_attach('books', 'id', 'sequence', 'mine')"), '22023', qr/tag/, 'and not with a tag');
	$east->sql('DROP SCHEMA odd CASCADE');

	$east->sql('CREATE TABLE notes (id serial); CREATE TABLE planted (id smallint DEFAULT nextval($$notes_id_seq$$))');
	is($east->sql("ALTER TABLE planted OWNER TO stranger; $ATTACH"), 'notes|id|attached', "a stranger's default has no say");
	is($east->sql('SELECT count(*) FROM leaf_block'), 4, 'dropped sequences are forgotten');
	$east->sql('DROP TABLE planted, notes');

	my $stripe = add_database($server, 'stripe', 'leaf.id_increment' => 2, 'leaf.id_offset' => 1);
	fails_with($stripe->attempt($ATTACH), '0A000', qr/id_increment/, 'a stripe has no blocks');
};

subtest 'leaving a block' => sub {
	is($west->sql("SELECT DISTINCT outcome FROM leaf_attach_all()"), 'refused', 'a hook with another generator drops no confined sequence');
	$west->sql("SELECT leaf_attach('books', 'id')");
	fill($west, $east);

	my $next = $east->sql("SELECT nextval('books_id_seq') + 1");
	is($east->sql("SELECT leaf_detach('books', 'id')"), 'books_id_seq', 'detach keeps the sequence');
	is_deeply([ bounds($east, 'books_id_seq') ], [ 1, ~0 >> 1 ], 'without its bounds');
	is($east->sql("SELECT nextval('books_id_seq'); $HEALTH"), "$next\nunattached_key|public.books.id", 'which goes on, and is reported');
	is($east->sql('SELECT relation, outcome FROM leaf_detach_all(); SELECT count(*) FROM leaf_columns'),
		"authors|detached\npooled|detached\n0", 'detach-all takes the rest');
};

nothing_repeated();
done_testing();
