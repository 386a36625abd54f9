# The reference's examples work and it leaves nothing out.  Pages open with
# examples that run, links lead somewhere, and the README lists every page.

use strict;
use warnings FATAL => 'all';

use File::Basename qw(dirname);
use LeafTest;
use LeafTest::Docs;
use PostgreSQL::Test::Utils qw(run_command slurp_file);
use Test::More;

my $reference = slurp_file('docs/reference.md');
my $node = start_node('main', extension => 0);
my $session = $node->session;

for my $line (map { split /\n/ } $reference =~ /^```sql\n(.*?)^```/msg)
{
	my ($statement, $claim, $value) =
	  $line =~ /^(.*;)\s*(?:-- (gives|fails with) (.*))?$/;
	my $result = $session->attempt($statement);

	$claim //= '';
	is($result->{sqlstate}, $claim eq 'fails with' ? $value : '', $statement);
	is($result->{out}, $value, "... gives $value") if $claim eq 'gives';
}

# The type's support functions are not called by name.
my @names = split /\n/, $session->sql(<<~'SQL');
	WITH member AS (
	    SELECT classid, objid FROM pg_depend JOIN pg_description ON (classoid, objoid, pg_description.objsubid) = (classid, objid, 0)
	    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'leaf')
	      AND description NOT LIKE 'internal:%')
	SELECT proname FROM member JOIN pg_proc ON (classid, objid) = (tableoid, oid)
	WHERE proname !~ '^snowflake_layout_'
	UNION SELECT relname FROM member JOIN pg_class ON (classid, objid) = (tableoid, oid)
	UNION SELECT attname FROM member JOIN pg_class c ON (classid, objid) = (c.tableoid, oid)
	JOIN pg_attribute ON attrelid = c.oid WHERE attnum > 0 AND relkind IN ('r', 'v')
	UNION SELECT name FROM pg_settings WHERE name LIKE 'leaf.%'
	SQL
cmp_ok(scalar @names, '>', 50, 'the catalog lists what to look for');
is_deeply([ grep { $reference !~ /`\Q$_\E[`(]/ } @names ],
	[], 'the reference has every function, relation, column and setting');

# PostgreSQL's table of error codes gives the SQLSTATE for each name in the source.
my $sharedir = (run_command([ 'pg_config', '--sharedir' ]))[0];
my %sqlstate = reverse slurp_file("$sharedir/errcodes.txt") =~ /^(\w{5})\s+E\s+(\w+)/mg;
my %raised = map { $sqlstate{$_} ? ($sqlstate{$_} => 1) : () } map { slurp_file($_) =~ /\berrcode\((ERRCODE_\w+)\)/g } glob 'src/*/*.c';
delete $raised{XX000};
my $errors = doc_section('reference', 'Errors');
cmp_ok(scalar keys %raised, '>', 15, 'the source lists the errors to look for');
is_deeply([ grep { $errors !~ /`$_`/ } sort keys %raised ], [], 'the reference has every SQLSTATE');

# Other tests run the openings of the remaining pages, which need more servers or files.
for my $page (qw(segments snowflake guarantees monitoring))
{
	my ($opening) = slurp_file("docs/$page.md") =~ /\A(?:(?!^## ).)*?^```sql\n(.*?)^```/ms;

	$node->sql(qq{CREATE DATABASE "$page"});
	is($node->attempt("CREATE EXTENSION leaf;\n$opening", db => $page)->{err}, '', "$page.md opens with a block that runs");
}

# Code is neither a heading nor a link.
sub prose
{
	my ($page) = @_;
	return slurp_file($page) =~ s/^ *```.*?^ *```$//msgr;
}

# GitHub makes an anchor of a heading's words, in lower case, with hyphens.
sub link_works
{
	my ($page, $link) = @_;
	my ($path, $anchor) = split /#/, $link;
	my $target = $path eq '' ? $page : dirname($page) . "/$path";

	return -e $target unless defined $anchor && -f $target;
	return scalar grep { $anchor eq lc(s/[^\w -]//gr =~ tr/ /-/r) } prose($target) =~ /^#+ (.*)/mg;
}

for my $page (glob 'README.md src/README.md docs/*.md')
{
	my @links = prose($page) =~ /\]\(([^):]+)\)/g;
	is_deeply([ grep { !link_works($page, $_) } @links ], [], "links in $page");
}

my $contents = prose('README.md') =~ s/.*^## Manual$//msr;
is_deeply([ grep { index($contents, "]($_)") < 0 } glob 'docs/*.md' ], [], 'the README lists every page');

done_testing();
