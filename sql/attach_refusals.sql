--
-- What attach refuses: the SQLSTATE, the advice, and that nothing changes
--
CREATE EXTENSION leaf;
\set SHOW_CONTEXT never

CREATE TABLE t (id serial, born date, twice integer GENERATED ALWAYS AS (id * 2) STORED, hundreds numeric(5, -2));
CREATE VIEW v AS SELECT id FROM t;

CREATE TABLE watched (id serial);
CREATE VIEW watcher AS SELECT last_value FROM watched_id_seq;
CREATE TABLE labelled (id bigint GENERATED ALWAYS AS IDENTITY, label text);
ALTER TABLE labelled ALTER label SET DEFAULT 'L-' || nextval('labelled_id_seq');
CREATE SEQUENCE domain_seq;
CREATE DOMAIN counted AS bigint DEFAULT nextval('domain_seq');
CREATE TABLE by_domain (id counted);

CREATE TABLE filled (small smallint, big bigint, other smallserial);
INSERT INTO filled VALUES (32767, 9223372036854775807);
SELECT leaf_create_tag('large', 40000);

CREATE VIEW state AS
SELECT ARRAY(SELECT a::text FROM leaf_alloc a)
    || ARRAY(SELECT (adrelid, adnum, adbin)::text FROM pg_attrdef ORDER BY 1)
    || ARRAY(SELECT s::text FROM pg_sequences s WHERE sequencename !~ '^leaf_' ORDER BY 1) AS state;
CREATE TABLE before AS TABLE state;

-- Arguments
SELECT leaf_attach(NULL, 'id');
\echo :SQLSTATE
SELECT leaf_attach('t', NULL);
SELECT leaf_attach('t', 'id', NULL);
SELECT leaf_attach('t', 'id', 'order');
SELECT leaf_attach('t', 'id', 'snowflake', 'tag');
SELECT leaf_attach('t', 'id', 'snowflake', layout => NULL);
SELECT leaf_attach('t', 'id', layout => 'twitter');
SELECT leaf_attach('t', 'id', tag => '');
SELECT leaf_attach('t', 'id', tag => repeat('x', 129));

-- Tables and columns
SELECT leaf_attach(1, 'id');
\echo :SQLSTATE
SELECT leaf_attach('v', 'id');
\echo :SQLSTATE
SELECT leaf_attach('t', 'ID');
\echo :SQLSTATE
SELECT leaf_attach('t', 'xmin');
SELECT leaf_attach('t', 'born');
\echo :SQLSTATE
SELECT leaf_attach('t', 'hundreds');
SELECT leaf_attach('t', 'twice');

-- Something else depends on the sequence.
SELECT leaf_attach('watched', 'id');
\echo :SQLSTATE
SELECT leaf_attach('labelled', 'id');
SELECT leaf_attach('by_domain', 'id');

-- No room is left.
SELECT leaf_attach('filled', 'small');
\echo :SQLSTATE
SELECT leaf_attach('filled', 'big');
\echo :SQLSTATE
SELECT leaf_attach('filled', 'other', tag => 'large');

-- The transaction could miss rows, or cannot write.
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT leaf_attach('t', 'id');
\echo :SQLSTATE
ROLLBACK;
\set VERBOSITY sqlstate
BEGIN READ ONLY;
SELECT leaf_attach('t', 'id');
ROLLBACK;

SELECT state = (TABLE before) AS unchanged FROM state;

-- A sequence that is named in text could have users that nothing records.
CREATE SEQUENCE late_bound;
CREATE TABLE old_style (id bigint DEFAULT nextval('late_bound'::text));
SELECT leaf_attach('old_style', 'id');

-- It takes the right to administer tags, and every table that would move.
CREATE ROLE regress_leaf_migrator;
CREATE TABLE mine (id serial, shared integer DEFAULT nextval('t_id_seq'));
INSERT INTO mine VALUES (500);
ALTER TABLE mine OWNER TO regress_leaf_migrator;
SET ROLE regress_leaf_migrator;
SELECT leaf_attach('mine', 'id');
RESET ROLE;
GRANT INSERT, UPDATE, DELETE ON leaf_alloc TO regress_leaf_migrator;
SET ROLE regress_leaf_migrator;
\set VERBOSITY terse
SELECT leaf_attach('t', 'id');
\echo :SQLSTATE
SELECT leaf_attach('mine', 'shared');
\set VERBOSITY default

-- A policy must not hide the highest ID.
ALTER TABLE mine ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT leaf_attach('mine', 'id');
\echo :SQLSTATE
ALTER TABLE mine NO FORCE ROW LEVEL SECURITY;
SELECT leaf_next_id(leaf_attach('mine', 'id'));
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA public CASCADE;
CREATE SCHEMA public;
GRANT USAGE ON SCHEMA public TO PUBLIC;
DROP ROLE regress_leaf_migrator;
