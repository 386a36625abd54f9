# A library that is replaced under a running server works, or says to restart.

use strict;
use warnings FATAL => 'all';

use lib 'test/release';

use File::Copy qw(cp);
use LeafTest;
use LeafTest::Fleet;
use PostgreSQL::Test::Utils;
use Release;
use Test::More;

# No other test uses this installation, so its files are ours to replace.
my %installation = running('variant');

# Running processes keep the files that they have open.
sub replace_files
{
	my ($option, $subdirectory, @files) = @_;
	my $directory = (run_command([ "$installation{install_path}/bin/pg_config", $option ]))[0] . $subdirectory;

	BAIL_OUT("$directory is outside the sandbox") unless $directory =~ m{/variant/install/};
	unlink glob "$directory/leaf[._-]*";
	cp($_, $directory) or BAIL_OUT("could not copy $_: $!") for @files;
	return;
}

sub install_build
{
	my $tree = tree_of(shift);

	replace_files('--pkglibdir', '', glob "$tree/leaf*.so");
	replace_files('--sharedir', '/extension', "$tree/leaf.control", glob "$tree/sql/leaf--*.sql");
	return;
}

install_build('released');
my $node = start_node('main', %installation);
$node->sql("SELECT leaf_create_tag('order')");

sub restart_with
{
	my ($build) = @_;

	$node->stop;
	install_build($build);
	$node->start;
	return;
}

sub draws
{
	my ($client, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(scalar(map { take($client, $_, 10) } $ORDER, $SNOWFLAKE), 20, $name);
}

sub says_to_restart
{
	my ($client, $sql, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return fails_with($client->attempt($sql), '55000', qr/Restart the server/, "$name: $sql");
}

sub replace_while_in_use
{
	my ($from, $to) = @_;

	restart_with($from);
	my $old = $node->session;
	draws($old, "$from draws");
	install_build($to);

	my $new = $node->session;
	says_to_restart($new, $_, "$to after $from")
	  for 'SELECT * FROM snowflake_status', 'SELECT * FROM leaf_segments', "SELECT $ORDER", "SELECT $SNOWFLAKE",
	  "SELECT leaf_reserve('order', 5)", "SELECT leaf_advance_tag('order', 5)";
	is($new->sql('SELECT snowflake_timestamp(0) < now()'), 't', 'what needs no shared memory works');

	is(scalar(() = take($old, $ORDER, 10)), 10, 'an old connection draws what is buffered');

	# The next worker then runs the other library.
	$node->sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'leaf worker'");
	$node->wait_for_no_worker;
	is($old->attempt("SET leaf.refill_timeout = '500ms'; SELECT leaf_reserve('order', 5)")->{sqlstate},
		'53000', "the new library's worker does not serve it");
	is($old->sql('SELECT 1'), 1, 'and the server has not crashed');

	$node->restart;
	draws($node, "after a restart, $to draws");
	return;
}

replace_while_in_use('released', 'new');

# This time the new library is the first to use shared memory.
restart_with('released');
my $old = $node->session;
$old->sql("LOAD 'leaf'");
install_build('new');
draws($node, 'a library that had not been used is replaced without a restart');
says_to_restart($old, "SELECT $_", 'a connection that had loaded it') for $ORDER, $SNOWFLAKE;
draws($node, 'which does not disturb the others');

# Updating too early would leave the old code with a catalog that it cannot serve.
my $update = 'ALTER EXTENSION leaf UPDATE';
restart_with('released');
$old = $node->session;
draws($old, 'released draws');
install_build('new');
says_to_restart($old, $update, 'a connection with the old library');
says_to_restart($node, $update, 'a connection with the new library');

configure($node, shared_preload_libraries => 'leaf');
restart_with('released');
install_build('new');
draws($node, 'a preloaded library goes on serving new connections');
says_to_restart($node, $update, 'but cannot be updated');
$node->sql('CREATE DATABASE fresh');
says_to_restart($node->session(db => 'fresh'), 'CREATE EXTENSION leaf', 'nor installed');
$node->restart;
update_leaf($node);
draws($node, 'until the restart');

configure($node, shared_preload_libraries => '');
replace_while_in_use('new', 'variant');
replace_while_in_use('variant', 'new');

install_build('new');
draws($node, 'the same build is installed again without a restart');

nothing_repeated();
done_testing();
