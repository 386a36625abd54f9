# tools/import-leaf.sql reads what MySQL exports, and refuses what is in doubt.
# The files in leaf_exports hold the same rows.  MySQL wrote all but quoted.csv,
# which is in the style of its graphical clients.

use strict;
use warnings FATAL => 'all';

use Encode qw(decode encode);
use IPC::Run;
use LeafTest;
use LeafTest::Docs;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main', extension => 0);
$node->sql('CREATE ROLE keeper LOGIN; CREATE DATABASE shop OWNER keeper');
my $shop = $node->session(db => 'shop', user => 'keeper');
$shop->sql('CREATE EXTENSION leaf');

local @ENV{qw(PGHOST PGPORT PGUSER PGCLIENTENCODING)} =
  ($node->host, $node->port, 'keeper', 'UTF8');

# Returns the script's listing, or its error if it fails.
sub run_import
{
	my ($file, %variables) = @_;
	my @psql = qw(psql -XAt -d shop -f tools/import-leaf.sql);
	my ($out, $err);

	push @psql, "--set=$_=$variables{$_}" for keys %variables;
	return IPC::Run::run(\@psql, \$file, \$out, \$err) ? $out : $err;
}

sub export
{
	my ($name) = @_;
	return slurp_file("test/t/leaf_exports/$name");
}

sub tags
{
	return $shop->sql(
		'SELECT biz_tag, max_id, step, to_json(description) FROM leaf_alloc ORDER BY 1');
}

my $expected = <<~'ROWS' =~ s/\n\z//r;
	blank|0|1|""
	o'clock; --|9007199254740993|10|"say \"hi\", C:\\new\\"
	order|4002001|2000|"订单号，外卖"
	user|1|1000|
	支付|501|500|"one\ttwo\nthree\\\nfour"
	ROWS

my $folder = PostgreSQL::Test::Utils::tempdir;
my (undef, $command) = doc_examples('migrating', "Leaf's segments");
system_or_bail('cp', 'tools/import-leaf.sql', $folder);
append_to_file("$folder/leaf_alloc.tsv", export('batch.tsv'));
command_like([ 'env', '-C', $folder, 'sh', '-c', $command ],
	qr/order +\| created \| +4002001/, "the manual's command lists the tags");
is(tags(), $expected, 'mysql --batch');

