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
COMMENT ON FUNCTION @extschema@.leaf_attach(regclass, name, text, text, @extschema@.snowflake_layout) IS 'make a generator (segment, snowflake, uuid or uuidv7) the default of a column, in place of its sequence';

CREATE FUNCTION @extschema@.leaf_detach(tbl regclass, col name) RETURNS regclass
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_detach(regclass, name) IS 'move a column, and every other on its tag, to a new sequence';

CREATE FUNCTION @extschema@.leaf_sync(tbl regclass DEFAULT NULL) RETURNS TABLE (biz_tag text, action text)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_sync(regclass) IS 'create the missing tags and advance the lagging ones of a table, or of all tables';

CREATE FUNCTION @extschema@.leaf_attach_all(
    schemas name[] DEFAULT NULL, generator text DEFAULT 'segment',
    layout @extschema@.snowflake_layout DEFAULT 'default', dry_run boolean DEFAULT false)
    RETURNS TABLE (relation regclass, column_name name, biz_tag text, outcome text, detail text)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_attach_all(name[], text, @extschema@.snowflake_layout, boolean) IS 'attach and follow every column that draws from a sequence, and report on each';

CREATE FUNCTION @extschema@.leaf_detach_all(schemas name[] DEFAULT NULL)
    RETURNS TABLE (relation regclass, column_name name, biz_tag text, outcome text, detail text)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_detach_all(name[]) IS 'move every segment and snowflake column to a new sequence, and report on each';

CREATE FUNCTION @extschema@.leaf_rewind(tbl regclass DEFAULT NULL) RETURNS TABLE (biz_tag text, next_id bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_rewind(regclass) IS 'restart the tags of a table, or of all tables, just above their stored IDs; for test databases';
