# leaf puts few internal functions into its schema, and does not mind that
# schema being renamed.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $node = start_node('main', extension => 0);
$node->sql('CREATE ROLE keeper LOGIN; CREATE ROLE clerk; CREATE DATABASE shop OWNER keeper');

my $keeper = $node->session(db => 'shop', user => 'keeper');
$keeper->sql('CREATE SCHEMA first_home; CREATE EXTENSION leaf SCHEMA first_home');

my $functions = "FROM pg_proc WHERE pronamespace = 'first_home'::regnamespace";
my $is_internal = "obj_description(oid, 'pg_proc') LIKE 'internal:%'";

my @internal = split /\n/, $keeper->sql("SELECT oid::regprocedure $functions AND $is_internal");
ok(@internal > 0 && @internal <= 30, 'at most 30 functions are internal') or diag join "\n", @internal;

is($keeper->sql("SELECT proname $functions AND concat(prosrc, proconfig) ~ 'first_home'"),
	'', "no function has the schema's name in its text");

# Each statement with what it gives, or the SQLSTATE with which it fails.  They
# end as they began, and "S." stands for the schema.
my @tour = map { [ split /\s+-- / ] } split /\n/, <<~'SQL';
	SELECT S.leaf_create_tag('order', 5)
	SELECT S.leaf_create_tag('order')                                      -- 42710
	SELECT S.leaf_create_tag('')                                           -- 22023
	SELECT S.leaf_next_id('order'), S.leaf_last_id('order')                -- 5|5
	SELECT upper(r) - lower(r) FROM S.leaf_reserve('order', 7) r           -- 7
	SELECT S.leaf_advance_tag('order', 9000)
	SELECT S.leaf_next_id('order')                                         -- 9000
	UPDATE S.leaf_alloc SET max_id = 1                                     -- 22023
	SELECT S.leaf_restart_tag('order', 1)
	SELECT S.leaf_next_id('order')                                         -- 1
	SELECT next_id FROM S.leaf_segments                                    -- 2
	SELECT S.leaf_grant_tag('order', 'clerk'), S.leaf_revoke_tag('order', 'clerk')
	SELECT S.leaf_grant_admin('clerk'), S.leaf_revoke_admin('clerk')
	SELECT S.leaf_grant_node('clerk'), S.leaf_revoke_node('clerk')
	SELECT S.leaf_forget_tag('order')
	INSERT INTO S.leaf_worker VALUES (7, 'billing', 'infinity')
	TRUNCATE S.leaf_worker
	SELECT worker_id FROM S.snowflake_decode(S.snowflake_next_id())        -- 0
	SELECT worker_id_source FROM S.snowflake_status                        -- default
	SELECT S.snowflake_min_id(S.snowflake_timestamp(4194305))              -- 4194304
	SELECT S.snowflake_make_id(S.snowflake_timestamp(0), 1, 2)             -- 4098
	SELECT S.snowflake_expires_at(S.make_snowflake_layout('today')) > now() -- t
	SELECT S.snowflake_reset_clock()                                       -- 42501
	SELECT S.leaf_uuid_timestamp(S.leaf_uuidv7()) IS NOT NULL              -- t
	SELECT S.leaf_uuid_min(now()) <= S.leaf_uuidv7(now())                  -- t
	SELECT S.leaf_unscramble(S.leaf_scramble(7, 'key'), 'key')             -- 7
	SELECT S.leaf_from_base32(S.leaf_to_base32(7))                         -- 7
	SELECT S.leaf_decode_id(S.leaf_encode_id(7, 'key'), 'key')             -- 7
	SELECT S.leaf_to_ulid(S.leaf_from_ulid(repeat('7', 26))) ~ '^7+$'      -- t
	SELECT S.leaf_to_typeid(S.leaf_from_typeid(repeat('7', 26)), '') ~ '^7+$' -- t
	SELECT S.leaf_join('')                                                 -- 42501
	SELECT S.leaf_leave()                                                  -- 42501
	SELECT S.leaf_next_scoped_id('order', 'north')                         -- 1
	SELECT S.leaf_next_number('order')                                     -- 1
	CREATE TABLE bills (id serial, shop text, number bigint, local_id bigint)
	CREATE TRIGGER n BEFORE INSERT ON bills FOR EACH ROW EXECUTE FUNCTION S.leaf_assign_number('number', 'order')
	CREATE TRIGGER i BEFORE INSERT ON bills FOR EACH ROW EXECUTE FUNCTION S.leaf_assign_id('local_id', 'order', 'shop')
	SELECT S.leaf_attach('bills', 'id')                                    -- public.bills.id
	INSERT INTO bills (shop) VALUES ('north') RETURNING *                  -- 1|north|2|2
	INSERT INTO bills VALUES (5000, 'south')
	SELECT action FROM S.leaf_sync('bills')                                -- advanced
	SELECT S.leaf_follow('bills', 'id')
	SELECT S.leaf_detach('bills', 'id')                                    -- bills_id_seq
	DROP TABLE bills
	CREATE TABLE notes (id bigserial PRIMARY KEY)
	SELECT outcome FROM S.leaf_attach_all()                                -- attached
	INSERT INTO notes VALUES (40)
	SELECT S.leaf_next_key('public.notes.id')                              -- 41
	SELECT next_id FROM S.leaf_rewind('notes')                             -- 41
	SELECT biz_tag FROM S.leaf_columns                                     -- public.notes.id
	SELECT count(*) FROM S.leaf_health                                     -- 0
	SELECT relation FROM S.leaf_detach_all()                               -- notes
	DROP TABLE notes
	SELECT S.leaf_drop_tag('order')
	SELECT S.leaf_drop_tag('order')                                        -- 42704
	TRUNCATE S.leaf_alloc, S.leaf_counter
	SQL

# The type's support functions are not called by name.
my $statements = join "\n", map { $_->[0] } @tour;
my @public = split /\n/, $keeper->sql("SELECT proname $functions AND NOT $is_internal AND proname !~ '^snowflake_layout_'");
is_deeply([ grep { $statements !~ /\bS\.$_\(/ } @public ], [], 'the tour calls every other function');

# Returns the steps that went wrong.
sub take_tour
{
	my ($session, $schema) = @_;
	my @wrong;

	for my $step (@tour)
	{
		my ($statement, $expected) = @$step;
		my $result = $session->attempt($statement =~ s/\bS\./$schema./gr);
		my $outcome = $result->{sqlstate} || $result->{out} =~ s/\A\|\z//r;

		push @wrong, "$statement gave $outcome $result->{message}" if $outcome ne ($expected // '');
	}
	return join "\n", @wrong;
}

is(take_tour($keeper, 'first_home'), '', 'everything works outside the search path');

$keeper->sql(<<~'SQL');
	ALTER SCHEMA first_home RENAME TO "Second Home";
	CREATE SCHEMA first_home;
	SQL
is(take_tour($keeper, '"Second Home"'), '', 'and after a rename, in a session that knew the old name');
is(take_tour($node->session(db => 'shop', user => 'keeper'), '"Second Home"'), '', 'and in a new one');

$keeper->sql(<<~'SQL');
	CREATE TABLE orders (id bigserial PRIMARY KEY);
	SELECT "Second Home".leaf_attach_all();
	INSERT INTO orders DEFAULT VALUES;
	ALTER SCHEMA "Second Home" RENAME TO third_home;
	INSERT INTO orders VALUES (70000);
	SQL
is($keeper->sql('INSERT INTO orders DEFAULT VALUES RETURNING id'), 70001, 'attached columns are still followed');

done_testing();
