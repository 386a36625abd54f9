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
    ('AFTER INSERT', 'ROW'), ('BEFORE UPDATE', 'ROW'), ('BEFORE INSERT', 'STATEMENT')) v (fired, level);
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
