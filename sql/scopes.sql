--
-- Scoped IDs
--
CREATE EXTENSION leaf;
\set VERBOSITY terse

-- The parent must exist.  It lends its sizes, but not its position.
SELECT leaf_next_scoped_id('order', 1);
\echo :SQLSTATE
INSERT INTO leaf_alloc (biz_tag, max_id, step, max_step, cache) VALUES ('order', 500, 200, 300, 2);
SELECT n % 2 AS scope, leaf_next_scoped_id('order', n % 2) FROM generate_series(1, 5) n;

-- Each pair is one scope, whatever the settings.
SET DateStyle = 'SQL, DMY';
SELECT leaf_next_scoped_id('order', 42), leaf_next_scoped_id('order', '42');
SELECT leaf_next_scoped_id('order', date '25/12/2026'), leaf_next_scoped_id('order', '2026-12-25');
SELECT leaf_next_scoped_id('order', uuid 'A0EEBC999C0B4EF8BB6D6BB9BD380A11'),
       leaf_next_scoped_id('order', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11');
RESET DateStyle;

-- A scope is an ordinary tag.
SELECT leaf_next_id('order:42'), leaf_last_id('order:1');
SELECT biz_tag, step, max_step, cache FROM leaf_alloc ORDER BY biz_tag COLLATE "C";
SELECT leaf_next_id('order');

-- So one name is one counter, however it is divided.
SELECT leaf_next_scoped_id('order:42', 'x'), leaf_next_scoped_id('order', '42:x');

-- The tag may vary too.
SELECT leaf_create_tag('ticket');
SELECT tag, leaf_next_scoped_id(tag, 7) FROM unnest('{order, ticket, ticket, order}'::text[]) tag;

-- One statement can meet each of many scopes again, or remove one on its way.
SELECT count(*), count(DISTINCT (n % 20, id)), max(id)
FROM (SELECT n, leaf_next_scoped_id('ticket', md5((n % 20)::text)::uuid) AS id FROM generate_series(1, 1000) n) drawn;
SELECT array_agg(leaf_next_scoped_id('ticket', 'brief' || CASE WHEN n = 5 THEN leaf_drop_tag('ticket:brief')::text ELSE '' END))
FROM generate_series(1, 7) n;

-- A rollback repeats nothing, even of the first use.
BEGIN;
SELECT leaf_next_scoped_id('ticket', 'undone');
ROLLBACK;
SELECT leaf_next_scoped_id('ticket', 'undone');

-- A removed scope starts again.
SELECT leaf_drop_tag('ticket:undone');
SELECT leaf_next_scoped_id('ticket', 'undone');

-- A parent that is not yet committed
BEGIN;
SELECT leaf_create_tag('fresh');
SELECT leaf_next_scoped_id('fresh', 'a') FROM generate_series(1, 2);
COMMIT;
SELECT leaf_next_scoped_id('fresh', 'a') > 2 AS goes_on;

-- Bad arguments
SELECT leaf_next_scoped_id(NULL, 1);
\echo :SQLSTATE
SELECT leaf_next_scoped_id('order', NULL);
\echo :SQLSTATE
SELECT leaf_next_scoped_id('order', repeat('é', 122));
SELECT leaf_next_scoped_id('order', repeat('é', 123));
\echo :SQLSTATE
SELECT leaf_next_scoped_id('order', repeat('x', 1000000));
SELECT leaf_next_scoped_id(repeat('x', 1000000), 1);
BEGIN READ ONLY;
SELECT leaf_next_scoped_id('order', 42);
\echo :SQLSTATE
ROLLBACK;

-- An open parent is not enough, and a grant of it covers its scopes.
CREATE ROLE regress_clerk;
SET ROLE regress_clerk;
SELECT leaf_next_scoped_id('ticket', 7);
\echo :SQLSTATE
SELECT leaf_next_id('ticket:7');
RESET ROLE;
SELECT leaf_grant_tag('ticket', 'regress_clerk');
SET ROLE regress_clerk;
SELECT leaf_next_scoped_id('ticket', 7), leaf_next_scoped_id('ticket', 8);
RESET ROLE;

-- It does not cover a closed tag that only looks like a scope.
SELECT leaf_create_tag('ticket:secret'), leaf_revoke_tag('ticket:secret', 'public');
SET ROLE regress_clerk;
SELECT leaf_next_scoped_id('ticket', 'secret');
RESET ROLE;

-- A change of role or of grants reaches a call site that outlives its statement.
CREATE FUNCTION ticket() RETURNS bigint LANGUAGE plpgsql
    AS $$ BEGIN RETURN leaf_next_scoped_id('ticket', 7); END $$;
BEGIN;
SET ROLE regress_clerk;
SELECT ticket();
RESET ROLE;
SELECT leaf_revoke_tag('ticket', 'regress_clerk');
SELECT ticket();
SET ROLE regress_clerk;
SELECT ticket();
ROLLBACK;
BEGIN;
DECLARE orders CURSOR FOR SELECT leaf_next_scoped_id('order', 'cursor') FROM generate_series(1, 9);
MOVE 5 FROM orders;
SET ROLE regress_clerk;
FETCH orders;
ROLLBACK;
SELECT leaf_revoke_tag('ticket', 'regress_clerk');
DROP FUNCTION ticket;
DROP ROLE regress_clerk;

-- COPY keeps its batches: no row has reached the table when the next is read.
CREATE FUNCTION nothing_written() RETURNS boolean STABLE LANGUAGE plpgsql
    AS $$ BEGIN RETURN pg_relation_size('loaded') = 0; END $$;
CREATE TABLE loaded (
    id bigint DEFAULT leaf_next_scoped_id('ticket', date '2026-12-25'),
    batched boolean DEFAULT nothing_written(),
    item text);
COPY loaded (item) FROM stdin;
a
b
c
\.
TABLE loaded;
DROP TABLE loaded;
DROP FUNCTION nothing_written;

DROP EXTENSION leaf;
