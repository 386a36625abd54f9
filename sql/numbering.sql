--
-- The numbering triggers
--
CREATE EXTENSION leaf;
SELECT leaf_create_tag('order');
\set SHOW_CONTEXT never

CREATE TABLE sales (tenant integer, day date, serial_no smallint, invoice_no integer, order_no bigint);
CREATE TRIGGER a BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(serial_no, 'serial');
CREATE TRIGGER b BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(invoice_no, 'invoice', tenant);
CREATE TRIGGER c BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION leaf_assign_id(order_no, 'order', day);
INSERT INTO sales VALUES (1, '2026-12-25'), (2, '2026-12-25'), (1, '2026-12-26');
COPY sales (tenant, day) FROM stdin;
2	2026-12-26
\.

-- A value that is given stays, draws nothing, and needs no scope.
INSERT INTO sales VALUES (NULL, NULL, 100, 100, 100);
SELECT tenant, to_char(day, 'DD') AS day, serial_no, invoice_no, order_no FROM sales;

-- They share their counters with the functions.
SELECT leaf_next_number('serial'), leaf_next_number('invoice', 1), leaf_next_scoped_id('order', date '2026-12-25');

INSERT INTO sales VALUES (NULL, '2026-12-25');
\echo :SQLSTATE
UPDATE leaf_counter SET last_number = 32767 WHERE biz_tag = 'serial';
INSERT INTO sales VALUES (1, '2026-12-25');
DROP TABLE sales;
TRUNCATE leaf_counter;

-- Makes a table with such a trigger, and inserts two rows.
CREATE FUNCTION try(columns text, call text, fired text DEFAULT 'BEFORE INSERT', level text DEFAULT 'ROW')
    RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('CREATE TABLE t (filler integer, %s)', columns);
    EXECUTE format('CREATE TRIGGER number %s ON t FOR EACH %s EXECUTE FUNCTION %s', fired, level, call);
    INSERT INTO t VALUES (1), (2);
    UPDATE t SET filler = 0;
    SELECT string_agg(n::text, ' ') INTO result FROM t;
    DELETE FROM t;
    DROP TABLE t;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
CREATE DOMAIN tenant_name AS varchar(10);
CREATE DOMAIN just_one AS integer CHECK (VALUE = 1);
\pset format unaligned
\pset tuples_only on

-- Types of scope
SELECT scope, try('n bigint, s ' || scope, 'leaf_assign_number(n, types, s)') FROM (VALUES
    ($$text DEFAULT 'acme'$$), ($$char(9) DEFAULT 'acme'$$), ($$tenant_name DEFAULT 'acme'$$),
    ($$smallint DEFAULT -1$$), ($$bigint DEFAULT -1$$),
    ($$uuid DEFAULT 'A0EEBC999C0B4EF8BB6D6BB9BD380A11'$$),
    ($$timestamptz DEFAULT now()$$), ($$numeric DEFAULT 1$$),
    ($$integer GENERATED ALWAYS AS (filler) STORED$$)) v (scope);
SELECT scope, last_number FROM leaf_counter ORDER BY 1;

-- Types of number
SELECT type, try('n ' || type, 'leaf_assign_number(n, targets)') FROM unnest(ARRAY[
    'text', 'integer[]', 'just_one', 'bigint GENERATED ALWAYS AS (filler) STORED', 'integer NOT NULL']) type;

