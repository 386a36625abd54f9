/*
 * Segments
 */

--! 1.1.0
CREATE TABLE @extschema@.leaf_alloc (
    biz_tag     varchar(128) PRIMARY KEY CHECK (biz_tag <> ''),
    max_id      bigint NOT NULL DEFAULT 1 CHECK (max_id >= 0),
    step        integer NOT NULL DEFAULT 1000 CHECK (step > 0),
    description varchar(256),
    update_time timestamptz NOT NULL DEFAULT now(),
    max_step    integer NOT NULL DEFAULT 1000000,
    cache       integer NOT NULL DEFAULT 1 CHECK (cache > 0)
) USING heap;
SELECT pg_extension_config_dump('@extschema@.leaf_alloc', '');
GRANT INSERT, UPDATE, DELETE, TRUNCATE ON @extschema@.leaf_alloc TO pg_database_owner;
COMMENT ON TABLE @extschema@.leaf_alloc IS 'one row for each tag that leaf_next_id can draw from';
COMMENT ON COLUMN @extschema@.leaf_alloc.biz_tag IS 'name of the tag; case-sensitive';
COMMENT ON COLUMN @extschema@.leaf_alloc.max_id IS 'first ID not yet reserved';
COMMENT ON COLUMN @extschema@.leaf_alloc.step IS 'number of IDs in the smallest segment';
COMMENT ON COLUMN @extschema@.leaf_alloc.description IS 'free text';
COMMENT ON COLUMN @extschema@.leaf_alloc.update_time IS 'time of the last reservation or edit';
COMMENT ON COLUMN @extschema@.leaf_alloc.max_step IS 'limit to the growth of segments; at or below step, their size is fixed';
COMMENT ON COLUMN @extschema@.leaf_alloc.cache IS 'IDs that a connection takes at a time; above 1, connections interleave out of order';

CREATE FUNCTION @extschema@.leaf_alloc_edited() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE C;
REVOKE ALL ON FUNCTION @extschema@.leaf_alloc_edited() FROM PUBLIC;
COMMENT ON FUNCTION @extschema@.leaf_alloc_edited() IS 'internal: applies an edit of leaf_alloc to the buffered segments';

CREATE TRIGGER leaf_edit BEFORE INSERT OR UPDATE OR DELETE ON @extschema@.leaf_alloc
    FOR EACH ROW EXECUTE FUNCTION @extschema@.leaf_alloc_edited();
CREATE TRIGGER leaf_truncate BEFORE TRUNCATE ON @extschema@.leaf_alloc
    FOR EACH STATEMENT EXECUTE FUNCTION @extschema@.leaf_alloc_edited();
ALTER TABLE @extschema@.leaf_alloc
    ENABLE ALWAYS TRIGGER leaf_edit, ENABLE ALWAYS TRIGGER leaf_truncate;
COMMENT ON TRIGGER leaf_edit ON @extschema@.leaf_alloc IS 'makes edits take effect at once, and refuses to lower max_id';
COMMENT ON TRIGGER leaf_truncate ON @extschema@.leaf_alloc IS 'discards all buffered segments';

CREATE FUNCTION @extschema@.leaf_next_id(tag text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_id(text) IS 'next ID of a tag';

CREATE FUNCTION @extschema@.leaf_last_id(tag text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION @extschema@.leaf_last_id(text) IS 'last ID that this connection drew from a tag';

CREATE FUNCTION @extschema@.leaf_reserve(tag text, count bigint) RETURNS int8range
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE;
REVOKE ALL ON FUNCTION @extschema@.leaf_reserve(text, bigint) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.leaf_reserve(text, bigint) TO pg_database_owner;
COMMENT ON FUNCTION @extschema@.leaf_reserve(text, bigint) IS 'contiguous block of IDs for a client to hand out';

CREATE FUNCTION @extschema@.leaf_keep_greater() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE C;
REVOKE ALL ON FUNCTION @extschema@.leaf_keep_greater() FROM PUBLIC;
COMMENT ON FUNCTION @extschema@.leaf_keep_greater() IS 'internal: merges a replicated row into the one that is here';

-- See src/segment/subscriber.c.
CREATE FUNCTION @extschema@.leaf_replicated_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_replicated_support(internal) IS 'internal: leaves leaf_replicated to logical replication';
CREATE FUNCTION @extschema@.leaf_replicated(table_name name) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT SUPPORT @extschema@.leaf_replicated_support;
COMMENT ON FUNCTION @extschema@.leaf_replicated(name) IS 'internal: stops a replicated row that the triggers have not seen';

ALTER TABLE @extschema@.leaf_alloc ADD CONSTRAINT leaf_replicated CHECK (@extschema@.leaf_replicated('leaf_alloc'::name));
COMMENT ON CONSTRAINT leaf_replicated ON @extschema@.leaf_alloc IS 'always true; lets a subscriber follow after its triggers were disabled';

-- See src/cluster/timeline.c.  They are not dumped: a restore is no failover.
CREATE SEQUENCE @extschema@.leaf_timeline MINVALUE 0;
CREATE SEQUENCE @extschema@.leaf_fork MINVALUE 0;
GRANT SELECT ON SEQUENCE @extschema@.leaf_timeline, @extschema@.leaf_fork TO PUBLIC;
COMMENT ON SEQUENCE @extschema@.leaf_timeline IS 'internal: the last timeline on which every tag has made its failover skip';
COMMENT ON SEQUENCE @extschema@.leaf_fork IS 'internal: the first transaction whose writes to leaf_alloc have made that skip';
