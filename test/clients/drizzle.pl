# A Drizzle project takes the manual's scripts: with migrations and unchanged
# models, and with push and declared defaults.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest;
use LeafTest::Docs;
use Shop;
use Test::More;

my ($scripts, $leaf_key) = doc_examples('clients', 'Drizzle');
my $serial_key = 'const key = (table: string) => bigserial({ mode: "number" }).primaryKey();';
my $reviews = 'export const reviews = pgTable("reviews", { id: key("reviews"), book: to(books) });';
my $node = empty_shop('main');

local @ENV{qw(PGHOST PGPORT PGUSER npm_config_update_notifier)} = ($node->host, $node->port, 'keeper', 'false');

sub write_schema
{
	my ($key, @tables) = @_;

	return write_files('schema.ts' => <<~"TS");
		import { sql } from "drizzle-orm";
		import { bigint, bigserial, pgTable } from "drizzle-orm/pg-core";
		$key
		const to = (table) => bigint({ mode: "number" }).notNull().references(() => table.id);

		export const authors = pgTable("authors", { id: key("authors") });
		export const genres = pgTable("genres", { id: key("genres") });
		export const books = pgTable("books", { id: key("books"), author: to(authors) });
		export const bookGenres = pgTable("book_genres", { book: to(books), genre: to(genres) });
		@tables
		TS
}

sub start_project
{
	new_project(
		'package.json' => qq({ "type": "module", $scripts }),
		'drizzle.config.ts' => <<~'TS',
			export default { dialect: "postgresql", schema: "schema.ts", dbCredentials: { url: process.env.DATABASE_URL } };
			TS
		'add.ts' => <<~'TS');
			import { drizzle } from "drizzle-orm/node-postgres";
			import { authors, bookGenres, books, genres } from "./schema.ts";

			const db = drizzle(process.env.DATABASE_URL);
			const [author] = await db.insert(authors).values({}).returning();
			const [book] = await db.insert(books).values({ author: author.id }).returning();
			const [genre] = await db.insert(genres).values({}).returning();
			await db.insert(bookGenres).values({ book: book.id, genre: genre.id });
			console.log(JSON.stringify([author.id, book.id, genre.id]));
			await db.$client.end();
			TS
	symlink "$ENV{LEAF_FRAMEWORKS}/node_modules", 'node_modules' or BAIL_OUT("could not link node_modules: $!");
	return write_schema($serial_key);
}

sub kit
{
	my ($command) = @_;
	return output_of('node_modules/.bin/drizzle-kit', $command);
}

# Returns the keys of a new author, book and genre, as JSON.
sub add_book
{
	return output_of('node_modules/.bin/tsx', 'add.ts');
}

subtest push => sub {
	local $ENV{DATABASE_URL} = 'postgresql:///shop';

	start_project();
	kit('push');
	is(add_book(), '[1,1,1]', 'the project starts on sequences');

	output_of(qw(npm run attach));
	is_deeply(keys_of($node), { leaf => 'authors books genres' }, 'every key moves');
	write_schema($leaf_key);
	like(output_of(qw(npm run push)), qr/No changes detected/, 'push finds no change');
	is(add_book(), '[2,2,2]', 'and the keys go on');

	write_schema($leaf_key, $reviews);
	like(output_of(qw(npm run push)), qr/Changes applied/, 'push adds a table');
	is($node->sql(<<~'SQL', db => 'shop', user => 'keeper'), "1\n8", 'whose key is drawn and followed');
		INSERT INTO reviews (book) VALUES (1) RETURNING id;
		INSERT INTO reviews VALUES (7, 1);
		INSERT INTO reviews (book) VALUES (1) RETURNING id;
		SQL
};

subtest migrate => sub {
	local $ENV{DATABASE_URL} = 'postgresql:///migrated';

	$node->sql('CREATE DATABASE migrated OWNER keeper');
	start_project();
	for my $tables ([], [$reviews])
	{
		write_schema($serial_key, @$tables);
		kit('generate');
		output_of(qw(npm run migrate));
	}
	is_deeply(keys_of($node, 'migrated'), { leaf => 'authors books genres reviews' }, 'each migration is attached');
	is(add_book(), '[1,1,1]', 'unchanged models get their keys');

	my $keeper = $node->session(db => 'migrated', user => 'keeper');
	$keeper->sql("SELECT leaf.leaf_attach('$_', 'id', 'snowflake', layout => 'javascript')") for qw(authors books genres);
	is(add_book(),
		$keeper->sql("SELECT format('[%s,%s,%s]', author, id, genre) FROM books JOIN book_genres ON book = id WHERE id > 2 ^ 40"),
		'snowflake IDs of the layout "javascript" survive as numbers');
};

done_testing();
