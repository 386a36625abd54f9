--
-- COPY inserts in batches although a default draws IDs
--
CREATE SCHEMA ids;
CREATE EXTENSION leaf SCHEMA ids;
SELECT ids.leaf_create_tag('order');

-- A row that waits for its batch has not reached the table when the next is read.
CREATE FUNCTION nothing_written() RETURNS boolean STABLE LANGUAGE plpgsql
    AS $$ BEGIN RETURN pg_relation_size('orders') = 0; END $$;
CREATE TABLE orders (
    id bigint PRIMARY KEY DEFAULT ids.leaf_next_id('order'),
    narrow integer DEFAULT ids.leaf_next_id(lower(current_setting('regress.tag'))),
    long bigint UNIQUE DEFAULT ids.snowflake_next_id(),
    short bigint UNIQUE DEFAULT ids.snowflake_next_id('javascript'),
    batched boolean DEFAULT nothing_written(),
    item text);
CREATE VIEW loaded AS
    SELECT item, id, narrow, long > 2^53 AS long, short < 2^53 AS short, batched FROM orders ORDER BY id;

SET regress.tag = 'ORDER';
COPY orders (item) FROM stdin;
a
b
c
\.
TABLE loaded;
SELECT ids.leaf_last_id('order');

-- Errors are those of any draw.
SET regress.tag = 'missing';
COPY orders (item) FROM stdin;
d
\.
ALTER TABLE orders ALTER narrow SET DEFAULT ids.leaf_next_id(NULL);
COPY orders (item) FROM stdin;
d
\.

-- An argument that is volatile in its own right still prevents batches.
TRUNCATE orders;
ALTER TABLE orders ALTER narrow SET DEFAULT ids.leaf_next_id(CASE WHEN random() < 2 THEN 'order' END);
COPY orders (item) FROM stdin;
a
b
\.
TABLE loaded;
ALTER TABLE orders ALTER narrow DROP DEFAULT;

-- For all but COPY, draws remain volatile.
ALTER TABLE orders
    ADD a bigint DEFAULT ids.leaf_next_id('order'),
    ADD b bigint DEFAULT ids.snowflake_next_id(),
    ADD c bigint DEFAULT ids.snowflake_next_id('twitter');
SELECT count(DISTINCT a) AS a, count(DISTINCT b) AS b, count(DISTINCT c) AS c FROM orders;
ALTER TABLE orders DROP a, DROP b, DROP c;
ALTER TABLE orders ADD d bigint GENERATED ALWAYS AS (ids.leaf_next_id('order')) STORED;
\set VERBOSITY sqlstate
CREATE INDEX ON orders (ids.snowflake_next_id());
\set VERBOSITY default
EXPLAIN (VERBOSE, COSTS OFF) SELECT ids.leaf_next_id('order');

-- A role needs the right to insert, and no right on leaf's schema.
CREATE ROLE regress_leaf_loader;
GRANT INSERT, TRUNCATE ON orders TO regress_leaf_loader;
GRANT SELECT ON loaded TO regress_leaf_loader;
SET ROLE regress_leaf_loader;
TRUNCATE orders;
COPY orders (item) FROM stdin;
a
b
\.
SELECT item, batched FROM loaded;
RESET ROLE;

-- Without the forwarder it loses the batches; without the draw, the IDs.
REVOKE EXECUTE ON FUNCTION ids.leaf_forward_draw FROM PUBLIC;
SET ROLE regress_leaf_loader;
TRUNCATE orders;
COPY orders (item) FROM stdin;
a
b
\.
SELECT item, batched FROM loaded;
RESET ROLE;
GRANT EXECUTE ON FUNCTION ids.leaf_forward_draw TO PUBLIC;
CREATE DOMAIN drawing AS integer CHECK (ids.leaf_next_id('order') > 0);
SELECT 1::drawing;
REVOKE EXECUTE ON FUNCTION ids.leaf_next_id FROM PUBLIC;
SET ROLE regress_leaf_loader;
COPY orders (item) FROM stdin;
c
\.
-- This constraint was simplified before, for another role.
SELECT 2::drawing;
RESET ROLE;

-- Recent minor versions do not even let SQL pass a null as "internal".
DO $$
BEGIN
    PERFORM ids.leaf_forward_draw(NULL);
EXCEPTION WHEN feature_not_supported OR undefined_function THEN
    RAISE NOTICE 'the forwarder cannot be called';
END $$;

DROP DOMAIN drawing;
DROP VIEW loaded;
DROP TABLE orders;
DROP FUNCTION nothing_written;
DROP ROLE regress_leaf_loader;
DROP EXTENSION leaf;
DROP SCHEMA ids;
