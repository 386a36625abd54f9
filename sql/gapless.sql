--
-- Gapless numbers
--
CREATE EXTENSION leaf;
\set VERBOSITY terse
CREATE VIEW counters AS SELECT * FROM leaf_counter ORDER BY 1, 2;

-- No set-up, and no tag
SELECT leaf_next_number('invoice') FROM generate_series(1, 3);
SELECT count(*) FROM leaf_alloc;

-- Each pair is one scope, whatever the settings.
SET DateStyle = 'German';
SELECT leaf_next_number('invoice', 42), leaf_next_number('invoice', '42');
SELECT leaf_next_number('invoice', -7::smallint), leaf_next_number('invoice', -7::bigint);
SELECT leaf_next_number('invoice', date '25.12.2026'), leaf_next_number('invoice', '2026-12-25');
SELECT leaf_next_number('invoice', uuid 'A0EEBC999C0B4EF8BB6D6BB9BD380A11'),
       leaf_next_number('invoice', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11');
SELECT leaf_next_number('invoice', 'acme'::varchar), leaf_next_number('invoice', 'acme'::char(9));
SELECT leaf_next_number('invoice', ''), leaf_next_number('invoice');
SELECT leaf_next_number('extreme', day)
FROM unnest('{infinity, -infinity, 4713-01-01 BC, 5874897-12-31}'::date[]) day;
SELECT leaf_next_number('extreme', -9223372036854775808);
RESET DateStyle;

-- A colon means nothing here.
SELECT leaf_next_number('a:b', 'c'), leaf_next_number('a', 'b:c');
TABLE counters;
TRUNCATE leaf_counter;

-- Bad arguments
SELECT leaf_next_number(NULL);
\echo :SQLSTATE
SELECT leaf_next_number('invoice', NULL);
\echo :SQLSTATE
SELECT leaf_next_number('invoice', NULL::date);
SELECT leaf_next_number('');
\echo :SQLSTATE
SELECT leaf_next_number(repeat('é', 129));
SELECT leaf_next_number('invoice', repeat('é', 129));
\echo :SQLSTATE
SELECT leaf_next_number(repeat('é', 128), repeat('é', 128));
BEGIN READ ONLY;
SELECT leaf_next_number('invoice');
\echo :SQLSTATE
ROLLBACK;
TRUNCATE leaf_counter;

CREATE FUNCTION draw(n integer) RETURNS bigint[] LANGUAGE sql
    AS $$ SELECT array_agg(leaf_next_number('invoice')) FROM generate_series(1, n) $$;

-- A rollback returns the numbers, to a savepoint too.
BEGIN;
SELECT draw(3);
ROLLBACK;
BEGIN;
SELECT draw(3);
SAVEPOINT a;
SELECT draw(3);
SAVEPOINT b;
SELECT draw(3);
ROLLBACK TO b;
SELECT draw(3);
RELEASE b;
SELECT draw(3);
ROLLBACK TO a;
TABLE counters;
SELECT draw(2);
COMMIT;
TABLE counters;

-- Plain SQL and draws see each other at once.
BEGIN;
SELECT draw(3);
UPDATE leaf_counter SET last_number = last_number + 100;
SELECT draw(3);
UPDATE leaf_counter SET scope = 'old';
SELECT draw(3);
DELETE FROM leaf_counter WHERE scope = '';
SELECT draw(2);
COMMIT;
TABLE counters;

-- Another counter's row takes the place of one that was drawn from.
TRUNCATE leaf_counter;
BEGIN;
SELECT draw(3);
TRUNCATE leaf_counter;
INSERT INTO leaf_counter VALUES ('other', '', 50);
SELECT draw(3);
TRUNCATE leaf_counter;
SELECT draw(2);
COMMIT;
TABLE counters;

-- The end of bigint
UPDATE leaf_counter SET last_number = 9223372036854775806;
SELECT draw(1);
SELECT draw(1);
\echo :SQLSTATE
TRUNCATE leaf_counter;

-- Many draws leave few versions, and savepoints cause no search through theirs.
BEGIN;
SELECT (draw(20000))[20000];
SELECT pg_stat_get_xact_tuples_updated('leaf_counter'::regclass) < 100 AS few_versions,
       pg_stat_get_xact_numscans('leaf_counter_pkey'::regclass) AS scans_before \gset
DO $$ BEGIN
    FOR n IN 1 .. 2000 LOOP
        BEGIN
            PERFORM leaf_next_number('invoice');
            PERFORM 1 / (n % 2);
        EXCEPTION WHEN division_by_zero THEN
        END;
    END LOOP;
END $$;
SELECT :'few_versions' AS few_versions,
       pg_stat_get_xact_numscans('leaf_counter_pkey'::regclass) - :scans_before AS scans;
COMMIT;
TABLE counters;
TRUNCATE leaf_counter;

-- Each savepoint does leave a version, but the last costs what the first did,
-- even after the rollback of another.
CREATE FUNCTION pages_for_savepoints() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    before bigint := pg_stat_get_xact_blocks_fetched('leaf_counter'::regclass);
BEGIN
    FOR n IN 1 .. 10000 LOOP
        BEGIN
            PERFORM leaf_next_number('invoice'), leaf_next_number('invoice');
            PERFORM 1 / (n % 100);
        EXCEPTION WHEN division_by_zero THEN
        END;
    END LOOP;
    RETURN pg_stat_get_xact_blocks_fetched('leaf_counter'::regclass) - before;
END $$;
BEGIN;
SELECT pages_for_savepoints() AS first_pages \gset
SELECT pages_for_savepoints() < 1.05 * :first_pages AS is_linear;
INSERT INTO leaf_counter VALUES ('invoice') ON CONFLICT DO NOTHING;
COMMIT;
SELECT draw(1);
TABLE counters;
TRUNCATE leaf_counter;
DROP FUNCTION pages_for_savepoints;

-- Added constraints, indexes and columns see every number.
BEGIN;
ALTER TABLE leaf_counter ADD CHECK (last_number < 3);
SELECT draw(3);
ROLLBACK;
BEGIN;
CREATE INDEX ON leaf_counter (last_number);
SELECT draw(3);
SET LOCAL enable_seqscan = off;
SELECT * FROM leaf_counter WHERE last_number = 3;
ROLLBACK;
BEGIN;
SELECT draw(3);
ALTER TABLE leaf_counter ADD note text DEFAULT 'none';
SELECT draw(3);
ALTER TABLE leaf_counter ADD twice bigint GENERATED ALWAYS AS (2 * last_number) STORED;
SELECT draw(3);
SELECT leaf_next_number('other');
SELECT * FROM leaf_counter ORDER BY 1;
ROLLBACK;
ALTER TABLE leaf_counter DROP CONSTRAINT leaf_counter_pkey, ADD PRIMARY KEY (biz_tag, scope) INCLUDE (last_number);
SELECT draw(3);
VACUUM (FREEZE) leaf_counter;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT last_number FROM leaf_counter WHERE biz_tag = 'invoice';
RESET enable_seqscan;
RESET enable_bitmapscan;
ALTER TABLE leaf_counter DROP CONSTRAINT leaf_counter_pkey, ADD PRIMARY KEY (biz_tag, scope);
TRUNCATE leaf_counter;

-- What draws rely on must stay.
BEGIN;
ALTER TABLE leaf_counter RENAME last_number TO last;
SELECT draw(1);
\echo :SQLSTATE
ROLLBACK;
BEGIN;
ALTER TABLE leaf_counter DROP CONSTRAINT leaf_counter_pkey, ADD PRIMARY KEY (scope, biz_tag);
SELECT draw(1);
\echo :SQLSTATE
ROLLBACK;

-- The commit becomes durable, for that transaction only.
SET synchronous_commit = off;
SELECT draw(1), current_setting('synchronous_commit');
SHOW synchronous_commit;
SET synchronous_commit = remote_apply;
SELECT draw(1), current_setting('synchronous_commit');
RESET synchronous_commit;

-- The caller needs the tag, but no right on the table, whose triggers stay out.
CREATE ROLE regress_clerk;
REVOKE ALL ON leaf_counter FROM PUBLIC;
CREATE FUNCTION planted() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'ran as %', current_user; END $$;
CREATE TRIGGER early BEFORE INSERT OR UPDATE ON leaf_counter FOR EACH ROW EXECUTE FUNCTION planted();
CREATE TRIGGER late AFTER INSERT OR UPDATE ON leaf_counter FOR EACH ROW EXECUTE FUNCTION planted();
SET ROLE regress_clerk;
SELECT draw(1);
\echo :SQLSTATE
RESET ROLE;
SELECT leaf_grant_tag('invoice', 'regress_clerk');
SET ROLE regress_clerk;
SELECT draw(3), leaf_next_number('invoice', 'new');
SELECT leaf_next_number('other');
RESET ROLE;
SELECT leaf_revoke_tag('invoice', 'regress_clerk');
DROP ROLE regress_clerk;
DROP FUNCTION planted CASCADE;

-- COPY keeps its batches: no row has reached the table when the next is read.
CREATE FUNCTION nothing_written() RETURNS boolean STABLE LANGUAGE plpgsql
    AS $$ BEGIN RETURN pg_relation_size('loaded') = 0; END $$;
CREATE TABLE loaded (
    plain bigint DEFAULT leaf_next_number('copy'),
    scoped bigint DEFAULT leaf_next_number('copy', date '2026-12-25'),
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
DROP VIEW counters;

-- The table may be gone by the commit.
BEGIN;
SELECT draw(3);
DROP EXTENSION leaf;
COMMIT;
DROP FUNCTION draw;
