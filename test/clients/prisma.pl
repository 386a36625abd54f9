# Prisma runs on two shards: with its own sequences, and with leaf's defaults.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest::Docs;
use Shards;
use Shop;
use Test::More;

my ($stated_key) = doc_examples('clients', 'Models that state the default');

# Prisma must neither report on its use nor look for updates.  Its engines for
# JavaScript come with the package, where the native ones would be downloaded.
local @ENV{qw(CHECKPOINT_DISABLE PRISMA_HIDE_UPDATE_MESSAGE PRISMA_GENERATE_SKIP_AUTOINSTALL)} = (1, 1, 1);

my %project = (
	'adapter.ts' => <<~'TS',
		import { PrismaPg } from "@prisma/adapter-pg";
		import pg from "pg";

		// The adapter cannot read the types "char" and "name", which the schema engine selects.
		const TEXT_TYPE_FOR = { 18: 25, 19: 25, 1002: 1009, 1003: 1009 };
		const addFields = pg.Result.prototype.addFields;
		pg.Result.prototype.addFields = function (fields) {
		  addFields.call(this, fields.map((field) => ({ ...field, dataTypeID: TEXT_TYPE_FOR[field.dataTypeID] ?? field.dataTypeID })));
		};

		// The schema engine leaves a timer behind, which would keep each command waiting for a minute.
		const startTimer = setTimeout;
		globalThis.setTimeout = (...call) => (call[1] >= 60000 ? startTimer(...call).unref() : startTimer(...call));

		export const adapter = new PrismaPg({ allowExitOnIdle: true });
		TS
	'prisma.config.ts' => <<~'TS',
		import { adapter } from "./adapter.ts";

		export default { experimental: { adapter: true }, engine: "js", schema: "schema.prisma", adapter: async () => adapter };
		TS
	'add.ts' => <<~'TS');
		import { adapter } from "./adapter.ts";
		import { PrismaClient } from "./client/client.ts";

		const db = new PrismaClient({ adapter });
		const book = await db.books.create({ data: { author: { create: {} } }, include: { author: true } });
		const review = db.reviews ? [await db.reviews.create({ data: { book_id: book.id } })] : [];
		console.log([book.author, book, ...review].map((row) => row.id).join(" "));
		await db.$disconnect();
		TS

sub write_models
{
	my ($keys, @tables) = @_;
	my ($to_reviews, $reviews) = @tables < 3 ? ('', '') : ('reviews reviews[]', <<~"PRISMA");
		model reviews {
		  $keys->{reviews}
		  book_id BigInt
		  book books \@relation(fields: [book_id], references: [id])
		}
		PRISMA
	my ($author_type) = $keys->{authors} =~ /^id (\w+)/;

	write_files('schema.prisma' => <<~"PRISMA");
		generator client {
		  provider = "prisma-client"
		  engineType = "client"
		  output = "client"
		}
		datasource db {
		  provider = "postgresql"
		  url = env("DATABASE_URL")
		}
		model authors {
		  $keys->{authors}
		  books books[]
		}
		model books {
		  $keys->{books}
		  author_id $author_type
		  author authors \@relation(fields: [author_id], references: [id])
		  $to_reviews
		}
		$reviews
		PRISMA
	return tool(qw(prisma generate --no-hints));
}

sub push_schema
{
	return tool(qw(prisma db push --skip-generate));
}

my %steps = (
	diff => sub { push_schema() =~ s/.*is already in sync.*//sr },
	add => sub { tool(qw(tsx add.ts)) });

subtest 'sequences' => sub {
	my $key = 'id BigInt @id @default(autoincrement())';
	my %keys = (authors => $key =~ s/BigInt/Int/r, books => $key, reviews => $key);

	node_project('sequence', %project);
	on_two_shards(%steps, models => sub { write_models(\%keys, @_) }, migrate => sub { push_schema(); run_hook() });
};

subtest 'defaults that the models state' => sub {
	my %keys = (
		authors => $stated_key,
		books => $stated_key =~ s/leaf_next_key\(.*?\)/snowflake_next_id()/r,
		reviews => $stated_key =~ s/authors/reviews/r);

	node_project('segment', %project);
	on_two_shards(%steps, models => sub { write_models(\%keys, @_) }, migrate => sub { run_hook(); push_schema(); run_hook() });
};

done_testing();
