# Connections run a random history over followed keys of each kind.  No ID may come
# twice, and none at or below one that is stored, committed or not.
#
# LEAF_SEED and LEAF_STEPS choose another history.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use List::Util qw(max pairs);
use Test::More;

my $seed = $ENV{LEAF_SEED} // 1;
my $steps = $ENV{LEAF_STEPS} // 600;

my $node = start_node('main', conf => "autovacuum = off\nleaf.idle_timeout = 150ms");

# All but the first are too large to be read at each range.
my %keys = (plain => ', PRIMARY KEY (id))', bare => ')', pair => ', PRIMARY KEY (k, id))', parted => ', PRIMARY KEY (k, id)) PARTITION BY LIST (k)');
my @tables = sort keys %keys;

$node->sql(
	join ';', 'CREATE ROLE ann', 'CREATE ROLE bob',
	(map { "CREATE TABLE $_ (id bigserial, k integer DEFAULT 0 $keys{$_}" } @tables),
	'CREATE TABLE parted_0 PARTITION OF parted FOR VALUES IN (0)',
	(map { "INSERT INTO $_ (k) SELECT 0 FROM generate_series(1, 5000)" } @tables),
	'SELECT leaf_attach_all()');

my %top = map { $_ => 5000 } @tables;    # the highest ID that has been used in any way
my (%drawn, @clients, @history, @faults);
my ($checked, $partitions) = (0, 0);

sub pick
{
	my (@choices) = @_;
	return $choices[ int rand @choices ];
}

sub connect_clients
{
	@clients = map { { name => $_, session => $node->session } } qw(A B C);
	return;
}

sub run
{
	my ($client, $sql) = @_;

	push @history, "$client->{name}: $sql";
	return $client->{session}->sql($sql);
}

sub end_transaction
{
	my ($client) = @_;

	run($client, pick(qw(COMMIT COMMIT ROLLBACK))) if $client->{in_transaction};
	delete @$client{qw(in_transaction has_savepoint has_locks)};
	return;
}

# Nobody may wait, so others end their transactions, and rest until this one ends.
sub alter
{
	my ($client, $sql) = @_;

	end_transaction($_) for grep { $_ != $client } @clients;
	run($client, $sql);
	$client->{has_locks} = $client->{in_transaction};
	return;
}

sub new_ids
{
	my ($table, $count) = @_;
	my $first = $top{$table} + pick(1, 1, 2, 40, 3000);

	$top{$table} = $first + $count - 1;
	return ($first, $top{$table});
}

# A column is not followed while it lacks its default, or while it has neither its
# trigger nor an index.
sub is_followed
{
	my ($client, $table) = @_;

	return $client->{session}->sql(<<~"SQL") eq 't';
		SELECT atthasdef AND (tgenabled <> 'D' OR '$table' = 'plain')
		FROM pg_attribute, pg_trigger WHERE attrelid = '$table'::regclass AND attname = 'id' AND tgrelid = attrelid
		SQL
}

sub draw
{
	my ($client, $table) = @_;
	my $is_followed = is_followed($client, $table);
	my @witnesses = grep { $_ == $client || $_->{in_transaction} } @clients;
	my $stored = max map { $_->{session}->sql("SELECT max(id) FROM $table") } @witnesses;
	my $id = run($client, "SELECT leaf_next_id('public.$table.id')");

	push @faults, "$table: $id came twice" if $drawn{$table}{$id}++;
	push @faults, "$table: $id is not above the stored $stored" if $is_followed && $id <= $stored;
	$top{$table} = max($top{$table}, $id);
	$checked += $is_followed;
	return if !$is_followed || @faults;

	$id = run($client, "INSERT INTO $table DEFAULT VALUES RETURNING id");
	push @faults, "$table: $id came twice" if $drawn{$table}{$id}++;
	$top{$table} = max($top{$table}, $id);
	return;
}

sub supply
{
	my ($client, $table) = @_;
	my ($first, $last) = new_ids($table, pick(1, 3));

	run($client, pick("INSERT INTO $table SELECT generate_series($first, $last)", "COPY $table (id) FROM PROGRAM 'seq $first $last'"));
	return;
}

sub step_transaction
{
	my ($client) = @_;

	if (!$client->{in_transaction})
	{
		run($client, 'BEGIN');
		$client->{in_transaction} = 1;
	}
	elsif (rand() < 0.5)
	{
		run($client, $client->{has_savepoint} ? pick('ROLLBACK TO s; RELEASE s', 'RELEASE s') : 'SAVEPOINT s');
		$client->{has_savepoint} = !$client->{has_savepoint};
	}
	else
	{
		end_transaction($client);
	}
	return;
}

# The change is undone after a few steps that others are kept from.
sub for_a_while
{
	my ($client, $table, $change, $undo) = @_;

	alter($client, "ALTER TABLE $table $change");
	pick(\&supply, \&supply, \&draw, \&step_transaction)->($client, $table) for 0 .. rand 4;
	alter($client, "ALTER TABLE $table $undo");
	return;
}

sub attach_partition
{
	my ($client) = @_;
	my ($first, $last) = new_ids('parted', pick(10, 4000));
	my $k = ++$partitions;

	alter($client, "CREATE TABLE parted_$k (LIKE parted); INSERT INTO parted_$k SELECT generate_series($first, $last), $k");
	draw($client, 'parted') if rand() < 0.5;
	$last = (new_ids('parted', 1))[0];
	run($client, "INSERT INTO parted_$k VALUES ($last, $k)");
	alter($client, "ALTER TABLE parted ATTACH PARTITION parted_$k FOR VALUES IN ($k)");
	return;
}

sub between_transactions
{
	my ($what, $action) = @_;

	end_transaction($_) for @clients;
	push @history, $what;
	$action->();
	return;
}

my $set_default = sub { "ALTER id SET DEFAULT leaf_next_key('public.$_[0].id')" };
my @actions = map { ($_->value) x $_->key } pairs(
	70 => \&draw,
	30 => \&supply,
	40 => \&step_transaction,
	8 => sub { for_a_while(@_, 'DISABLE TRIGGER ALL', pick('ENABLE TRIGGER ALL', "ENABLE ALWAYS TRIGGER leaf_follow_$_[1]_id")) },
	8 => sub { for_a_while(@_, 'ALTER id DROP DEFAULT', $set_default->($_[1])) },
	6 => sub { alter($_[0], "ALTER TABLE $_[1] OWNER TO " . pick(qw(ann bob CURRENT_USER))) },
	4 => \&attach_partition,
	4 => sub { between_transactions('reconnect', \&connect_clients) },
	4 => sub { between_transactions('freeze', sub { $node->sql('VACUUM FREEZE leaf_alloc, pg_trigger, pg_attrdef') }) },
	1 => sub { between_transactions('idle', sub { $node->wait_for('SELECT count(*) = 0 FROM leaf_buffers()') }) },
	1 => sub { between_transactions('restart', sub { $node->restart; connect_clients() }) },
	1 => sub { push @history, 'crash'; $node->crash_restart; connect_clients() });

srand $seed;
connect_clients();
for (1 .. $steps)
{
	my ($holder) = grep { $_->{has_locks} } @clients;

	pick(@actions)->($holder // pick(@clients), pick(@tables));
	last if @faults;
}

is("@faults", '', "history $seed keeps the rule") or diag join "\n", @history[ max(0, $#history - 40) .. $#history ];
cmp_ok($checked, '>', $steps / 5, 'in many draws');

done_testing();
