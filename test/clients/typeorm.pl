# TypeORM runs on two shards: with generated migrations and its own sequences, and
# with synchronization and leaf's defaults.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest::Docs;
use Shards;
use Shop;
use Test::More;

my (undef, $stated_key) = doc_examples('clients', 'Models that state the default');

my %project = (
	'add.js' => <<~'JS',
		import source from "./source.js";

		await source.initialize();
		const author = await source.manager.save("authors", { name: "Ann" });
		const book = await source.manager.save("books", { author });
		const review = process.argv.includes("reviews") ? [await source.manager.save("reviews", { book })] : [];
		console.log([author, book, ...review].map((row) => row.id).join(" "));
		await source.destroy();
		JS
	'source.js' => <<~'JS');
		import { DataSource, EntitySchema } from "typeorm";
		import models from "./models.js";

		export default new DataSource({
		  type: "postgres", entities: models.map((model) => new EntitySchema(model)), migrations: ["migrations/*.js"],
		});
		JS

sub write_models
{
	my ($keys, @tables) = @_;

	return write_files('models.js' => <<~"JS");
		const to = (target, name) => ({ type: "many-to-one", target, joinColumn: { name } });

		export default [
		  { name: "authors", columns: { $keys->{authors}, name: { type: "text" } } },
		  { name: "books", columns: { $keys->{books} }, relations: { author: to("authors", "author_id") } },
		  { name: "reviews", columns: { $keys->{reviews} }, relations: { book: to("books", "book_id") } },
		].slice(0, ${\ scalar @tables});
		JS
}

sub typeorm
{
	my (@arguments) = @_;
	return tool('typeorm', @arguments, qw(-d source.js));
}

my %steps = (
	diff => sub { typeorm('schema:log') =~ s/.*Your schema is up to date.*//sr },
	add => sub { output_of(qw(node add.js), @_) });

subtest 'sequences' => sub {
	my %keys = (
		authors => 'id: { type: "integer", primary: true, generated: "increment" }',
		books => 'id: { type: "bigint", primary: true, generated: "identity", generatedIdentity: "ALWAYS" }',
		reviews => 'id: { type: "bigint", primary: true, generated: "increment" }');

	node_project('sequence', %project);
	my ($server, undef, $shard) = on_two_shards(
		%steps,
		models => sub { write_models(\%keys, @_); typeorm('migration:generate', "migrations/$_[-1]", qw(--outputJs --esm)) },
		migrate => sub { typeorm('migration:run'); run_hook() });

	typeorm('schema:drop');
	is_deeply(keys_of($server, $shard), {}, "schema:drop is not stopped by leaf's tables");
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
		migrate => sub { run_hook(); typeorm('schema:sync'); run_hook() });
};

done_testing();