my $gbk = encode('GBK', decode('UTF-8', export('outfile.tsv')));
my $mark = "\xEF\xBB\xBF";
for (
	[ 'INTO OUTFILE', export('outfile.tsv'), 'tsv' ],
	[ 'INTO OUTFILE with commas', export('outfile.csv'), 'outfile-csv' ],
	[ 'all fields quoted, CRLF', export('outfile-crlf.csv'), 'outfile-csv' ],
	[ 'commas and no quotes', export('outfile-unquoted.csv'), 'tsv', delimiter => ',' ],
	[ 'tabs and quotes', export('outfile.csv') =~ s/,(?! )/\t/gr, 'outfile-csv', delimiter => "\t" ],
	[ 'doubled quotes', export('quoted.csv'), 'csv' ],
	[ 'a quoted \N', export('outfile.csv') =~ s/\\N/"\\N"/r, 'outfile-csv' ],
	[ 'no header', export('quoted.csv') =~ s/.*\n//r, 'csv' ],
	[ 'header in capitals', export('quoted.csv') =~ s/(.*)/\U$1/r, 'csv' ],
	[ 'byte order mark before the header', $mark . export('quoted.csv'), 'csv' ],
	[ 'byte order mark before a tag', $mark . export('outfile.tsv'), 'tsv' ],
	[ 'blank lines', "\n" . export('batch.tsv') =~ s/\n/\n \n/gr, 'tsv' ],
	[ 'rows of separators', export('quoted.csv') . ",,,,\n\r\n", 'csv' ],
	[ 'a title', "Tags in production\n\n" . export('quoted.csv'), 'csv' ],
	[ 'a trailing separator', export('batch.tsv') =~ s/\n/\t\n/gr, 'tsv' ],
	[ 'a trailing separator, no header', export('outfile.csv') =~ s/"\n/",\n/gr, 'outfile-csv' ],
	[ 'spaces after separators', export('quoted.csv') =~ s/,(?! )/, /gr, 'csv' ],
	[ 'spaces around headings', export('batch.tsv') =~ s/(max_id|biz_tag)/ $1 /gr, 'tsv' ],
	[ 'another order', export('batch.tsv') =~ s/^(.*?)\t(.*?)\t(.*?)\t(.*)$/$3\t$4\t$1\t$2/gmr, 'tsv' ],
	[ 'an extra column', export('batch.tsv') =~ s/^/7\t/gmr =~ s/7/id/r, 'tsv' ],
	[ 'no update_time, CRLF', export('batch.tsv') =~ s/\t[^\t]*\n/\r\n/gr, 'tsv' ],
	[ 'semicolons', export('quoted.csv') =~ s/,(?! )/;/gr, 'csv' ],
	[ 'tabs', export('quoted.csv') =~ s/,(?! )/\t/gr, 'csv' ],
	[ 'tabs, no header', export('quoted.csv') =~ s/,(?! )/\t/gr =~ s/.*\n//r, 'csv' ],
	[ 'GBK', $gbk, 'tsv', encoding => 'GBK' ])
{
	my ($name, $file, $format, @variables) = @$_;

	$shop->sql('TRUNCATE leaf_alloc');
	my $output = run_import($file, format => $format, @variables);
	is(tags(), $expected, $name) or diag $output;
}

# Each of these follows a good row, which must not be imported either.
for (
	[ 'b,9.0072E+15,1,,', qr/row 2, tag "b": max_id "9.0072E\+15" is not/ ],
	[ 'b,9223372036854775808,1,,', qr/row 2, tag "b": max_id/ ],
	[ 'b,\N,1,,', qr/row 2, tag "b": max_id/ ],
	[ 'b,1 000,1,,', qr/row 2, tag "b": max_id "1 000" is not/ ],
	[ 'b,1,0,,', qr/row 2, tag "b": step "0" is not/ ],
	[ ',1,1,,', qr/row 2, tag "": a tag must be 1 to 128/ ],
	[ 'b ,1,1,,', qr/row 2, tag "b ": the tag has a space/ ],
	[ 'b,1,1,' . 'x' x 257 . ',', qr/row 2, tag "b": the description is longer/ ],
	[ 'a,2,1,,', qr/row 2, tag "a": the tag is also in row 1/ ],
	[ 'Order,1,1,,', qr/differs only in case from the existing tag "order"/ ],
	[ 'b,40', qr/row 2, tag "b": it has 2 fields instead of 5/ ],
	[ 'b,4,100,1,,', qr/row 2, tag "b": it has 6 fields instead of 5/ ],
	[ 'b,1,1,"open,', qr/row 2, tag "b": a quoted field does not end/ ])
{
	my ($row, $message) = @$_;
	like(run_import("a,1,1,,\n$row\n", format => 'csv'),
		$message, 'refused: ' . substr($row, 0, 30));
}

for (
	[ "tag,next,size,note,time\na,1,1,,", qr/row 1 is neither a tag nor the header/, 'other headings' ],
	[ "biz_tag,max_id\na,1", qr/the header has no column step/, 'a missing column' ],
	[ "biz_tag,max_id,step,MAX_ID\na,1,1,2", qr/the column max_id twice/, 'a repeated column' ],
	[ "a,1,1\nbiz_tag,max_id,step\nb,1,1", qr/row 1 stands above the header/, 'a header that was sorted down' ],
	[ "a:1:1::", qr/row 1 does not have the separator ","/, 'an unknown separator' ],
	[ export('batch.tsv'), qr/row 3, .*backslash may be text or one of MySQL's escapes/, 'tsv taken for csv' ])
{
	my ($file, $message, $name) = @$_;
	like(run_import($file, format => 'csv'), $message, "refused: $name");
}
like(run_import(qq("a"\t1\t1\t\t\n), format => 'tsv'),
	qr/row 1, .*fields are in quotes/, 'quotes that would become part of a tag');
like(run_import(qq(Tags\n"biz_tag"\t"max_id"\t"step"\n"a"\t"1"\t"1"\n), format => 'tsv'),
	qr/row 3, .*fields are in quotes/, 'quotes around the headings too');
like(run_import('', format => 'tsv'), qr/the file has no tags/, 'an empty file');
like(run_import($gbk, format => 'tsv'),
	qr/invalid byte sequence for encoding "UTF8"/, 'an undeclared encoding');
like(run_import("a,1,1,,\n"), qr/format must be/, 'no format');
like(run_import("a,1,1,,\n", format => 'csv', headroom => -1),
	qr/headroom must be/, 'negative headroom');
is(tags(), $expected, 'a refused import changes nothing');

# "ahead" has the IDs from 2 to 1000 buffered, and Leaf has used some of them.
$shop->sql(<<~'SQL');
	TRUNCATE leaf_alloc;
	SELECT leaf_create_tag('ahead'), leaf_create_tag('behind', description => 'ours');
	SELECT leaf_next_id('ahead'), leaf_next_id('behind');
	SQL
my $file = "ahead,500,7,,\nbehind,5000,7,theirs,\nnew,70,7,,\n";
is(run_import($file, format => 'csv'),
	"ahead|kept|1001\nbehind|advanced|5000\nnew|created|70\n", 'no tag is lowered');
is(run_import($file, format => 'csv'),
	"ahead|kept|1001\nbehind|kept|5000\nnew|kept|70\n", 'a second run moves nothing');
is($shop->sql("SELECT step, description FROM leaf_alloc WHERE biz_tag = 'behind'"),
	'1000|ours', 'an existing tag keeps its step and description');
is($shop->sql("SELECT leaf_next_id('ahead'), leaf_next_id('behind'), leaf_next_id('new')"),
	'1001|5000|70', 'lower buffered IDs are dropped');

run_import($file, format => 'csv', headroom => 1_000_000);
is($shop->sql("SELECT leaf_next_id('behind')"), 1_005_000, 'headroom is added');

$shop->sql("SELECT leaf_create_tag('New')");
is(run_import("New,9,7,,\n", format => 'csv'),
	"New|advanced|9\n", 'tags that exist in both spellings stay apart');

my $holder = $node->session(db => 'shop');
$holder->sql("BEGIN; SELECT FROM leaf_alloc WHERE biz_tag = 'new' FOR UPDATE");
{
	local $ENV{PGOPTIONS} = '-c lock_timeout=10ms';
	like(run_import("late,1,1,,\nnew,1,1,,\n", format => 'csv'),
		qr/lock timeout/, 'an import fails after creating a tag');
}
unlike(tags(), qr/^late\|/m, 'and that tag is gone again');

done_testing();
