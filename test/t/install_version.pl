# Every place that states the version agrees with the control file.

use strict;
use warnings FATAL => 'all';

use JSON::PP;
use PostgreSQL::Test::Utils;
use Test::More;

my ($version) = slurp_file('leaf.control') =~ /^default_version = '(.*)'$/m;
like($version, qr/^\d+\.\d+\.\d+$/, 'the version has the three parts that PGXN requires');

my $script = "sql/leaf--$version.sql";
ok(-f $script, 'the version has an installation script');

my $meta = decode_json(slurp_file('META.json'));
is($meta->{version}, $version, 'META.json: version of the distribution');
is($meta->{provides}{leaf}{version}, $version, 'META.json: version of the extension');
is($meta->{provides}{leaf}{file}, $script, 'META.json: installation script');
ok($meta->{$_}, "META.json has the required key $_") for qw(name abstract maintainer license meta-spec);

done_testing();
