--
-- Going back to a sequence
--
CREATE EXTENSION leaf;
\set SHOW_CONTEXT never

CREATE VIEW defaults AS
SELECT table_name, column_name, column_default FROM information_schema.columns
WHERE table_schema = 'public' AND column_default IS NOT NULL AND table_name NOT LIKE 'leaf%' ORDER BY 1, 2;

-- All columns on the tag move, above every ID that was drawn, stored or not.
CREATE TABLE orders (id serial, kind integer) PARTITION BY LIST (kind);
CREATE TABLE orders_rest PARTITION OF orders DEFAULT;
SELECT leaf_attach('orders', 'id', tag => 'order');
CREATE DOMAIN order_key AS bigint DEFAULT leaf_next_id('order');
CREATE TABLE refunds (id order_key, code text DEFAULT leaf_next_id('order'::varchar), other bigint DEFAULT leaf_next_id('other'));
INSERT INTO orders DEFAULT VALUES;
SELECT upper(leaf_reserve('order', 5000)) - 1 AS reserved \gset
SELECT leaf_detach('orders_rest', 'id');
TABLE defaults;
SELECT pg_get_serial_sequence('orders', 'id');
INSERT INTO orders DEFAULT VALUES RETURNING id > :reserved AS above_reserved;

-- And back again, still rising.
SELECT leaf_attach('orders', 'id', tag => 'order');
SELECT leaf_next_id('order') - max(id) AS gap FROM orders;

-- Stored values count too, in any of the columns, even if the tag is lost.
INSERT INTO refunds VALUES (1, '80000', 1);
SELECT leaf_drop_tag('order');
SELECT nextval(leaf_detach('orders', 'id'));
DROP TABLE orders, refunds;
DROP DOMAIN order_key;

-- A snowflake column takes its children along, and no other.
CREATE TABLE posts (id bigint DEFAULT snowflake_next_id('twitter'));
CREATE TABLE replies () INHERITS (posts);
CREATE TABLE likes (id bigint DEFAULT snowflake_next_id('twitter'));
SELECT snowflake_next_id('twitter') AS drawn \gset
SELECT nextval(leaf_detach('posts', 'id')) > :drawn AS above_drawn;
TABLE defaults;
DROP TABLE posts, replies, likes;

-- A layout that has ended can still be left.
CREATE TABLE late (id bigint DEFAULT snowflake_next_id(make_snowflake_layout('2000-01-01Z', 30)));
INSERT INTO late VALUES (41);
SELECT nextval(leaf_detach('late', 'id'));

-- The sequence keeps this node's increment and offset.
CREATE TABLE striped (a bigint DEFAULT leaf_next_id('a'), b bigint DEFAULT leaf_next_id('b'));
INSERT INTO striped VALUES (100, 103);
SET leaf.id_increment = 5;
SET leaf.id_offset = 2;
SELECT leaf_detach('striped', 'a'), leaf_detach('striped', 'b');
RESET leaf.id_increment;
RESET leaf.id_offset;
INSERT INTO striped VALUES (DEFAULT, DEFAULT), (DEFAULT, DEFAULT) RETURNING *;

-- Names that are taken, long or awkward
CREATE TABLE "It's" ("I""d" bigint DEFAULT leaf_next_id('c'));
CREATE TABLE "It's_I""d_seq" ();
SELECT leaf_detach('"It''s"', 'I"d');
SELECT repeat('订', 21) AS long \gset
CREATE TABLE :long (a bigint DEFAULT leaf_next_id('d'), b bigint DEFAULT leaf_next_id('e'));
SELECT right(leaf_detach(:'long', 'a')::text, 7) AS a, right(leaf_detach(:'long', 'b')::text, 7) AS b;

-- A temporary table does not get to own the sequence of a permanent one.
CREATE TABLE lasting (id bigint DEFAULT leaf_next_id('f'));
CREATE TEMP TABLE staging (LIKE lasting INCLUDING DEFAULTS);
SELECT leaf_detach('staging', 'id');

