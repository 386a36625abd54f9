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

--! 1.2.0
-- Only the library writes this; see src/store/leaf_reading.c.
CREATE MATERIALIZED VIEW @extschema@.leaf_reading
    (biz_tag, fingerprint, context, next_block, highest, began_at, read_up_to, must_repeat) USING heap AS
    SELECT ''::text COLLATE "C", 0::bigint, 0::bigint, 0::bigint, 0::bigint, '0/0'::pg_lsn, '0/0'::pg_lsn, false WHERE false;
CREATE INDEX leaf_reading_biz_tag ON @extschema@.leaf_reading (biz_tag);
COMMENT ON MATERIALIZED VIEW @extschema@.leaf_reading IS 'internal: which followed columns need no scan; safe to empty with REFRESH';
COMMENT ON COLUMN @extschema@.leaf_reading.biz_tag IS 'tag that the column draws from';
COMMENT ON COLUMN @extschema@.leaf_reading.fingerprint IS 'digest of the column and its trigger';
COMMENT ON COLUMN @extschema@.leaf_reading.context IS 'digest of the file or transaction for which the row holds; 0 for all';
COMMENT ON COLUMN @extschema@.leaf_reading.next_block IS 'where the scan goes on; 4294967295 once it is complete';
COMMENT ON COLUMN @extschema@.leaf_reading.highest IS 'highest ID that was found';
COMMENT ON COLUMN @extschema@.leaf_reading.began_at IS 'WAL position at which this pass over the table began';
COMMENT ON COLUMN @extschema@.leaf_reading.read_up_to IS 'blocks that have not changed since this position are passed over';
COMMENT ON COLUMN @extschema@.leaf_reading.must_repeat IS 'a row may have moved while the scan was interrupted';
COMMENT ON INDEX @extschema@.leaf_reading_biz_tag IS 'finds the readings of a tag';
