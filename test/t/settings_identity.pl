# The settings that make up a node's identity end in the configured value or in
# an error, never in the default, whether or not the library is preloaded.

use strict;
use warnings FATAL => 'all';

use LeafTest;
use Test::More;

my $allocator = start_node('allocator');
$allocator->sql("SELECT leaf_create_tag('order', start => 5000000)");
my $conninfo = sprintf 'host=%s port=%d dbname=postgres', $allocator->host, $allocator->port;

my $node = start_node('main');
$node->sql("CREATE ROLE visitor LOGIN; SELECT leaf_create_tag('order'), leaf_create_tag('striped')");

my %STRIPE = ('leaf.worker_id' => 7, 'leaf.id_increment' => 1000, 'leaf.id_offset' => 3);

# A probe is true only if the configured value is in force.  "other" is a valid
# value that an ordinary role might try instead.
my @SETTINGS = (
	{
		name => 'leaf.worker_id',
		conf => { 'leaf.worker_id' => 7 },
		other => 0,
		bad => 5000000000,
		probe => 'SELECT (snowflake_decode(snowflake_next_id())).worker_id = 7'
	},
	{
		name => 'leaf.id_increment',
		conf => \%STRIPE,
		other => 1,
		bad => 0,
		probe => "SELECT leaf_next_id('striped') % 1000 = 3"
	},
	{
		name => 'leaf.id_offset',
		conf => \%STRIPE,
		other => 4,
		bad => 'three',
		probe => "SELECT leaf_next_id('striped') % 1000 = 3"
	},
	{
		name => 'leaf.allocator',
		conf => { 'leaf.allocator' => $conninfo },
		other => '',
		bad => "$conninfo password=secret",
		probe => "SELECT leaf_next_id('order') >= 5000000"
	});

# ALTER SYSTEM would check the values, or on 15 refuse the names.
$node->append_conf('postgresql.conf', "include_if_exists = 'leaf.conf'");

sub write_conf
{
	my (%values) = @_;

	unlink $node->data_dir . '/leaf.conf';
	$node->append_conf('leaf.conf', join '', map { "$_ = '$values{$_}'\n" } keys %values);
	return;
}

# Returns once new connections, and any that are given, have read the file.
sub reload
{
	my (@sessions) = @_;
	my $query = 'SELECT pg_conf_load_time()';
	my $watcher = $node->session;
	my %before = map { $_ => $_->sql($query) } $watcher, @sessions;

	$node->reload;
	for my $session ($watcher, @sessions)
	{
		wait_until('the file is read', sub { $session->sql($query) ne $before{$session} });
	}
	return;
}

