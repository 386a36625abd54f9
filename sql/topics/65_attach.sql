/*
 * Attach, detach, sync and rewind
 *
 * These run with the caller's rights.  They write statements of their own, for
 * which the search path must hold pg_catalog alone.
 */

--! 1.1.0
CREATE FUNCTION @extschema@.leaf_attach(
    tbl regclass, col name, generator text DEFAULT 'segment', tag text DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;

CREATE FUNCTION @extschema@.leaf_detach(tbl regclass, col name) RETURNS regclass
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;

CREATE FUNCTION @extschema@.leaf_sync(tbl regclass DEFAULT NULL) RETURNS TABLE (biz_tag text, action text)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_sync(regclass) IS 'create the missing tags and advance the lagging ones of a table, or of all tables';

CREATE FUNCTION @extschema@.leaf_attach_all(
    schemas name[] DEFAULT NULL, generator text DEFAULT 'segment',
    layout @extschema@.snowflake_layout DEFAULT 'default', dry_run boolean DEFAULT false)
    RETURNS TABLE (relation regclass, column_name name, biz_tag text, outcome text, detail text)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;

CREATE FUNCTION @extschema@.leaf_detach_all(schemas name[] DEFAULT NULL)
    RETURNS TABLE (relation regclass, column_name name, biz_tag text, outcome text, detail text)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;

CREATE FUNCTION @extschema@.leaf_rewind(tbl regclass DEFAULT NULL) RETURNS TABLE (biz_tag text, next_id bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_rewind(regclass) IS 'restart the tags of a table, or of all tables, just above their stored IDs; for test databases';

--! 1.2.0
COMMENT ON FUNCTION @extschema@.leaf_attach(regclass, name, text, text, @extschema@.snowflake_layout) IS 'make a generator (segment, snowflake, uuid or uuidv7) the default of a column, or with sequence, confine its sequence to a block';
COMMENT ON FUNCTION @extschema@.leaf_detach(regclass, name) IS 'move a column, and every other on its tag, to a new sequence, or lift the bounds of its own';
COMMENT ON FUNCTION @extschema@.leaf_attach_all(name[], text, @extschema@.snowflake_layout, boolean) IS 'attach and follow every column that draws from a sequence, or confine every sequence, and report on each';
COMMENT ON FUNCTION @extschema@.leaf_detach_all(name[]) IS 'detach every segment and snowflake column and every confined sequence, and report on each';
