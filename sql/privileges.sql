--
-- What PUBLIC, the database's owner and pg_monitor may do
--
\set SHOW_CONTEXT never
CREATE ROLE regress_leaf_owner;
CREATE ROLE regress_leaf_user;
CREATE ROLE regress_leaf_monitor IN ROLE pg_monitor;
ALTER DATABASE :"DBNAME" OWNER TO regress_leaf_owner;
-- As in a new database; an earlier test may have made the schema anew.
ALTER SCHEMA public OWNER TO pg_database_owner;

-- The extension is trusted: it takes CREATE on the database, and no superuser.
SET ROLE regress_leaf_user;
CREATE EXTENSION leaf;
SET ROLE regress_leaf_owner;
CREATE EXTENSION leaf;

-- It stays where it was put.
CREATE SCHEMA elsewhere;
ALTER EXTENSION leaf SET SCHEMA elsewhere;
DROP SCHEMA elsewhere;

-- The owner administers tags, reserves blocks and reads the views.
SELECT leaf_create_tag('order'), leaf_create_tag('spare');
SELECT leaf_restart_tag('order', 10), leaf_advance_tag('order', 100), leaf_drop_tag('spare');
UPDATE leaf_alloc SET step = 500;
SELECT leaf_reserve('order', 10);
SELECT biz_tag, max_id FROM leaf_segments;
SELECT worker_id FROM snowflake_status;
CREATE TABLE orders (id bigint DEFAULT leaf_next_id('order'), event bigint DEFAULT snowflake_next_id());
GRANT INSERT ON orders TO regress_leaf_user;
SELECT column_name, generator FROM leaf_columns ORDER BY 1;

-- The tables are not the owner's, and neither is the clock.
ALTER TABLE leaf_alloc DISABLE TRIGGER leaf_edit;
ALTER TABLE leaf_alloc ADD CHECK (step < 10000);
CREATE INDEX ON leaf_alloc (lower(biz_tag));
CREATE TRIGGER mine BEFORE UPDATE ON leaf_alloc FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
ALTER EXTENSION leaf DROP TABLE leaf_alloc;
SELECT snowflake_reset_clock();

-- Anyone draws, but does not read our tables.
SET ROLE regress_leaf_user;
INSERT INTO orders DEFAULT VALUES;
SELECT leaf_next_id('order'), leaf_last_id('order'), snowflake_next_id('twitter') > 0 AS snowflake;
SELECT biz_tag, max_id FROM leaf_alloc;
SELECT count(*) FROM leaf_worker;
SELECT is_called FROM leaf_horizon;

-- And nothing more.
SELECT leaf_create_tag('mine');
SELECT leaf_drop_tag('order');
SELECT leaf_advance_tag('order', 5000);
SELECT leaf_restart_tag('order', 1);
SELECT leaf_sync();
SELECT leaf_forget_tag('order');
SELECT leaf_reserve('order', 10);
SELECT leaf_grant_node('regress_leaf_user');
UPDATE leaf_alloc SET max_id = 5000;
SELECT FROM leaf_alloc FOR UPDATE;
INSERT INTO leaf_worker VALUES (1, 'mine', 'infinity');
SELECT setval('leaf_horizon', 0);
SELECT FROM leaf_segments;
SELECT FROM snowflake_status;
SELECT FROM leaf_columns;

-- pg_monitor reads the views, and changes nothing.
SET ROLE regress_leaf_monitor;
SELECT biz_tag, next_id FROM leaf_segments;
SELECT worker_id FROM snowflake_status;
SELECT column_name, generator, percent_used >= 0 AS measured FROM leaf_columns ORDER BY 1;
SELECT leaf_advance_tag('order', 5000);
SELECT leaf_reserve('order', 10);

-- A superuser can name other administrators, but not other keepers of the clock.
RESET ROLE;
GRANT INSERT, UPDATE, DELETE ON leaf_alloc TO regress_leaf_user;
GRANT EXECUTE ON FUNCTION snowflake_reset_clock() TO regress_leaf_user;
SET ROLE regress_leaf_user;
SELECT leaf_advance_tag('order', 5000);
SELECT leaf_next_id('order');
SELECT snowflake_reset_clock();
RESET ROLE;

CREATE TEMP VIEW leaf_function AS
SELECT p.* FROM pg_proc p
JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = (p.tableoid, p.oid, 'e')
JOIN pg_extension e ON e.oid = d.refobjid AND extname = 'leaf';

-- Draws are parallel unsafe.
SELECT oid::regprocedure, proparallel FROM leaf_function
WHERE proname IN ('leaf_next_id', 'leaf_last_id', 'leaf_reserve', 'snowflake_next_id')
ORDER BY proname, pronargs;

-- Only the functions that grant have their definer's rights, and none obeys the caller's search path.
SELECT proname FROM leaf_function WHERE prosecdef ORDER BY 1;
SELECT proname FROM leaf_function
WHERE probin IS NULL AND prosqlbody IS NULL
  AND NOT coalesce('search_path=pg_catalog, pg_temp' = ANY (proconfig), false);

DROP VIEW leaf_function;
SET ROLE regress_leaf_owner;
DROP TABLE orders;
DROP EXTENSION leaf;
RESET ROLE;
ALTER DATABASE :"DBNAME" OWNER TO CURRENT_USER;
DROP ROLE regress_leaf_owner, regress_leaf_user, regress_leaf_monitor;
