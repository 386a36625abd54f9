# A Rails application takes the manual's initializer, and its own commands work
# as before: with segments on a lone server, and with its sequences on two shards.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest;
use LeafTest::Docs;
use PostgreSQL::Test::Utils;
use Shards;
use Shop;
use Test::More;

my ($initializer, $tasks) = doc_examples('clients', 'Rails');
my $node = empty_shop('main');

# Rails' fixtures need a superuser, to disable the triggers of foreign keys.
$node->sql('CREATE ROLE tester LOGIN SUPERUSER');

local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);
my %application = (
	'config.ru' => '',
	'Rakefile' => qq(require_relative "config/application"\nRails.application.load_tasks\n),
	'config/environment.rb' => qq(require_relative "application"\nRails.application.initialize!\n),
	'bin/rails' => <<~'RUBY',
		#!/usr/bin/env ruby
		APP_PATH = File.expand_path("../config/application", __dir__)
		gem "minitest", "< 6"  # neither 6 nor its plugins work with Rails 7.2
		ENV["MT_NO_PLUGINS"] = "1"
		require "pathname"
		require "rails/commands"
		RUBY
	'config/application.rb' => <<~'RUBY');
		require "rails"
		require "active_record/railtie"
		require "rails/test_unit/railtie"

		module Shop
		  class Application < Rails::Application
		    config.load_defaults Rails::VERSION::STRING.to_f
		    config.eager_load = false
		  end
		end
		RUBY

sub start_application
{
	my (%files) = @_;

	new_project(%application, %files);
	return chmod 0755, 'bin/rails';
}

sub add_hook
{
	my ($text) = @_;

	append_to_file('Rakefile', $tasks);
	return write_files('config/initializers/leaf.rb' => $text);
}

start_application(
	'config/database.yml' => <<~'YAML',
		development: {adapter: postgresql, database: shop, username: keeper}
		test: {adapter: postgresql, database: shop_test, username: tester}
		YAML
	'db/migrate/1_create_books.rb' => <<~'RUBY',
		class CreateBooks < ActiveRecord::Migration[6.1]
		  def change
		    create_table(:authors) { |t| t.text :name }
		    create_table(:genres, id: :serial) { |t| t.text :name }
		    create_table(:books) { |t| t.references :author, foreign_key: true }
		    create_join_table :books, :genres, column_options: { foreign_key: true }
		  end
		end
		RUBY
	'app/models/author.rb' => "class Author < ActiveRecord::Base; end\n",
	'app/models/genre.rb' => "class Genre < ActiveRecord::Base; end\n",
	'app/models/book.rb' => <<~'RUBY',
		class Book < ActiveRecord::Base
		  belongs_to :author
		  has_and_belongs_to_many :genres

		  def self.add
		    book = create!(author: Author.new, genres: [Genre.new]).reload
		    [book.author.id, book.id, book.genres.first.id]
		  end
		end
		RUBY
	'test/fixtures/authors.yml' => "ann: {name: Ann}\n",
	'test/fixtures/genres.yml' => "first: {id: 1}\nsecond: {id: 2}\n",
	'test/fixtures/books.yml' => "novel: {author: ann}\n",
	'test/book_test.rb' => <<~'RUBY');
		ENV["RAILS_ENV"] = "test"
		require_relative "../config/environment"
		require "rails/test_help"

		class BookTest < ActiveSupport::TestCase
		  parallelize workers: 1
		  fixtures :all

		  4.times do |n|
		    test "keys pass the fixtures #{n}" do
		      loaded = [Author, Book, Genre].map { |model| model.maximum(:id) }
		      Book.add.zip(loaded) { |key, highest| assert_operator key, :>, highest }
		      assert_equal Book.maximum(:id), Book.connection.select_value("SELECT leaf.leaf_last_id('public.books.id')")
		    end
		  end
		end
		RUBY

sub rails
{
	my (@arguments) = @_;
	return output_of('bin/rails', @arguments);
}

# Returns the keys of a new author, book and genre.
sub add_book
{
	return rails('runner', 'puts Book.add.join(" ")');
}

rails(qw(db:create db:migrate));
is(add_book(), '1 1 1', 'the application starts on sequences');

add_hook(with_segments($initializer));
rails('db:migrate');
is_deeply(keys_of($node), { leaf => 'authors books genres' }, 'db:migrate moves every key');
is(add_book(), '2 2 2', 'which go on');

