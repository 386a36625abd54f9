# A Django project takes the manual's hook, and its own commands work as before: with
# segments on a lone server, and with its sequences on two shards.
# Django 3.2 makes serial keys, and 5.2 identity columns.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest;
use LeafTest::Docs;
use PostgreSQL::Test::Utils;
use Shards;
use Shop;
use Test::More;

my ($hook, $rewind, $drop_default) = doc_examples('clients', 'Django');
my $python;

my %project = (
	'settings.py' => <<~'PYTHON',
		import os

		SECRET_KEY = "test"
		INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "shop"]
		DATABASES = {
		    "default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"], "USER": "keeper"},
		    "cache": {"ENGINE": "django.db.backends.sqlite3", "NAME": "cache.db"},
		}
		DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
		PYTHON
	'shop/__init__.py' => '',
	'shop/models.py' => <<~'PYTHON',
		from django.db import models

		class Author(models.Model):
		    name = models.TextField()

		class Genre(models.Model):
		    name = models.TextField()

		class Book(models.Model):
		    author = models.ForeignKey(Author, models.CASCADE)
		    genres = models.ManyToManyField(Genre)

		def add_book():
		    author = Author.objects.create(name="new")
		    book, = Book.objects.bulk_create([Book(author=author)])
		    book.genres.create(name="new")
		    return author.id, book.id, book.genres.get().id
		PYTHON
	'shop/fixtures/books.json' => <<~'JSON',
		[{"model": "shop.author", "pk": 3, "fields": {"name": "buffered"}},
		 {"model": "shop.genre", "pk": 40, "fields": {"name": "ahead"}},
		 {"model": "shop.book", "pk": 50000, "fields": {"author": 3, "genres": [40]}}]
		JSON
	'shop/tests.py' => <<~'PYTHON');
		from django.db import connection
		from django.test import TestCase, TransactionTestCase
		from shop.models import Author, add_book

		class AfterFixtures:
		    fixtures = ["books"]

		    def test_keys(self):
		        for key, loaded in zip(add_book(), (3, 50000, 40)):
		            self.assertGreater(key, loaded)
		        with connection.cursor() as cursor:
		            cursor.execute("SELECT leaf.leaf_last_id('public.shop_author.id')")
		            self.assertEqual(cursor.fetchone()[0], Author.objects.get(name="new").id)

		    test_again = test_keys

		class RolledBack(AfterFixtures, TestCase):
		    pass

		class Flushed(AfterFixtures, TransactionTestCase):
		    pass

		class Reset(AfterFixtures, TransactionTestCase):
		    reset_sequences = True
		PYTHON

sub manage
{
	my (@arguments) = @_;
	return output_of($python, qw(-B -m django), @arguments);
}

# Returns the keys of a new author, book and genre.
sub add_book
{
	return manage(qw(shell -v0 -c), 'from shop.models import *; print(*add_book())');
}

sub migrate
{
	manage(qw(makemigrations shop));
	manage('migrate');
	return;
}

sub try_django
{
	my ($node) = @_;
	my %shop = (db => 'shop', user => 'keeper');

	migrate();
	is(add_book(), '1 1 1', 'the project starts on sequences');
	my $tables = keys_of($node)->{sequence};

	write_files('shop/apps.py' => with_segments($hook));
	manage('migrate');
	is_deeply(keys_of($node), { leaf => $tables }, "migrate moves every key, Django's own too");
	is(add_book(), '2 2 2', 'which go on');
	like(manage(qw(makemigrations --check)), qr/No changes/, 'Django sees nothing to migrate');

	like(manage(qw(migrate --database cache)), qr/shop.0001_initial... OK/, 'the hook passes over SQLite');

	manage(qw(loaddata books));
	is(add_book(), '4 50001 41', 'keys pass those that loaddata brings');

	append_to_file('shop/models.py', <<~'PYTHON');

		class Review(models.Model):
		    book = models.ForeignKey(Book, models.CASCADE)
		PYTHON
	migrate();
	is_deeply(keys_of($node), { leaf => "$tables shop_review" }, 'a new model is attached');

	write_files('settings.py' => $project{'settings.py'} =~ s/AutoField/BigAutoField/r);
	migrate();
	is_deeply(keys_of($node), { leaf => "$tables shop_review" }, 'widened keys are still attached');
	$node->sql('INSERT INTO shop_author VALUES (5e9, $$wide$$)', %shop);
	like(add_book(), qr/^5000000001 5\d{4} \d+$/, 'and followed beyond 32 bits');

	manage(qw(flush --no-input));
	like(add_book(), qr/^500000\d{4} 5\d{4} \d+$/, 'IDs go on after flush');
	manage(qw(flush --no-input));
	$node->sql($rewind, %shop);
	is(add_book(), '1 1 1', 'or start again after a rewind');

	append_to_file('shop/models.py', "    id = models.BigIntegerField(primary_key=True)\n");
	manage(qw(makemigrations shop --name plain));
	write_files('shop/migrations/0004_plain.py' => slurp_file('shop/migrations/0004_plain.py') =~
		  s/operations = \[\K/migrations.RunSQL("""$drop_default""", migrations.RunSQL.noop),/r);
	manage('migrate');
	is(keys_of($node)->{other}, 'shop_review', "with the manual's step, a key becomes a plain field");
	manage(qw(migrate shop 0003));
	is_deeply(keys_of($node), { leaf => "$tables shop_review" }, 'and is attached again when that is undone');

	like(manage('test'), qr/^System check identified no issues/m, 'tests with fixtures pass, where that step comes before the hook');
	like(manage(qw(test --parallel 2 -v2)), qr/^System check identified no issues/m, 'and in cloned databases');
	is($node->sql("SELECT count(*) FROM pg_database WHERE datname ~ '^test_'"), 0, 'which are dropped');
	return;
}

sub try_shards
{
	my %models = (
		authors => 'class Author(models.Model):',
		books => "class Book(models.Model):\n    id = models.BigAutoField(primary_key=True)\n    author = models.ForeignKey(Author, models.CASCADE)",
		reviews => "class Review(models.Model):\n    book = models.ForeignKey(Book, models.CASCADE)");

	new_project(%project{qw(settings.py shop/__init__.py)}, 'shop/apps.py' => $hook);
	on_two_shards(
		models => sub {
			write_files('shop/models.py' => join "\n", 'from django.db import models',
				map { "$models{$_}\n    class Meta: db_table = '$_'" } @_);
			manage(qw(makemigrations shop));
		},
		migrate => sub { manage('migrate') },
		diff => sub { manage(qw(makemigrations --dry-run)) =~ s/No changes detected//r },
		add => sub { manage(qw(shell -v0 -c), <<~'PYTHON') });
			from shop import models
			book = models.Book.objects.create(author=models.Author.objects.create())
			reviews = [models.Review.objects.create(book=book)] if hasattr(models, "Review") else []
			print(book.author.id, book.id, *[review.id for review in reviews])
			PYTHON
	return;
}

local $ENV{DJANGO_SETTINGS_MODULE} = 'settings';

for ([ debian => 'python3' ], [ conda => "$ENV{LEAF_FRAMEWORKS}/python/bin/python" ])
{
	(my $source, $python) = @$_;
	my $node = empty_shop($source);
	local @ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $node->port, 'shop');

	new_project(%project);
	subtest 'Django ' . manage('--version'), \&try_django, $node;
}
subtest 'two shards', \&try_shards;

done_testing();
