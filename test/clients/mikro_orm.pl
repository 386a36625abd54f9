# MikroORM runs on two shards, with its own sequences.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest::Docs;
use Shards;
use Shop;
use Test::More;

my (undef, $ignore_leaf) = doc_examples('clients', 'Node.js and PHP');

node_project(
	'sequence',
	'mikro-orm.config.js' => <<~"JS",
		import { defineConfig, EntitySchema } from "\@mikro-orm/postgresql";
		import models from "./models.js";

		const { PGHOST, PGPORT, PGUSER, PGDATABASE } = process.env;
		export default defineConfig({
		  host: PGHOST, port: Number(PGPORT), user: PGUSER, dbName: PGDATABASE,
		  entities: models.map((model) => new EntitySchema(model)),
		  $ignore_leaf
		});
		JS
	'add.js' => <<~'JS');
		import { MikroORM } from "@mikro-orm/postgresql";
		import config from "./mikro-orm.config.js";

		const orm = await MikroORM.init(config);
		const em = orm.em.fork();
		const author = em.create("authors", {});
		const book = em.create("books", { author });
		const review = process.argv.includes("reviews") ? [em.create("reviews", { book })] : [];
		await em.flush();
		console.log([author, book, ...review].map((row) => row.id).join(" "));
		await orm.close();
		JS

on_two_shards(
	models => sub {
		write_files('models.js' => <<~"JS");
			const key = (type) => ({ type, primary: true, autoincrement: true });

			export default [
			  { name: "authors", properties: { id: key("integer") } },
			  { name: "books", properties: { id: key("bigint"), author: { kind: "m:1", entity: "authors" } } },
			  { name: "reviews", properties: { id: key("bigint"), book: { kind: "m:1", entity: "books" } } },
			].slice(0, ${\ scalar @_});
			JS
	},
	migrate => sub { tool(qw(mikro-orm schema:update --run)); run_hook() },
	diff => sub { tool(qw(mikro-orm schema:update --dump)) =~ s/.*Schema is up-to-date.*//sr },
	add => sub { output_of(qw(node add.js), @_) });

done_testing();
