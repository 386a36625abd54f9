# What the last release added comes through whole: closed tags, administrators,
# scopes, counters, followed keys and a node's floors.

use strict;
use warnings FATAL => 'all';

use lib 'test/release';

use LeafTest;
use LeafTest::Fleet;
use Release;
use Test::More;

my $server = start_allocator('main', running('released'));

$server->sql(join ';', map { "CREATE ROLE $_ LOGIN" } qw(keeper admin clerk stranger));
$server->sql('CREATE DATABASE office OWNER keeper STRATEGY file_copy');
$server->sql(<<~'SQL', db => 'office', user => 'keeper');
	CREATE EXTENSION leaf;
	SELECT leaf_grant_admin('admin');

	SELECT leaf_create_tag('secret', 500), leaf_revoke_tag('secret', 'public'), leaf_grant_tag('secret', 'clerk');
	SELECT leaf_next_scoped_id('secret', 'acme');

	SELECT leaf_create_tag('ticket', step => 10);
	CREATE TABLE documents (tenant text, id bigint, number bigint, UNIQUE (tenant, id), UNIQUE (tenant, number));
	CREATE TRIGGER id BEFORE INSERT ON documents FOR EACH ROW EXECUTE FUNCTION leaf_assign_id('id', 'ticket', 'tenant');
	CREATE TRIGGER number BEFORE INSERT ON documents
	    FOR EACH ROW EXECUTE FUNCTION leaf_assign_number('number', 'invoice', 'tenant');
	INSERT INTO documents SELECT 'a/b\c' FROM generate_series(1, 27);
	DELETE FROM documents WHERE number > 20;

	CREATE TABLE serials (id serial PRIMARY KEY);
	CREATE TABLE identities (id bigint GENERATED ALWAYS AS IDENTITY);
	CREATE TABLE parts (id bigserial PRIMARY KEY) PARTITION BY HASH (id);
	CREATE TABLE part PARTITION OF parts FOR VALUES WITH (MODULUS 1, REMAINDER 0);
	SELECT leaf_attach_all();
	INSERT INTO serials VALUES (7000);
	INSERT INTO identities VALUES (7000);
	INSERT INTO parts VALUES (7000);
	GRANT ALL ON documents, serials, identities, parts TO clerk;
	SQL

$server->sql("SELECT leaf_create_tag('order', step => 10)");
take(add_database($server, 'branch', 'leaf.allocator' => address($server)), $ORDER, 100);
$server->wait_for_no_worker;

my $contents = <<~'SQL';
	SELECT biz_tag, step, max_step FROM leaf_alloc ORDER BY 1;
	SELECT * FROM leaf_grant ORDER BY 1, 2;
	SELECT relation::text, column_name, generator, biz_tag FROM leaf_columns ORDER BY 1;
	SQL
my $before = $server->sql($contents, db => 'office');
my $floors = $server->sql('TABLE leaf_floor', db => 'branch');
my %dump = map { $_ => dump_of($server, $_) } qw(office branch);

# What each database has drawn so far
my %last = map { $_ => { id => 27, number => 27, key => 7000 } } qw(office restored);

sub check_office
{
	my ($db, $when) = @_;
	my %as = map { $_ => $server->session(db => $db, user => $_) } qw(keeper admin clerk stranger);
	my $drawn = $last{$db};

	is($as{keeper}->sql($contents), $before, "$when: tags, grants and columns are as they were");

	for my $draw ("leaf_next_id('secret')", "leaf_next_scoped_id('secret', 'acme')")
	{
		is(join(' ', map { $as{$_}->attempt("SELECT $draw")->{sqlstate} || 'draws' } qw(clerk stranger)),
			'draws 42501', "$when: $draw is closed");
	}
	is($as{admin}->attempt("SELECT leaf_advance_tag('secret', 900), leaf_create_tag('x'), leaf_drop_tag('x')")->{err},
		'', "$when: an administrator administers");

	my ($id, $number) = split /\|/, $as{clerk}->sql(q{INSERT INTO documents VALUES ('a/b\c') RETURNING id, number});
	cmp_ok($id, '>', $drawn->{id}, "$when: a scope goes on above its deleted rows");
	is($number, ++$drawn->{number}, "$when: a counter goes on without a gap");
	$drawn->{id} = $id;

	for my $table (qw(serials identities parts))
	{
		my $insert = "INSERT INTO $table DEFAULT VALUES RETURNING id";
		my $imported = $drawn->{key} + 100_000;

		cmp_ok($as{clerk}->sql($insert), '>', $drawn->{key}, "$when: $table goes on above its rows");
		my ($next, $lastval) = split /\n/, $as{clerk}->sql("INSERT INTO $table VALUES ($imported); $insert; SELECT lastval()");
		ok($next > $imported && $lastval == $next, "$when: and is followed") or diag "$next and $lastval after $imported";
	}
	$drawn->{key} += 100_000;
	is($as{keeper}->sql('SELECT * FROM leaf_health'), '', "$when: all is well") if version_of($as{keeper}) eq version_in('new');
	return;
}

switch_build($server, 'new');
check_office('office', 'before the update');
update_leaf($server, db => 'office', user => 'keeper');
check_office('office', 'after the update');
$server->crash_restart;
check_office('office', 'after the update and a crash');

$server->sql('CREATE DATABASE restored OWNER keeper STRATEGY file_copy');
$server->sql($dump{office}, db => 'restored');
check_office('restored', 'a restored dump');

$server->sql("CREATE DATABASE restored_branch STRATEGY file_copy");
$server->sql($dump{branch}, db => 'restored_branch');
$server->sql("ALTER DATABASE restored_branch SET leaf.allocator = '@{[ address($server) ]}'");
update_leaf($server, db => $_) for qw(postgres branch);
$server->sql("SELECT leaf_restart_tag('order', 1)");

for my $db (qw(branch restored_branch))
{
	is($server->sql('TABLE leaf_floor', db => $db), $floors, "$db has its floors");
	fails_with($server->attempt("SELECT $ORDER", db => $db), '55000', qr/is behind IDs/, 'and respects them');
}

done_testing();
