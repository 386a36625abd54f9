# On a new timeline each tag advances once, by leaf.failover_skip, before it hands
# out an ID.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use LeafTest::Fleet;
use Test::More;

my $primary = start_node('primary', conf => "max_prepared_transactions = 1\nleaf.failover_skip = 3");
my $create = 'INSERT INTO leaf_alloc (biz_tag, step, max_step)';

sub draw
{
	my ($client, $tag, %connection) = @_;
	return $client->sql("SELECT leaf_next_id('$tag')", %connection);
}

sub promoted_copy
{
	my ($node, $name, %options) = @_;
	my $copy = $node->start_standby($name, %options);

	$copy->promote;
	return $copy;
}

# Every tag is at 1, so the first ID after a skip is its distance plus one.
$primary->sql(<<~"SQL");
	$create SELECT tag, 100, 1000
	FROM unnest('{drawn,block,held,undone,edited,restarted,locked,idle,narrow,referenced}'::text[]) tag;
	$create VALUES ('large step', 5000, 1000);
	CREATE TABLE narrow (wide bigint DEFAULT leaf_next_id('narrow'), id smallint DEFAULT leaf_next_id('narrow'));
	CREATE TABLE referenced (id bigint PRIMARY KEY DEFAULT leaf_next_id('referenced'), parent smallint REFERENCES referenced);
	$create SELECT tag, 100, 1000 FROM unnest('{drawn:scope,no parent:scope}'::text[]) tag;
	CREATE ROLE node LOGIN;
	BEGIN;
	SELECT FROM leaf_alloc WHERE biz_tag = 'locked' FOR UPDATE;
	PREPARE TRANSACTION 'lock';
	SQL
add_database($primary, 'stripe', 'leaf.id_increment' => 4, 'leaf.id_offset' => 1)
  ->sql("$create VALUES ('drawn', 100, 1000)");
add_database($primary, 'ids')
  ->sql("$create VALUES ('drawn', 100, 1000), ('drawn:scope', 100, 1000); SELECT leaf_grant_node('node')");
add_database($primary, 'shard', 'leaf.allocator' => address($primary, dbname => 'ids'))
  ->sql("SELECT $SNOWFLAKE");

fails_with($primary->attempt("LOAD 'leaf'; SET leaf.failover_skip = 0"),
	'55P02', qr/cannot be changed now/, 'the setting belongs to the configuration file');

my $second = promoted_copy($primary, 'second');
my $third = promoted_copy($second, 'third');
my $client = $second->session;

is($client->sql("BEGIN; SELECT FROM leaf_alloc WHERE biz_tag = 'held' FOR UPDATE; SELECT leaf_next_id('held'); COMMIT"),
	3001, "a transaction that holds a tag's row skips before it draws");
$client->sql("BEGIN; SELECT leaf_advance_tag('undone', 2); ROLLBACK");
$client->sql("UPDATE leaf_alloc SET description = 'new' WHERE biz_tag = 'edited'");
$client->sql("SELECT leaf_restart_tag('restarted', 7)");
is(draw($client, 'drawn'), 3001, 'a tag skips the setting times max_step, though another is locked');
is(draw($client, 'undone'), 3001, 'a rollback does not lose the skip');
is(draw($client, 'edited'), 3001, 'nor does an edit');
is(draw($client, 'restarted'), 7, 'a restart is taken at its word');
is($client->sql("SELECT leaf_reserve('block', 10)"), '[3001,3011)', 'a block skips too');
is(draw($client, 'large step'), 15_001, 'step counts if it is the greater');
is(draw($client, 'narrow'), 328, 'the skip is at most 1% of the narrowest column');
is(draw($client, 'referenced'), 328, 'which may be a foreign key');
is(draw($second, 'drawn', db => 'stripe'), 12_001, 'a stripe skips as many IDs of its own');

$client->sql("$create VALUES ('new', 100, 1000)");
is(draw($client, 'new'), 1, 'a tag made on the new timeline starts where it was told to');
$second->wait_for("SELECT max_id = 3001 FROM leaf_alloc WHERE biz_tag = 'idle'");
pass('a tag that nobody draws from advances in the background');

# The skip of one tag is still due, and must outlast the crash.
$second->crash_restart;
is(draw($second, 'drawn'), 3101, 'no tag skips twice');
$second->sql("ROLLBACK PREPARED 'lock'");
is(draw($second, 'locked'), 3001, 'the locked tag skips once it is free');
is(draw($second, 'idle'), 3001, 'and the idle one no more');
$second->stop;

is(draw($third, 'drawn'), 6001, 'two timelines without a draw count twice');
$third->stop;

my $default = promoted_copy($primary, 'default', conf => 'leaf.failover_skip = -1');
is(draw($default, 'drawn'), 16_001, 'by default a tag skips 16 segments');
is(draw($default, 'narrow'), 33, 'on a lone server at most 0.1% of its narrowest column');
is(draw($default, 'drawn:scope'), 1601, 'and a scope 16 times its step');
is(draw($default, 'no parent:scope'), 16_001, 'a colon alone makes no scope');
is(draw($default, 'drawn', db => 'stripe'), 64_001, 'a stripe skips by default');
is(draw($default, 'drawn:scope', db => 'ids'), 16_001, "an allocator's scopes skip in full");

$default->sql('CREATE DATABASE restored STRATEGY file_copy');
draw($default, 'drawn', db => 'ids');
my $ids_max_id = $default->sql("SELECT max_id FROM leaf_alloc WHERE biz_tag = 'drawn'", db => 'ids');
$default->sql($primary->sql("\\! pg_dump --dbname=\"${\ $default->connstr('ids')}\""), db => 'restored');
is(draw($default, 'drawn', db => 'restored'), $ids_max_id, 'a restored dump is no new timeline');
$default->stop;

my $synchronous = promoted_copy($primary, 'synchronous',
	conf => "leaf.failover_skip = -1\nsynchronous_standby_names = 'follower'");
my $follower = $synchronous->start_standby('follower');
is(draw($synchronous, 'drawn'), 1, 'with a synchronous standby the default is no skip');
is(draw($synchronous, 'drawn', db => 'ids'), 16_001, 'except on an allocator');
$_->stop for $synchronous, $follower;

is(draw(promoted_copy($primary, 'off', conf => 'leaf.failover_skip = 0'), 'drawn', db => 'ids'),
	1, '0 turns the skip off');

$primary->crash_restart;
is(draw($primary, 'drawn'), 1, 'a crash is no new timeline');

done_testing();
