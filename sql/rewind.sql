--
-- Restarting tags just above their columns, and finding those columns
--
CREATE EXTENSION leaf;
\set SHOW_CONTEXT never
\pset tuples_only on
\pset format unaligned

CREATE TABLE orders (id bigint DEFAULT leaf_next_id('order'));
CREATE TABLE refunds (id bigint DEFAULT leaf_next_key('order'));
CREATE TABLE notes (id bigint DEFAULT leaf_next_key('note'));
SELECT leaf_create_tag('unrelated', 900);

-- Missing tags are created, one that only leaf_next_key names as a closed one.
SELECT * FROM leaf_rewind();
CREATE ROLE regress_leaf_stranger;
SET ROLE regress_leaf_stranger;
\set VERBOSITY sqlstate
SELECT leaf_next_id('order');
SELECT leaf_next_id('note');
SELECT leaf_rewind();
\set VERBOSITY default
RESET ROLE;

-- One table's tags only, but above every column on them
INSERT INTO orders SELECT FROM generate_series(1, 50);
INSERT INTO notes SELECT FROM generate_series(1, 50);
TRUNCATE orders, notes;
INSERT INTO refunds VALUES (7);
SELECT * FROM leaf_rewind('orders');
SELECT leaf_next_id('order'), leaf_next_id('note');
SELECT * FROM leaf_rewind();
SELECT leaf_next_id('order'), leaf_next_id('note'), leaf_next_id('unrelated');

-- The columns on a tag are known after every kind of change to a default.
CREATE TABLE late (id bigint);
INSERT INTO late VALUES (100);
ALTER TABLE late ALTER id SET DEFAULT leaf_next_id('order');
SELECT * FROM leaf_rewind('orders');
BEGIN;
ALTER TABLE late ALTER id SET DEFAULT leaf_next_id('note');
SELECT * FROM leaf_rewind('orders');
ROLLBACK;
SELECT * FROM leaf_rewind('orders');
CREATE DOMAIN key AS bigint;
CREATE TABLE by_domain (id key);
INSERT INTO by_domain VALUES (200);
SELECT * FROM leaf_rewind('orders');
ALTER DOMAIN key SET DEFAULT leaf_next_id('order');
SELECT * FROM leaf_rewind('orders');
DROP TABLE by_domain;
ALTER TABLE late DROP id;
SELECT * FROM leaf_rewind('orders');

-- Refusals
SET leaf.id_increment = 2;
SET leaf.id_offset = 1;
SELECT leaf_rewind();
\echo :SQLSTATE
RESET leaf.id_increment;
RESET leaf.id_offset;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT leaf_rewind();
ROLLBACK;
SELECT leaf_rewind('leaf_columns');

SET client_min_messages = warning;
DROP SCHEMA public CASCADE;
CREATE SCHEMA public;
GRANT USAGE ON SCHEMA public TO PUBLIC;
DROP ROLE regress_leaf_stranger;
