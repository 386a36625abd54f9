# Sequelize runs on two shards, with either generator.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use Shards;
use Shop;
use Test::More;

sub write_models
{
	my (@tables) = @_;

	return write_files('models.js' => <<~"JS");
		import { DataTypes, Sequelize } from "sequelize";

		const { PGHOST, PGPORT, PGUSER, PGDATABASE } = process.env;
		export const db = new Sequelize(PGDATABASE, PGUSER, null, { dialect: "postgres", host: PGHOST, port: PGPORT, logging: false });

		const define = (name, type) => db.define(name, { id: { type, primaryKey: true, autoIncrement: true } }, { underscored: true });
		export const [Author, Book] = [define("author", DataTypes.INTEGER), define("book", DataTypes.BIGINT)];
		export const Review = ${\ scalar @tables} > 2 && define("review", DataTypes.BIGINT);
		Book.belongsTo(Author);
		if (Review) Review.belongsTo(Book);
		JS
}

sub sequelize
{
	my ($code) = @_;

	write_files('main.js' => qq(import { Author, Book, Review, db } from "./models.js";\n$code\nawait db.close();));
	return output_of(qw(node main.js));
}

# Sequelize reports no differences, so see what it does about them.
sub altered
{
	my @dump = qw(pg_dump --schema-only --restrict-key=same);
	my $before = output_of(@dump);

	sequelize('await db.sync({ alter: true });');
	return output_of(@dump) eq $before ? '' : 'the schema has changed';
}

for my $generator (qw(sequence segment))
{
	subtest $generator => sub {
		node_project($generator);
		my ($server, undef, $shard) = on_two_shards(
			models => \&write_models,
			migrate => sub { sequelize('await db.sync();'); run_hook() },
			diff => \&altered,
			add => sub { sequelize(<<~'JS') });
				const author = await Author.create();
				const book = await Book.create({ authorId: author.id });
				const review = Review ? [await Review.create({ bookId: book.id })] : [];
				console.log([author, book, ...review].map((row) => row.id).join(" "));
				JS

		sequelize('await db.getQueryInterface().dropAllTables();');
		is_deeply(keys_of($server, $shard), {}, "dropAllTables is not stopped by leaf's tables");
	};
}

done_testing();
