# Doctrine runs on two shards.  It calls its sequences by name, and no column owns them.

use strict;
use warnings FATAL => 'all';

use lib 'test/clients';

use LeafTest::Docs;
use Shards;
use Shop;
use Test::More;

my (undef, undef, $ignore_leaf) = doc_examples('clients', 'Node.js and PHP');

my %models = (
	authors => <<~'PHP',
		#[ORM\Entity, ORM\Table('authors')]
		class Author {
		    #[ORM\Id, ORM\GeneratedValue, ORM\Column] public int $id;
		}
		PHP
	books => <<~'PHP',
		#[ORM\Entity, ORM\Table('books')]
		class Book {
		    #[ORM\Id, ORM\GeneratedValue('SEQUENCE'), ORM\SequenceGenerator('book_numbers', 50), ORM\Column(type: 'bigint')] public $id;
		    #[ORM\ManyToOne] public Author $author;
		}
		PHP
	reviews => <<~'PHP');
		#[ORM\Entity, ORM\Table('reviews')]
		class Review {
		    #[ORM\Id, ORM\GeneratedValue('IDENTITY'), ORM\Column] public int $id;
		    #[ORM\ManyToOne] public Book $book;
		}
		PHP

new_project(
	hook_files('sequence'),
	'manager.php' => <<~'PHP' =~ s/IGNORE_LEAF/$ignore_leaf/r,
		<?php
		require 'Doctrine/ORM/autoload.php';
		require 'Symfony/Component/Cache/autoload.php';
		require 'models/models.php';

		$config = Doctrine\ORM\ORMSetup::createAttributeMetadataConfiguration(['models'], true);
		IGNORE_LEAF
		$connection = Doctrine\DBAL\DriverManager::getConnection(
		    ['driver' => 'pdo_pgsql', 'dbname' => getenv('PGDATABASE'), 'user' => getenv('PGUSER')], $config);
		return new Doctrine\ORM\EntityManager($connection, $config);
		PHP
	'doctrine.php' => <<~'PHP',
		<?php
		use Doctrine\ORM\Tools\Console;

		$manager = require 'manager.php';
		Console\ConsoleRunner::run(new Console\EntityManagerProvider\SingleManagerProvider($manager));
		PHP
	'add.php' => <<~'PHP');
		<?php
		$manager = require 'manager.php';
		$rows = [new Author, new Book];
		$rows[1]->author = $rows[0];
		if (class_exists('Review')) {
		    $rows[] = new Review;
		    $rows[2]->book = $rows[1];
		}
		array_map($manager->persist(...), $rows);
		$manager->flush();
		echo implode(' ', array_column($rows, 'id'));
		PHP

sub update_schema
{
	my ($option) = @_;
	return output_of(qw(php doctrine.php orm:schema-tool:update --complete), $option);
}

# Doctrine compares a sequence's minimum, but changes only its increment.
on_two_shards(
	models => sub { write_files('models/models.php' => join "\n", '<?php use Doctrine\ORM\Mapping as ORM;', @models{@_}) },
	migrate => sub { update_schema('--force'); run_hook() },
	diff => sub { update_schema('--dump-sql') =~ s/ALTER SEQUENCE (authors_id_seq INCREMENT BY 1|book_numbers INCREMENT BY 50);\s*//gr },
	add => sub { output_of(qw(php add.php)) });

done_testing();
