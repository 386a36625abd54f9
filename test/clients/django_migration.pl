# A Django project attaches one column in a migration, runs its tests, and leaves again.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest;
use LeafTest::Docs;
use PostgreSQL::Test::Utils;
use Shop;
use Test::More;

my ($node, $keeper) = open_shop();
$keeper->sql('DROP TABLE orders; DROP EXTENSION leaf');

my $project = PostgreSQL::Test::Utils::tempdir;
my $model = <<~'PYTHON';
	from django.db import models

	class Order(models.Model):
	    id = models.BigAutoField(primary_key=True)
	    note = models.TextField()
	PYTHON
my $migration = <<~'PYTHON';
	from django.contrib.postgres.operations import CreateExtension
	from django.db import migrations

	class Migration(migrations.Migration):
	    dependencies = [("shop", "0001_initial")]
	    operations = [
	        CreateExtension("leaf"),
	        migrations.RunSQL(
	            "SELECT leaf_attach('shop_order', 'id')",
	            reverse_sql="SELECT leaf_detach('shop_order', 'id')",
	        ),
	    ]
	PYTHON
my ($sync) = doc_examples('keys', 'Sync');

mkdir "$project/shop";
append_to_file("$project/shop/__init__.py", '');
append_to_file("$project/shop/models.py", $model);
append_to_file("$project/settings.py", <<~'PYTHON');
	SECRET_KEY = "test"
	INSTALLED_APPS = ["shop"]
	DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "shop", "USER": "keeper"}}
	PYTHON

local @ENV{qw(PGHOST PGPORT PYTHONPATH DJANGO_SETTINGS_MODULE)} =
  ($node->host, $node->port, $project, 'settings');

sub manage
{
	my (@arguments) = @_;
	return output_of(qw(python3 -m django), @arguments);
}

# Returns the keys of one saved order and of two created in bulk.
sub add_three
{
	return manage('shell', '-c', <<~'PYTHON');
		from shop.models import Order
		orders = [Order.objects.create(note="1")]
		orders += Order.objects.bulk_create([Order(note="2"), Order(note="3")])
		print(*(order.id for order in orders))
		PYTHON
}

manage('makemigrations', 'shop');
manage('migrate');
is(add_three(), '1 2 3', 'the model starts on a sequence');

append_to_file("$project/shop/migrations/0002_leaf.py", $migration);
manage('migrate');
is($keeper->sql('SELECT relation, generator FROM leaf_columns'),
	'shop_order|segment', 'the migration attaches it');
is(add_three(), '4 5 6', 'and it still gets its keys');
like(manage('makemigrations', '--check'), qr/No changes/, 'Django sees nothing to migrate');

manage('flush', '--no-input');
is(add_three(), '7 8 9', 'IDs go on after flush');

append_to_file("$project/orders.json",
	'[{"model": "shop.order", "pk": 10, "fields": {"note": "fixture"}}]');
manage('loaddata', "$project/orders.json");
is($keeper->sql($sync), 'public.shop_order.id|advanced', 'loaddata leaves the tag behind');
like(add_three(), qr/^\d{2,} \d+ \d+$/, 'after sync, inserts pass the fixture');

append_to_file("$project/shop/tests.py", <<~'PYTHON');
	from django.test import TestCase, TransactionTestCase
	from shop.models import Order

	class Draws:
	    def test_first(self):
	        print("drew", Order.objects.create(note="1").id)

	    test_second = test_first

	class RolledBack(Draws, TestCase):
	    pass

	class Flushed(Draws, TransactionTestCase):
	    pass
	PYTHON
is(join(' ', manage('test', 'shop') =~ /^drew (\d+)/gm),
	'1 2 3 4', "Django's runner creates, uses and drops its own database");

my $highest = $keeper->sql('SELECT max(id) FROM shop_order');
manage('migrate', 'shop', '0001');
is($keeper->sql("SELECT count(*) FROM pg_extension WHERE extname = 'leaf'"),
	0, 'the migration can be reversed');
all_rising([ $highest, split / /, add_three() ], 'onto a sequence above all IDs');

done_testing();
