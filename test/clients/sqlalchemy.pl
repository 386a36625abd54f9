# An Alembic project takes the manual's lines.  Its models insert in batches as
# before, and autogenerate finds nothing to change: with segments on a lone server,
# and with its sequences on two shards.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest;
use LeafTest::Docs;
use PostgreSQL::Test::Utils;
use Shards;
use Shop;
use Test::More;

my ($lines) = doc_examples('clients', 'SQLAlchemy and Alembic');
my $node = empty_shop('main');
my $url = 'postgresql+psycopg://keeper@/';

local @ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $node->port, 'shop');
new_project('models.py' => <<~'PYTHON');
	from sqlalchemy import BigInteger, Column, ForeignKey, Identity, Table
	from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

	class Base(DeclarativeBase):
	    pass

	class Author(Base):
	    __tablename__ = "authors"
	    id: Mapped[int] = mapped_column(primary_key=True)
	    name: Mapped[str]

	class Genre(Base):
	    __tablename__ = "genres"
	    id: Mapped[int] = mapped_column(primary_key=True)
	    name: Mapped[str]

	class Book(Base):
	    __tablename__ = "books"
	    id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
	    author_id: Mapped[int] = mapped_column(ForeignKey("authors.id"))
	    author: Mapped[Author] = relationship()
	    genres: Mapped[list[Genre]] = relationship(secondary=Table(
	        "book_genres", Base.metadata,
	        Column("book_id", ForeignKey("books.id"), primary_key=True),
	        Column("genre_id", ForeignKey("genres.id"), primary_key=True)))
	PYTHON

sub python
{
	my (@arguments) = @_;
	return output_of("$ENV{LEAF_FRAMEWORKS}/python/bin/python", '-B', @arguments);
}

sub alembic
{
	my (@arguments) = @_;
	return python(qw(-m alembic), @arguments);
}

sub edit
{
	my ($path, $pattern, $replacement) = @_;
	my $text = slurp_file($path);

	$text =~ s/$pattern/$replacement/ or BAIL_OUT("$path has no $pattern");
	return write_files($path => $text);
}

sub migrate
{
	alembic(qw(revision --autogenerate));
	alembic(qw(upgrade head));
	return;
}

# Adds 500 books, each with an author and a genre.  Returns the number of
# statements, and the authors' keys.
sub add_books
{
	my ($first) = @_;

	return split /\n/, python('-c', <<~"PYTHON"), 2;
		from sqlalchemy import create_engine, event
		from sqlalchemy.orm import Session
		from models import Author, Book, Genre

		engine = create_engine("$url")
		statements = []
		event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call))
		with Session(engine) as session, session.begin():
		    books = [Book(author=Author(name=str(n)), genres=[Genre(name=str(n))]) for n in range($first, $first + 500)]
		    session.add_all(books)
		    session.flush()
		    print(len(statements), *(book.author.id for book in books), sep="\\n")
		PYTHON
}

sub start_alembic
{
	alembic(qw(init migrations));
	edit('alembic.ini', qr/^sqlalchemy.url = \K.*/m, $url);
	return edit('migrations/env.py', qr/^target_metadata = None/m, "from models import Base\ntarget_metadata = Base.metadata");
}

sub add_hook
{
	my ($hook) = @_;
	return edit('migrations/env.py', qr/^ {8}context\.configure\(.*run_migrations\(\)\n/ms, $hook =~ s/^(?=.)/        /gmr);
}

start_alembic();
migrate();
is((add_books(1))[0], 4, 'on sequences, a flush sends a statement for each table');

add_hook(with_segments($lines));
alembic(qw(upgrade head));
is_deeply(keys_of($node), { leaf => 'authors books genres' }, 'upgrade moves every key');

my ($statements, $keys) = add_books(501);
is($statements, 4, 'a flush sends as few statements');
is($keys, join("\n", 501 .. 1000), 'and the keys go on');
is($node->sql(<<~'SQL', db => 'shop'), 1000, 'each object got the key of its own row');
	SELECT count(*) FROM books JOIN authors a ON a.id = author_id
	JOIN book_genres ON book_id = books.id JOIN genres g ON g.id = genre_id WHERE a.name = g.name
	SQL
like(alembic('check'), qr/^No new upgrade operations/, 'autogenerate finds no change');

append_to_file('models.py', <<~'PYTHON');

	class Review(Base):
	    __tablename__ = "reviews"
	    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
	    book_id: Mapped[int] = mapped_column(ForeignKey("books.id"))
	PYTHON
migrate();
is_deeply(keys_of($node), { leaf => 'authors books genres reviews' }, 'a new table is attached');
like(alembic('check'), qr/^No new upgrade operations/, 'no change is found for an identity column');

edit('migrations/env.py', qr/(?=include_object=)/, 'compare_server_default=True, ');
like(alembic('check'), qr/^No new upgrade operations/, 'nor when defaults are compared');

edit('models.py', qr/(?=Identity\(\))/, 'BigInteger, ');
migrate();
is($node->sql('INSERT INTO reviews VALUES (5e9, 1); INSERT INTO reviews (book_id) VALUES (1) RETURNING id', db => 'shop'),
	5_000_000_001, 'but it does find that a key is widened');

$node->sql('TRUNCATE reviews', db => 'shop');
alembic(qw(downgrade base));
alembic(qw(upgrade head));
is_deeply(keys_of($node), { leaf => 'authors books genres reviews' }, 'the migrations run down and up again');
is((add_books(1))[0], 4, 'to tables that take inserts');

subtest 'two shards' => sub {
	my %columns = (
		authors => 'Column("id", Integer, primary_key=True)',
		books => 'Column("id", BigInteger, Identity(always=True), primary_key=True), Column("author_id", ForeignKey("authors.id"))',
		reviews => 'Column("id", BigInteger, primary_key=True), Column("book_id", ForeignKey("books.id"))');

	new_project();
	start_alembic();
	add_hook($lines =~ s/(?=include_object=)/compare_server_default=True, /r);
	on_two_shards(
		models => sub {
			write_files('models.py' => join "\n", <<~'PYTHON', map { qq(Table("$_", Base.metadata, $columns{$_})) } @_);
				from sqlalchemy import *
				from sqlalchemy.orm import declarative_base

				Base = declarative_base()
				PYTHON
			alembic(qw(revision --autogenerate));
		},
		migrate => sub { alembic(qw(upgrade head)) },
		diff => sub { alembic('check') =~ s/No new upgrade operations detected\.//r },
		add => sub { python('-c', <<~"PYTHON") });
			from models import *

			with create_engine("$url").begin() as connection:
			    keys = []
			    for table in Base.metadata.sorted_tables:
			        row = {key.parent.name: keys[-1] for key in table.foreign_keys}
			        keys += connection.execute(table.insert().values(row)).inserted_primary_key
			print(*keys)
			PYTHON
};

done_testing();
