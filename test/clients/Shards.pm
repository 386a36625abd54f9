
=pod

=head1 NAME

Shards - the life of an application on two shards, through its framework's commands

=head1 FUNCTIONS

=over

=cut

package Shards;

use strict;
use warnings FATAL => 'all';

use Carp;
use Exporter 'import';
use LeafTest;
use LeafTest::Docs;
use LeafTest::Fleet;
use PostgreSQL::Test::Utils;
use Shop;
use Test::More;

our @EXPORT = qw(on_two_shards use_database hook_files run_hook node_project tool);

my ($server, $fleets);
my ($hook) = doc_examples('clients', 'Clients');
my ($hook_command) = doc_examples('clients', 'Node.js and PHP');

=item use_database($name)

Points all later commands at this database of the shards' server.

=cut

sub use_database
{
	my ($name) = @_;

	## no critic (RequireLocalizedPunctuationVars)
	@ENV{qw(PGHOST PGPORT PGUSER PGDATABASE DATABASE_URL)} =
	  ($server->host, $server->port, 'keeper', $name, "postgresql:///$name");
	## use critic
	return;
}

# An allocator and two shards, as databases of one server
sub _new_fleet
{
	delete local $ENV{PGUSER};
	$fleets++;
	my ($allocator, @shards) = map { "$_$fleets" } qw(allocator east west);

	$server->sql("CREATE DATABASE $_ OWNER keeper STRATEGY file_copy") for $allocator, @shards;
	$server->sql("CREATE EXTENSION leaf; SELECT leaf_grant_node('node'), leaf_grant_admin('node')", db => $allocator);
	$server->sql("ALTER DATABASE $_ SET leaf.allocator = '" . address($server, dbname => $allocator) . "'") for @shards;
	return @shards;
}

sub _sql
{
	my ($shard, $query) = @_;
	return $server->sql($query, db => $shard, user => 'keeper');
}

# What gives the first two tables their keys
sub _key_sources
{
	my ($shard) = @_;

	return _sql($shard, <<~'SQL');
		SELECT sequencename, min_value, max_value, start_value FROM pg_sequences WHERE sequencename ~ '^(authors|books)' ORDER BY 1;
		SELECT table_name, is_identity, column_default FROM information_schema.columns
		WHERE table_name IN ('authors', 'books') AND column_name = 'id' ORDER BY 1
		SQL
}

sub _add_rows
{
	my ($shard, $add, @tables) = @_;
	my $keys = $add->(@tables);
	my $newest = join ' ', map { _sql($shard, "SELECT max(id) FROM $_") } @tables;

	is($keys, $newest, "$shard: the application learns the keys of its rows");
	is(_sql($shard, 'SELECT author_id = (SELECT max(id) FROM authors) FROM books ORDER BY id DESC LIMIT 1'),
		't', "$shard: and refers to them");
	return;
}

=item on_two_shards(%steps)

Creates C<authors> and C<books> on two new shards, and later adds C<reviews>.  Each
has the key C<id>, and C<books> has C<author_id>.  Returns the server and the shards'
names.  The steps get the names of the tables that are to exist, and all but the
first run on the shard that the environment names:

  models    writes the models, and generates a migration if the tool has them
  migrate   brings the shard up to date, and runs the hook
  diff      returns the changes that the tool would still make
  add       adds a row to each table, and returns their keys, with spaces between

=cut

sub on_two_shards
{
	my (%steps) = @_;
	my %sources;

	if (!$server)
	{
		$server = empty_shop('shards', conf => setting('leaf.refill_timeout' => "${PostgreSQL::Test::Utils::timeout_default}s"));
		$server->sql('CREATE ROLE node LOGIN');
	}
	my @shards = _new_fleet();

	for my $tables ([qw(authors books)], [qw(authors books reviews)])
	{
		use_database($shards[0]);
		$steps{models}->(@$tables);
		for my $shard (@shards)
		{
			use_database($shard);
			$steps{migrate}->(@$tables);
			is(_sql($shard, 'SELECT * FROM leaf.leaf_health'), '', "$shard: @$tables are attached");
			is(_key_sources($shard), $sources{$shard}, "$shard: the migration leaves the old keys alone") if $sources{$shard};
			$sources{$shard} = _key_sources($shard);
			_add_rows($shard, $steps{add}, @$tables);
		}
		is($steps{diff}->(@$tables), '', 'the tool finds nothing to change');
	}

	for my $table (qw(authors books reviews))
	{
		all_unique([ map { split /\n/, _sql($_, "SELECT id FROM $table") } @shards ], "no key of $table is on both shards");
	}
	return ($server, @shards);
}

=item hook_files($generator)

=item run_hook()

The manual's F<leaf.sql>, for C<new_project>, and its command that runs that.

=cut

sub hook_files
{
	my ($generator) = @_;
	return ('leaf.sql' => $generator eq 'segment' ? with_segments($hook) : $hook);
}

sub run_hook
{
	return output_of(qw(sh -c), $hook_command);
}

=item node_project($generator, path => $text, ...)

=item tool($name, @arguments)

As C<new_project>, with the hook and the installed packages; and the output of one
of those packages' programs.

=cut

sub node_project
{
	my ($generator, %files) = @_;

	new_project('package.json' => slurp_file("$ENV{LEAF_FRAMEWORKS}/package.json"), hook_files($generator), %files);
	symlink "$ENV{LEAF_FRAMEWORKS}/node_modules", 'node_modules' or croak "could not link node_modules: $!";
	return;
}

sub tool
{
	my ($name, @arguments) = @_;
	return output_of("node_modules/.bin/$name", @arguments);
}

=back

=cut

1;