is(rails('runner', <<~'RUBY'), "[3, 4]\n[5000]\n5001", 'insert_all returns keys, and keeps its own');
	p Author.insert_all([{name: "a"}, {name: "b"}]).rows.flatten
	p Author.insert_all([{id: 5000, name: "c"}]).rows.flatten
	p Author.create!.id
	RUBY

write_files('db/migrate/2_create_reviews.rb' => <<~'RUBY');
	class CreateReviews < ActiveRecord::Migration[6.1]
	  def change = create_table(:reviews) { |t| t.references :book, foreign_key: true }
	end
	RUBY
rails('db:migrate');
my $all = { leaf => 'authors books genres reviews' };
is_deeply(keys_of($node), $all, 'a new table is attached');

my $schema = slurp_file('db/schema.rb');
like($schema, qr/create_table "reviews".*leaf_next_key/, 'before schema.rb is written');
unlike($schema, qr/create_table "(leaf|snowflake)_/, "which has none of leaf's tables");

like(rails('test'), qr/^4 runs, \d+ assertions, 0 failures, 0 errors/m, 'tests with fixtures pass');
is_deeply(keys_of($node, 'shop_test'), $all, 'in a database loaded from schema.rb');

# Now the tags exist, and the fixtures are loaded with all triggers disabled.
append_to_file('test/fixtures/genres.yml', "later: {id: 70000}\n");
like(rails('test'), qr/^4 runs, \d+ assertions, 0 failures, 0 errors/m, 'and again, with a higher fixture');

for my $databases (qw(new truncated))
{
	local $ENV{PARALLEL_WORKERS} = 2;
	like(rails('test'), qr/^4 runs, \d+ assertions, 0 failures, 0 errors/m, "and in parallel, in $databases databases");
}

rails('db:truncate_all');
like(add_book(), qr/^5\d{3} /, 'IDs go on after truncate_all');

rails(qw(db:drop db:create db:schema:load db:schema:dump));
is(slurp_file('db/schema.rb'), $schema, 'schema.rb survives a load and a dump');
is(add_book(), '1 1 1', 'and the loaded database takes inserts');
$node->sql('INSERT INTO authors VALUES (2)', db => 'shop', user => 'keeper');
is(add_book(), '3 2 2', 'and is followed');

rails('db:schema:load');
is_deeply(keys_of($node), $all, 'schema.rb also loads over a database that has leaf');

# Both shards are in one application, beside a database that is not PostgreSQL.
subtest 'two shards' => sub {
	my %tables = (authors => ':authors, id: :serial', books => ':books', reviews => ':reviews');
	my %parents = (books => 'author', reviews => 'book');
	my $version = 0;

	start_application(
		'config/database.yml' => <<~'YAML',
			development:
			  east1: {adapter: postgresql, database: east1}
			  west1: {adapter: postgresql, database: west1}
			  cache: {adapter: sqlite3, database: cache.db, migrations_paths: none}
			YAML
		'add.rb' => <<~'RUBY');
			ActiveRecord::Base.establish_connection(ENV["PGDATABASE"].to_sym)
			Author, Book, Review = %w[authors books reviews].map { |name| Class.new(ActiveRecord::Base) { self.table_name = name } }
			rows = [Author.create!]
			rows << Book.create!(author_id: rows[0].id)
			rows << Review.create!(book_id: rows[1].id) if ARGV.include?("reviews")
			puts rows.map(&:id).join(" ")
			RUBY
	add_hook($initializer);

	my ($server, $east, $west) = on_two_shards(
		models => sub {
			for my $table (@_[ $version .. $#_ ])
			{
				my $columns = $parents{$table} ? "t.references :$parents{$table}, foreign_key: true" : 't.text :name';

				$version++;
				write_files("db/migrate/${version}_create_$table.rb" => <<~"RUBY");
					class Create\u$table < ActiveRecord::Migration[6.1]
					  def change = create_table($tables{$table}) { |t| $columns }
					end
					RUBY
			}
		},
		migrate => sub { rails("db:migrate:$ENV{PGDATABASE}") },
		diff => sub { slurp_file('db/west1_schema.rb') eq slurp_file('db/schema.rb') ? '' : 'the shards have different schema files' },
		add => sub { rails(qw(runner add.rb), @_) });

	for my $command (qw(db:migrate db:prepare))
	{
		$server->sql('SELECT leaf.leaf_detach_all()', db => $_) for $east, $west;
		rails($command);
		is($server->sql('SELECT count(*) FROM leaf.leaf_columns', db => $_), 3, "$command attaches $_ with no migration pending")
		  for $east, $west;
	}
};

done_testing();
