# Replication lowers nothing in any of leaf's tables, however often a tool leaves
# their triggers as ordinary ones: not on that subscriber, nor on one beyond it.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $conf = 'wal_retrieve_retry_interval = 10ms';
my ($publisher, $middle, $last) = map { start_node($_, allows_streaming => 'logical', conf => $conf) } qw(publisher middle last);

# How to write a row, and the value that must not fall
my $second = "to_timestamp(%d) + interval '100 years'";
my %tables = (
	leaf_alloc => [ "(biz_tag, max_id) VALUES ('a', %d)", 'max_id', '%d' ],
	leaf_counter => [ "VALUES ('a', 's', %d)", 'last_number', '%d' ],
	leaf_floor => [ "VALUES ('a', %d)", 'floor_id', '%d' ],
	leaf_worker => [ "VALUES (1, 'a', $second)", 'leased_until', $second ]);

sub subscribe
{
	my ($subscriber, $source) = @_;
	my $connstr = $source->connstr('postgres');

	$source->sql('CREATE PUBLICATION everything FOR ALL TABLES');
	$subscriber->sql("CREATE SUBSCRIPTION s CONNECTION \$\$$connstr\$\$ PUBLICATION everything WITH (disable_on_error)");
	$subscriber->wait_for("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");
	return;
}

# Waits for the change to reach the end of the chain, or to halt a subscription.
sub publish
{
	my ($sql) = @_;
	my $mark = $publisher->sql("$sql; INSERT INTO marks DEFAULT VALUES RETURNING id");

	wait_until(
		'the change has arrived',
		sub {
			$last->sql("SELECT 1 FROM marks WHERE id = $mark")
			  || grep { $_->sql('SELECT subenabled FROM pg_subscription') eq 'f' } $middle, $last;
		});
	return;
}

sub reset_triggers
{
	my ($table) = @_;

	$middle->sql("ALTER TABLE $table DISABLE TRIGGER ALL; ALTER TABLE $table ENABLE TRIGGER ALL");
	return;
}

sub values_are
{
	my ($table, $name, @expected) = @_;
	my (undef, $column, $value) = @{ $tables{$table} };

	is(join(' ', map { $_->sql("SELECT n FROM $table, generate_series(1, 9) n WHERE $column = " . $value =~ s/%d/n/r) } $middle, $last),
		"@expected", "$table: $name");
	return;
}

$_->sql('CREATE TABLE marks (id serial PRIMARY KEY)') for $publisher, $middle, $last;
subscribe($middle, $publisher);
for my $table (sort keys %tables)
{
	$middle->sql(sprintf "INSERT INTO $table $tables{$table}[0]", 5);
	$last->sql(sprintf "INSERT INTO $table $tables{$table}[0]", 7);
}
subscribe($last, $middle);

for my $table (sort keys %tables)
{
	my ($row, $column, $value) = @{ $tables{$table} };

	reset_triggers($table);
	publish(sprintf "INSERT INTO $table $row", 1);
	values_are($table, 'a row that is there already keeps its value', 5, 7);

	reset_triggers($table);
	publish(sprintf "UPDATE $table SET $column = $value", 2);
	values_are($table, 'so does one that is updated to less', 5, 7);

	reset_triggers($table);
	publish(sprintf "UPDATE $table SET $column = $value", 6);
	values_are($table, 'a greater value is taken', 6, 7);
}

$middle->sql("SELECT leaf_revoke_tag('a', 'public')");
reset_triggers('leaf_grant');
publish("SELECT leaf_revoke_tag('a', 'public')");
is($middle->sql('SELECT subenabled FROM pg_subscription'), 't', 'a grant that is there already halts nothing');

# Tools other than a subscription mark their sessions like this.
my $tool = $last->session;
my $lower = 'UPDATE leaf_counter SET last_number = 1';
$last->sql('ALTER TABLE leaf_counter ENABLE TRIGGER ALL');
$tool->sql(<<~'SQL');
	SELECT pg_replication_origin_create('tool'), pg_replication_origin_session_setup('tool');
	SET session_replication_role = replica;
	SQL
like($tool->attempt($lower)->{err}, qr/55000.*leaf_counter/, "another tool's change is refused once");
is($tool->sql("$lower RETURNING last_number"), 7, 'and is merged when it comes again');
is($tool->sql("SELECT leaf_next_number('b')"), 1, "leaf's own writes pass in such a session");
is($tool->sql("BEGIN; ALTER TABLE leaf_counter DISABLE TRIGGER ALL; $lower WHERE biz_tag = 'a' RETURNING last_number; ROLLBACK"),
	1, 'as do those of a transaction that disables the triggers itself');

done_testing();
