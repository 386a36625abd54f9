# Faults that administrators and their tools cause, while all seems well.

package Torture::Faults::Tools;

use strict;
use warnings FATAL => 'all';

use parent 'Torture::Faults::Family';

use IPC::Run;
use LeafTest;
use Torture::Random;
use Torture::Schema;

sub weights
{
	my ($self) = @_;

	return (
		(map { ("update_$_" => 0) } qw(allocator node unshared_database)),
		pg_repack => $self->{cluster}->has_repack ? 1 : 0,
		rewrite_table => 2,
		disable_triggers => 3,
		repoint_node => 2);
}

# A node has what is new only when its allocator is updated too, in whichever order.
sub _update_shared_database
{
	my ($self, $server) = @_;
	my ($primary, undef, $node) = $self->{cluster}->servers;

	Torture::Schema::update($server, 'postgres');
	Torture::Schema::announce_update($primary, 'postgres') if $server == $primary;
	Torture::Schema::announce_update($node, 'postgres') if ++$self->{updated} == 2;
	return;
}

sub update_allocator { return $_[0]->_update_shared_database($_[0]{cluster}->primary) }
sub update_node { return $_[0]->_update_shared_database($_[0]{cluster}->node) }

sub update_unshared_database
{
	my ($self) = @_;

	Torture::Schema::update($self->{cluster}->primary, 'alone');
	Torture::Schema::announce_update($self->{cluster}->primary, 'alone');
	return;
}

# Returns a server, a database and one of leaf's tables that is written there.
sub _busy_table
{
	my ($self) = @_;
	my ($primary, undef, $node) = $self->{cluster}->servers;
	my ($server, $db, $table) = @{ one_of(
			(map { [ $primary, $_, 'leaf_alloc' ] } @Torture::Schema::DATABASES, 'postgres'),
			(map { [ $primary, 'postgres', $_ ] } qw(leaf_worker leaf_counter)),
			[ $node, 'postgres', 'leaf_floor' ]) };

	return ($server, $db, $table);
}

# pg_repack replays what was written while it waited for an open transaction.
#
# Its clean-up can deadlock with a writer of any table that has rolled back to a
# savepoint, and so kept the lock on the sequence of pg_repack's log alone.
sub pg_repack
{
	my ($self) = @_;
	my ($server, $db, $table) = $self->_busy_table;
	my $session = $server->session(db => $db);
	my $file = "SELECT pg_relation_filenode('$table')";
	my $before = $session->sql($file);
	my $output = '';

	$self->expect_delays;
	$self->{crowd}->expect($server, '40P01');
	$session->sql('CREATE EXTENSION IF NOT EXISTS pg_repack; BEGIN; SELECT pg_current_xact_id()');
	my $repack = IPC::Run::start(
		[ 'pg_repack', '--host', $server->host, '--port', $server->port, '--no-analyze', "--table=$table", $db ],
		'&>', \$output, IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));

	$repack->pump while $repack->pumpable && $output !~ /Waiting for/;
	$session->sql('COMMIT');
	my $has_cleaned_up = $repack->finish;

	die "pg_repack did not replace $table: $output" if $session->sql($file) == $before;
	return if $has_cleaned_up;

	die "pg_repack failed: $output" unless $output =~ /deadlock detected.*repack_drop/s;
	wait_until('what pg_repack left is gone', sub { !$session->attempt('DROP EXTENSION pg_repack CASCADE')->{sqlstate} });
	return;
}

sub rewrite_table
{
	my ($self) = @_;
	my ($server, $db, $table) = $self->_busy_table;
	my @ways = ("VACUUM FULL $table", "CLUSTER $table USING ${table}_pkey");

	$self->expect_delays;
	push @ways, ("REPACK (CONCURRENTLY) $table") x 2 if $server->sql('SHOW server_version_num') >= 190000;
	$server->sql(one_of(@ways), db => $db);
	return;
}

# As Rails does around its fixtures, in one transaction or in three.  Only a quiet
# tag is sure to have stale buffers left afterwards.
sub disable_triggers
{
	my ($self) = @_;
	my $db = one_of(@Torture::Schema::DATABASES);
	my ($tool, $client) = map { $self->{crowd}->visitor($self->{cluster}->primary, $db) } 1, 2;
	my ($busy_tag, $gap) = (one_of(qw(small growing)), size_up_to(1e6));
	my ($begin, $commit) = chance(0.5) ? ('BEGIN; LOCK leaf_alloc IN EXCLUSIVE MODE', 'COMMIT') : ('', '');

	$self->expect_delays;
	$client->draw_one('quiet');
	$tool->sql("$begin; ALTER TABLE leaf_alloc DISABLE TRIGGER ALL");
	my %at_least = split /[|\n]/,
	  $tool->sql("UPDATE leaf_alloc SET max_id = max_id + $gap WHERE biz_tag IN ('quiet', '$busy_tag') RETURNING biz_tag, max_id");
	my $act = $tool->witness;

	$tool->sql("ALTER TABLE leaf_alloc ENABLE TRIGGER ALL; $commit");
	$tool->record_advance($_, $at_least{$_}, $act) for keys %at_least;
	$client->draw_one('quiet');
	return;
}

# New connections get another string for the same allocator, and the old ones stay.
# Were the two to discard each other's buffers, no IDs would be consecutive.
sub repoint_node
{
	my ($self) = @_;
	my $node = $self->{cluster}->node;
	my $old = $self->{crowd}->visitor($node);
	my $address = $self->{cluster}->allocator_address . ' keepalives_count=' . ++$self->{addresses};
	my $client = one_of(qw(node-1 node-2 node-hasty));

	$self->{crowd}->expect($node, qw(08006 57P01));
	$old->sql("ALTER DATABASE postgres SET leaf.allocator = '$address'");
	$old->sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = '$client'");

	my $new = $self->{crowd}->visitor($node);
	wait_until(
		'old and new connections share a segment',
		sub {
			my @ids = map { $_->draw_one('quiet') } $old, $new;
			return $ids[1] == $ids[0] + 1;
		});
	return;
}

1;