-- The table's owner owns the sequence; those who could insert may use it.
CREATE ROLE regress_leaf_owner;
CREATE ROLE regress_leaf_column;
CREATE ROLE regress_leaf_partition;
CREATE ROLE regress_leaf_view;
CREATE ROLE regress_leaf_rule;
CREATE ROLE regress_leaf_reader;
CREATE TABLE notes (id bigint DEFAULT leaf_next_id('note'), body text) PARTITION BY LIST (body);
CREATE TABLE notes_rest PARTITION OF notes DEFAULT;
CREATE VIEW inner_form AS SELECT body FROM notes;
CREATE VIEW outer_form AS SELECT body FROM inner_form;
CREATE TABLE audited AS SELECT 'deleted' AS body;
CREATE RULE audit AS ON DELETE TO audited DO ALSO INSERT INTO notes (body) VALUES (old.body);
ALTER TABLE notes OWNER TO regress_leaf_owner;
GRANT INSERT (body) ON notes TO regress_leaf_column;
GRANT INSERT ON notes_rest TO regress_leaf_partition;
GRANT INSERT ON outer_form TO regress_leaf_view;
GRANT DELETE ON audited TO regress_leaf_rule;
GRANT SELECT ON notes, outer_form, audited TO regress_leaf_reader;
SELECT leaf_detach('notes', 'id');
SELECT relowner::regrole FROM pg_class WHERE oid = 'notes_id_seq'::regclass;
SET ROLE regress_leaf_column;
INSERT INTO notes (body) VALUES ('column');
SET ROLE regress_leaf_partition;
INSERT INTO notes_rest (body) VALUES ('partition');
SET ROLE regress_leaf_view;
INSERT INTO outer_form VALUES ('view');
SET ROLE regress_leaf_rule;
DELETE FROM audited;
SET ROLE regress_leaf_reader;
SELECT nextval('notes_id_seq');
TABLE notes;
RESET ROLE;

CREATE TABLE guestbook (id bigint DEFAULT leaf_next_id('guest'));
GRANT INSERT ON guestbook TO PUBLIC;
SELECT has_sequence_privilege('regress_leaf_reader', leaf_detach('guestbook', 'id'), 'USAGE');

-- Refusals
CREATE TABLE kept (plain serial, token uuid DEFAULT gen_random_uuid(), small smallint DEFAULT leaf_next_id('small'));
SELECT leaf_detach('kept', 'plain');
\echo :SQLSTATE
SELECT leaf_detach('kept', 'token');
SELECT leaf_detach('kept', 'none');
SELECT leaf_detach(NULL, NULL);
SELECT leaf_create_tag('small', 40000);
SELECT leaf_detach('kept', 'small');
\echo :SQLSTATE
\set VERBOSITY sqlstate
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT leaf_detach('kept', 'small');
ROLLBACK;
ALTER TABLE kept OWNER TO regress_leaf_owner, ALTER small TYPE bigint;
CREATE TABLE not_theirs (LIKE kept INCLUDING DEFAULTS);
SET ROLE regress_leaf_owner;
SELECT leaf_detach('kept', 'small');
RESET ROLE;
GRANT INSERT, UPDATE, DELETE ON leaf_alloc TO regress_leaf_owner;
SET ROLE regress_leaf_owner;
\set VERBOSITY terse
SELECT leaf_detach('kept', 'small');
RESET ROLE;

-- Once all are detached, nothing depends on the extension.
SELECT leaf_detach('kept', 'small');
CREATE SCHEMA altered;
CREATE TABLE altered.t (gone serial, undone serial);
SELECT count(*) FROM leaf_attach_all('{altered}');
ALTER TABLE altered.t DROP gone, ALTER undone DROP DEFAULT;
SELECT count(*) FROM leaf_detach_all('{altered}');
DROP EXTENSION leaf;

SET client_min_messages = warning;
DROP SCHEMA public, altered CASCADE;
CREATE SCHEMA public;
GRANT USAGE ON SCHEMA public TO PUBLIC;
DROP ROLE regress_leaf_owner, regress_leaf_column, regress_leaf_partition, regress_leaf_view,
          regress_leaf_rule, regress_leaf_reader;