sub holds
{
	my ($result, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is($result->{message} || $result->{out}, 't', $name);
}

sub is_refused
{
	my ($result, $setting, $source, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return fails_with($result, '55000', qr/\Q$setting\E was rejected.*"$source"/s, $name);
}

for (@SETTINGS)
{
	my ($name, $conf, $other, $bad, $probe) = @$_{qw(name conf other bad probe)};

	write_conf(%$conf, $name => $bad);
	reload();
	my $session = $node->session;
	is_refused($session->attempt($probe), $name, 'configuration file', "$name: bad in the file");
	is_refused($session->attempt($probe), $name, 'configuration file', "$name: and at the next try");

	write_conf(%$conf);
	reload($session);
	holds($session->attempt($probe), "$name: corrected, in the same connection");

	is_refused($node->attempt($probe, user => 'visitor', options => "-c $name=$other"),
		$name, 'client', "$name: among an ordinary role's connection options");
	for my $prelude ("SET $name = '$other'", "BEGIN; SET LOCAL $name = '$other'", "RESET $name")
	{
		holds($node->attempt("$prelude; $probe", user => 'visitor'),
			"$name: $prelude before the library is loaded");
	}

	$node->sql("ALTER DATABASE postgres SET $name = '$bad'");
	is_refused($node->attempt($probe), $name, 'database', "$name: bad for the database");

	write_conf(%$conf, $name => $bad);
	reload();
	$node->sql("ALTER DATABASE postgres SET $name = '$conf->{$name}'");
	holds($node->attempt($probe, user => 'visitor'), "$name: corrected there, it overrides the file");
	$node->sql("ALTER DATABASE postgres RESET $name");
}

my $WORKER_ID = 'SELECT (snowflake_decode(snowflake_next_id())).worker_id';

# Having had an allocator, it would refuse to draw without one.
write_conf();
reload();
$node->sql('ALTER SEQUENCE leaf_node RESTART; ALTER SEQUENCE leaf_node_copy RESTART');
is($node->sql($WORKER_ID), 0, 'with the bad values removed, the default applies');
is($node->sql("SET leaf.worker_id = 9; $WORKER_ID"), 9, "a superuser's SET before loading applies");
is($node->sql("BEGIN; SET leaf.worker_id = 9; ROLLBACK; $WORKER_ID", user => 'visitor'),
	0, 'a SET that was rolled back is no loss');
is_refused($node->attempt("SET leaf.worker_id = 9; $WORKER_ID", user => 'visitor'),
	'leaf.worker_id', 'session', 'a rejected SET does not fall back to the default');
is($node->sql('SELECT worker_id IS NULL FROM snowflake_status', options => '-c leaf.worker_id=-2'),
	't', 'the status shows no worker ID while that is in doubt');
is_refused($node->attempt($WORKER_ID, options => "-c $_=bad"),
	$_, 'client', "snowflake draws depend on $_ too")
  for qw(leaf.id_increment leaf.allocator);

# Bad values can be stored only before the library is preloaded.
for my $i (0 .. $#SETTINGS)
{
	$node->sql(<<~"SQL");
		CREATE DATABASE bad_$i TEMPLATE postgres;
		ALTER DATABASE bad_$i SET $SETTINGS[$i]{name} = '$SETTINGS[$i]{bad}'
		SQL
	$SETTINGS[$i]{bad_db} = "bad_$i";
}
$node->sql('CREATE ROLE misled LOGIN; ALTER ROLE misled SET leaf.worker_id = -2');

$node->append_conf('postgresql.conf', "shared_preload_libraries = 'leaf'");
for (@SETTINGS)
{
	my ($name, $conf, $other, $bad, $probe, $db) = @$_{qw(name conf other bad probe bad_db)};

	write_conf(%$conf, $name => $bad);
	$node->restart;
	fails_with(
		$node->attempt($probe),
		'55000',
		qr/\Q$name\E was rejected.*restart the server/s,
		"preloaded, $name: bad in the file at the start");

	write_conf(%$conf);
	reload();
	holds($node->attempt($probe), "preloaded, $name: corrected");

	is_refused($node->attempt($probe, db => $db, user => 'visitor'),
		$name, 'database', "preloaded, $name: bad for the database");
	$node->sql("ALTER DATABASE $db SET $name = '$conf->{$name}'");
	holds($node->attempt($probe, db => $db, user => 'visitor'), "preloaded, $name: corrected there");

	write_conf(%$conf, $name => $bad);
	reload();
	holds($node->attempt($probe), "preloaded, $name: bad at a reload, the old value stays");

	like(
		eval { $node->session(user => 'visitor', options => "-c $name=$other") } // $@,
		qr/permission denied to set parameter "\Q$name\E"/,
		"preloaded, $name: an ordinary role cannot connect with it");
	fails_with($node->attempt("SET $name = '$other'", user => 'visitor'),
		'42501', qr/permission denied/, "preloaded, $name: nor set it");
	fails_with($node->attempt("ALTER DATABASE postgres SET $name = '$bad'"),
		'22023', qr/\Q$name\E/, "preloaded, $name: a bad value for the database is not stored");
}
is_refused($node->attempt($WORKER_ID, user => 'misled'),
	'leaf.worker_id', 'user', 'preloaded, a bad value for the role');

done_testing();