-- Arguments
SELECT call, try('n bigint, s text DEFAULT ''x''', call) FROM unnest(ARRAY[
    'leaf_assign_number(m, tag)', 'leaf_assign_number(ctid, tag)', 'leaf_assign_number(n, tag, z)',
    'leaf_assign_number(n)', 'leaf_assign_number(n, tag, s, s)', 'leaf_assign_number(n, '''')',
    'leaf_assign_id(n, tag)', 'leaf_assign_id(n, tag, s)', 'leaf_assign_id(n, ''order'', s)']) call;

-- Kinds of trigger
SELECT fired, level, try('n bigint', 'leaf_assign_number(n, tag)', fired, level) FROM (VALUES
    ('AFTER INSERT', 'ROW'), ('BEFORE UPDATE', 'ROW'), ('BEFORE DELETE', 'ROW'), ('BEFORE INSERT', 'STATEMENT')) v (fired, level);
SELECT leaf_assign_number();
DROP FUNCTION try;
DROP DOMAIN tenant_name, just_one;

-- Swapped arguments
CREATE TABLE swapped (number bigint);
CREATE TRIGGER number BEFORE INSERT ON swapped FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(invoice, number);
INSERT INTO swapped DEFAULT VALUES;
DROP TABLE swapped;

-- Partitions whose columns are in another order
CREATE TABLE invoices (tenant integer, number bigint) PARTITION BY LIST (tenant);
CREATE TABLE invoices_1 PARTITION OF invoices FOR VALUES IN (1);
CREATE TABLE invoices_2 (number bigint, tenant integer);
ALTER TABLE invoices ATTACH PARTITION invoices_2 DEFAULT;
CREATE TRIGGER number BEFORE INSERT ON invoices FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(number, invoice, tenant);
INSERT INTO invoices VALUES (1), (2), (1), (2), (3) RETURNING *;
DROP TABLE invoices;

-- Several scope columns
TRUNCATE leaf_counter;
CREATE TABLE series (a text, b text, year integer, n integer, id integer, single integer);
CREATE TRIGGER n BEFORE INSERT ON series FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(n, series, a, b, year);
CREATE TRIGGER id BEFORE INSERT ON series FOR EACH ROW EXECUTE FUNCTION leaf_assign_id(id, 'order', a, b);
CREATE TRIGGER single BEFORE INSERT ON series FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(single, single, a);
INSERT INTO series VALUES ('x/y', 'z', 2026), ('x', 'y/z', 2026), ('x\', '', 2026), ('x', 'y/z', 2027), ('x', 'y/z', 2026) RETURNING *;
SELECT * FROM leaf_counter ORDER BY 1, 2;
SELECT leaf_next_scoped_id('order', 'x/y\/z');
INSERT INTO series VALUES ('x', 'y', NULL);
DROP TABLE series;

-- Which indexes are looked in?  With one, the numbers go on above 7.
CREATE FUNCTION after_import(index text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    TRUNCATE leaf_counter;
    CREATE TABLE t (org varchar(9), year smallint, n integer, other integer);
    EXECUTE index;
    CREATE TRIGGER n BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(n, imported, org, year);
    INSERT INTO t VALUES ('a', 1, 5), ('a', 1, 7), ('a', 1, 6), ('a', 2, 50), ('b', 1, 60), ('c', 1, -3);
    WITH new AS (INSERT INTO t VALUES ('a', 1), ('a', 1), ('c', 1) RETURNING n) SELECT string_agg(n::text, ' ') INTO result FROM new;
    DROP TABLE t;
    RETURN result;
END $$;
SELECT index, after_import('CREATE ' || index) FROM unnest(ARRAY[
    'UNIQUE INDEX ON t (org, year, n)', 'UNIQUE INDEX ON t (n, year, org)', 'UNIQUE INDEX ON t (year DESC, n DESC, org)',
    'UNIQUE INDEX ON t (org varchar_pattern_ops, year, n NULLS FIRST) INCLUDE (other)',
    'INDEX ON t (org, year, n)', 'UNIQUE INDEX ON t (org, year, n) WHERE n > 0', 'UNIQUE INDEX ON t (org, year, n, other)',
    'UNIQUE INDEX ON t (org, other, n)', 'UNIQUE INDEX ON t (lower(org), year, n)']) index;
DROP FUNCTION after_import;

CREATE TABLE docs (org text, ref text UNIQUE, n integer, issued boolean DEFAULT true, UNIQUE (org, n));
CREATE TRIGGER n BEFORE INSERT OR UPDATE ON docs
    FOR EACH ROW WHEN (NEW.issued) EXECUTE FUNCTION leaf_assign_number(n, doc, org);
CREATE VIEW numbers AS
    SELECT scope, last_number, (SELECT string_agg(concat(ref, '=', n), ' ' ORDER BY n, ref) FROM docs WHERE org = scope)
    FROM leaf_counter WHERE biz_tag = 'doc' ORDER BY 1;

-- A supplied number moves nothing until the counter gets there.  A deleted one stays used.
INSERT INTO docs VALUES ('a', 'p', 1, true), ('a', 'q', 2, true), ('a', 'draft', NULL, false);
INSERT INTO docs VALUES ('a', 'r', NULL), ('a', 's', 5), ('a', 't', 7), ('a', 'u', NULL), ('a', 'v', NULL);
DELETE FROM docs WHERE ref = 'v';
INSERT INTO docs VALUES ('a', 'w');
TABLE numbers;

-- A draft gets its number once, and another only in another scope.
UPDATE docs SET issued = true WHERE ref = 'draft' RETURNING n;
UPDATE docs SET n = NULL WHERE ref = 'draft' RETURNING n;
UPDATE docs SET n = NULL, org = 'b' WHERE ref = 'draft' RETURNING n;

-- Rows that are skipped or become updates, wherever they stand in a statement
TRUNCATE docs, leaf_counter;
INSERT INTO docs VALUES ('a', 'p') ON CONFLICT (ref) DO NOTHING;
INSERT INTO docs VALUES ('a', 'p') ON CONFLICT (ref) DO NOTHING;
INSERT INTO docs VALUES ('a', 'p'), ('a', 'q'), ('b', 'q'), ('a', 'r'), ('a', 'r') ON CONFLICT DO NOTHING;
INSERT INTO docs VALUES ('a', 'p', NULL, true), ('a', 's', NULL, false), ('a', 't', NULL, false) ON CONFLICT DO NOTHING;
INSERT INTO docs VALUES ('a', 'p'), ('a', 's') ON CONFLICT (ref) DO UPDATE SET issued = true;
INSERT INTO docs VALUES ('a', 't') ON CONFLICT (ref) DO UPDATE SET issued = true, n = excluded.n;
MERGE INTO docs USING (VALUES ('p'), ('u')) v (ref) ON docs.ref = v.ref WHEN NOT MATCHED THEN INSERT VALUES ('a', v.ref);
TABLE numbers;

-- A number that a rollback has taken from its row is free, and one that a delete has is not.
BEGIN;
SAVEPOINT s;
INSERT INTO docs VALUES ('a', 'v');
INSERT INTO docs VALUES ('a', 'v');
ROLLBACK TO s;
INSERT INTO docs VALUES ('a', 'p') ON CONFLICT DO NOTHING;
SELECT last_number FROM numbers WHERE scope = 'a';
CREATE FUNCTION vanish() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN DELETE FROM docs WHERE ref = NEW.ref; RETURN NULL; END $$;
CREATE TRIGGER vanish AFTER INSERT ON docs FOR EACH ROW EXECUTE FUNCTION vanish();
INSERT INTO docs VALUES ('a', 'v');
SELECT last_number FROM numbers WHERE scope = 'a';
ROLLBACK;

-- Later triggers that draw, insert, skip the row, renumber it, or send it to a child
TRUNCATE docs, leaf_counter;
CREATE TABLE archive () INHERITS (docs);
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    CASE NEW.ref
        WHEN 'draw' THEN INSERT INTO docs VALUES (NEW.org, 'drawn', leaf_next_number('doc', NEW.org));
        WHEN 'burn' THEN PERFORM leaf_next_number('doc', NEW.org);
        WHEN 'edit' THEN UPDATE leaf_counter SET last_number = 50 WHERE scope = NEW.org;
        WHEN 'nest' THEN INSERT INTO docs VALUES (NEW.org, 'nested');
        WHEN 'skip' THEN RETURN NULL;
        WHEN 'move' THEN NEW.n := NEW.n + 100;
        WHEN 'send' THEN INSERT INTO archive VALUES (NEW.*); RETURN NULL;
        ELSE NULL;
    END CASE;
    RETURN NEW;
END $$;
CREATE TRIGGER z BEFORE INSERT ON docs FOR EACH ROW EXECUTE FUNCTION meddle();
INSERT INTO docs VALUES ('a', 'send'), ('a', 'sent');
TABLE numbers;
DROP TABLE archive;
ANALYZE docs;
INSERT INTO docs SELECT 'b', unnest('{draw, nest, skip, move, last, last}'::text[]) ON CONFLICT DO NOTHING;
COPY docs (org, ref) FROM stdin;
b	copied
b	skip
\.
INSERT INTO docs SELECT 'c', unnest('{first, burn, after burn, edit, after edit}'::text[]);
TABLE numbers;
DROP FUNCTION meddle CASCADE;

-- Two tables that share a counter, and two numbers in a row
TRUNCATE docs, leaf_counter;
CREATE TABLE credits (org text, ref text UNIQUE, number bigint, serial_no integer UNIQUE, UNIQUE (org, number));
CREATE TRIGGER a BEFORE INSERT ON credits FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(number, doc, org);
CREATE TRIGGER b BEFORE INSERT ON credits FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(serial_no, credit);
INSERT INTO docs VALUES ('a', 'p');
INSERT INTO credits VALUES ('a', 'p'), ('a', 'p'), ('a', 'q'), ('a', 'q') ON CONFLICT DO NOTHING;
WITH d AS (INSERT INTO docs VALUES ('a', 'p'), ('a', 'q'), ('a', 'q'), ('a', 'r') ON CONFLICT DO NOTHING RETURNING ref)
INSERT INTO credits SELECT 'a', ref FROM d ON CONFLICT DO NOTHING;
TABLE numbers;
TABLE credits;
DROP TABLE credits;

-- Row security hides nothing from the look.
CREATE ROLE regress_blind;
GRANT INSERT ON docs TO regress_blind;
ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
CREATE POLICY only_insert ON docs FOR INSERT WITH CHECK (true);
INSERT INTO docs VALUES ('hidden', 'x', 41);
SET ROLE regress_blind;
INSERT INTO docs VALUES ('hidden', 'y'), ('hidden', 'y'), ('hidden', 'z') ON CONFLICT DO NOTHING;
RESET ROLE;
SELECT * FROM numbers WHERE scope = 'hidden';
DROP TABLE docs CASCADE;
DROP ROLE regress_blind;

-- Partitions that divide a scope, each with an index of its own
CREATE TABLE books (org integer, year integer, ref text, n integer, own integer, UNIQUE (org, year, ref)) PARTITION BY HASH (org);
CREATE TABLE books_all PARTITION OF books FOR VALUES WITH (MODULUS 1, REMAINDER 0) PARTITION BY LIST (year);
CREATE TABLE books_2025 PARTITION OF books_all (UNIQUE (org, n), UNIQUE (org, own)) FOR VALUES IN (2025);
CREATE TABLE books_2026 (own integer, n integer, ref text, year integer, org integer, UNIQUE (org, n), UNIQUE (org, own));
ALTER TABLE books_all ATTACH PARTITION books_2026 FOR VALUES IN (2026);
CREATE TRIGGER n BEFORE INSERT ON books FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(n, book, org);
CREATE TRIGGER own BEFORE INSERT ON books_2026 FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(own, book_2026, org);
INSERT INTO books VALUES (1, 2025, 'p', 30, 30);
INSERT INTO books VALUES (1, 2026, 'q'), (1, 2025, 'p'), (1, 2026, 'r') ON CONFLICT DO NOTHING RETURNING *;
INSERT INTO books VALUES (1, 2025, 's', 33);
INSERT INTO books_2026 (org, year, ref) VALUES (1, 2026, 't') RETURNING n;
DROP TABLE books;

-- Scoped IDs start above a new scope's rows, and pass over later ones.
CREATE TABLE tickets (project text, id integer, open boolean DEFAULT true, UNIQUE (project, id));
CREATE TRIGGER id BEFORE INSERT OR UPDATE ON tickets
    FOR EACH ROW WHEN (NEW.open) EXECUTE FUNCTION leaf_assign_id(id, 'order', project);
INSERT INTO tickets VALUES ('p', 2), ('p', 5000);
INSERT INTO tickets VALUES ('p'), ('q') RETURNING *;
INSERT INTO tickets SELECT 'p', generate_series(5002, 7500) UNION ALL VALUES ('p', 9000);
INSERT INTO tickets VALUES ('p', NULL, true), ('p', NULL, false) RETURNING *;
UPDATE tickets SET open = true WHERE NOT open RETURNING *;
DROP TABLE tickets;

-- An upsert of all columns keeps the number of a row that has one.
CREATE TABLE resent (ref text PRIMARY KEY, org text, issued boolean, n integer, UNIQUE (org, n));
CREATE TRIGGER n BEFORE INSERT OR UPDATE ON resent FOR EACH ROW WHEN (NEW.issued)
    EXECUTE FUNCTION leaf_assign_number(n, 'resent', org);
INSERT INTO resent VALUES ('one', 'a', true), ('two', 'a', true), ('draft', 'a', false);
INSERT INTO resent VALUES ('one', 'a', true), ('draft', 'a', true), ('new', 'a', true)
ON CONFLICT (ref) DO UPDATE SET (org, issued, n) = (excluded.org, excluded.issued, excluded.n);
SELECT ref, n FROM resent ORDER BY n;
DROP TABLE resent;

-- A draft that is issued into another partition goes above the numbers there.
CREATE TABLE yearly (year integer, n integer, UNIQUE (year, n)) PARTITION BY LIST (year);
CREATE TABLE yearly_drafts PARTITION OF yearly DEFAULT;
CREATE TABLE yearly_2026 PARTITION OF yearly FOR VALUES IN (2026);
CREATE TRIGGER n BEFORE INSERT OR UPDATE ON yearly FOR EACH ROW WHEN (NEW.year IS NOT NULL)
    EXECUTE FUNCTION leaf_assign_number(n, 'yearly', year);
INSERT INTO yearly VALUES (2026, 41), (NULL, NULL);
UPDATE yearly SET year = 2026 WHERE year IS NULL RETURNING n;
DROP TABLE yearly;

-- It is the table's owner who needs the tags, and by name.
CREATE ROLE regress_owner;
CREATE ROLE regress_clerk;
CREATE TABLE sales (tenant text, invoice_no bigint, order_no bigint);
CREATE TRIGGER a BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION leaf_assign_number(invoice_no, 'invoice', tenant);
CREATE TRIGGER b BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION leaf_assign_id(order_no, 'order', tenant);
ALTER TABLE sales OWNER TO regress_owner;
GRANT INSERT ON sales TO regress_clerk;
INSERT INTO sales VALUES ('acme');
\echo :SQLSTATE
SELECT leaf_grant_tag('invoice', 'regress_owner');
INSERT INTO sales VALUES ('acme');
SELECT leaf_grant_tag('order', 'regress_owner');
SET ROLE regress_clerk;
INSERT INTO sales VALUES ('acme'), ('acme');
RESET ROLE;
TABLE sales;

-- A row cannot lead to a closed tag that only looks like a scope.
SELECT leaf_create_tag('order:secret'), leaf_revoke_tag('order:secret', 'public');
INSERT INTO sales VALUES ('secret');

SELECT leaf_revoke_tag('invoice', 'regress_owner');
INSERT INTO sales VALUES ('acme');

DROP TABLE sales;
DROP EXTENSION leaf;
DROP ROLE regress_owner, regress_clerk;
