/*
 * Keys that look after themselves
 */

--! 1.1.0
CREATE FUNCTION @extschema@.leaf_next_key(tag text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_key(text) IS 'next ID of the tag of a column, which is created if it is missing';

-- lastval() asks for SELECT or USAGE; see src/key/follow_lastval.c.
CREATE UNLOGGED SEQUENCE @extschema@.leaf_lastval MINVALUE 0 CYCLE;
GRANT SELECT ON SEQUENCE @extschema@.leaf_lastval TO PUBLIC;
COMMENT ON SEQUENCE @extschema@.leaf_lastval IS 'passes the IDs of followed columns to lastval(); its own value means nothing';

-- Open to all, so that any owner can restore a table.  It checks when it fires.
CREATE FUNCTION @extschema@.leaf_follow_row() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_follow_row() IS 'internal: the trigger of a followed column';

CREATE FUNCTION @extschema@.leaf_follow(tbl regclass, col name, enabled boolean DEFAULT true) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_follow(regclass, name, boolean) IS 'keep the tag of a column above the IDs that are inserted, and set lastval()';
