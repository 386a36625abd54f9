# Drizzle runs on two shards: with push and its own sequences, with push and leaf's
# defaults, and with migrations and segments under unchanged models.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest::Docs;
use PostgreSQL::Test::Utils;
use Shards;
use Shop;
use Test::More;

my (undef, undef, $stated_key) = doc_examples('clients', 'Models that state the default');
my %serial_keys = (
	authors => 'id: serial().primaryKey()',
	books => 'id: bigserial({ mode: "bigint" }).primaryKey()',
	reviews => 'id: bigint({ mode: "number" }).primaryKey().generatedByDefaultAsIdentity()');

my %project = (
	'drizzle.config.ts' => <<~'TS',
		export default { dialect: "postgresql", schema: "schema.ts", dbCredentials: { url: process.env.DATABASE_URL } };
		TS
	'add.ts' => <<~'TS');
		import { drizzle } from "drizzle-orm/node-postgres";
		import * as schema from "./schema.ts";

		const db = drizzle(process.env.DATABASE_URL);
		const [author] = await db.insert(schema.authors).values({}).returning();
		const [book] = await db.insert(schema.books).values({ author_id: author.id }).returning();
		const review = schema.reviews ? await db.insert(schema.reviews).values({ book_id: book.id }).returning() : [];
		console.log([author, book, ...review].map((row) => row.id).join(" "));
		await db.$client.end();
		TS

sub write_models
{
	my ($keys, @tables) = @_;
	my %references = (authors => '', books => 'author_id: to(authors)', reviews => 'book_id: to(books)');

	return write_files('schema.ts' => join '', <<~'TS', map { qq(export const $_ = pgTable("$_", { $keys->{$_}, $references{$_} });\n) } @tables);
		import { sql } from "drizzle-orm";
		import { bigint, bigserial, pgTable, serial } from "drizzle-orm/pg-core";

		const to = (table) => bigint({ mode: "bigint" }).notNull().references(() => table.id);
		TS
}

my %steps = (
	diff => sub { tool(qw(drizzle-kit push --verbose)) =~ s/.*No changes detected.*//sr },
	add => sub { tool(qw(tsx add.ts)) });

subtest 'sequences' => sub {
	node_project('sequence', %project);
	on_two_shards(
		%steps,
		models => sub { write_models({ %serial_keys, reviews => $serial_keys{books} }, @_) },
		migrate => sub { tool(qw(drizzle-kit push)); run_hook() });

	append_to_file('schema.ts', qq(export const notes = pgTable("notes", { $serial_keys{reviews} });));
	tool(qw(drizzle-kit push));
	my ($bounds) = run_hook() =~ /(notes_id_seq stays between.*)/;
	like($steps{diff}->(), qr/SET MINVALUE 1;/, "push lifts an identity's bounds");
	like(run_hook(), qr/\Q$bounds/, 'and the hook puts them back');
};

subtest 'defaults that the models state' => sub {
	my %keys = (
		authors => $stated_key,
		books => $stated_key =~ s/leaf_next_key\(.*?\)/snowflake_next_id()/r,
		reviews => $stated_key =~ s/authors/reviews/r);

	node_project('segment', %project);
	on_two_shards(
		%steps,
		models => sub { write_models(\%keys, @_) },
		migrate => sub { run_hook(); tool(qw(drizzle-kit push)); run_hook() });
};

subtest 'migrations' => sub {
	node_project('segment', %project);
	on_two_shards(
		%steps,
		models => sub { write_models(\%serial_keys, @_); tool(qw(drizzle-kit generate)) },
		migrate => sub { tool(qw(drizzle-kit migrate)); run_hook() },
		diff => sub { tool(qw(drizzle-kit generate)) =~ s/.*No schema changes.*//sr });
};

done_testing();
