/*
 * Serving as an allocator
 */

--! 1.1.0
CREATE TABLE @extschema@.leaf_worker (
    worker_id    integer PRIMARY KEY CHECK (worker_id >= 0),
    node         text,
    leased_until timestamptz NOT NULL,
    leased_from  timestamptz NOT NULL DEFAULT now(),
    token        bigint
) USING heap;
SELECT pg_extension_config_dump('@extschema@.leaf_worker', '');
GRANT INSERT, UPDATE, DELETE, TRUNCATE ON @extschema@.leaf_worker TO pg_database_owner;
COMMENT ON TABLE @extschema@.leaf_worker IS 'snowflake worker IDs leased to nodes, or kept from them';
COMMENT ON COLUMN @extschema@.leaf_worker.worker_id IS 'the worker ID';
COMMENT ON COLUMN @extschema@.leaf_worker.node IS 'who holds it, for people to read';
COMMENT ON COLUMN @extschema@.leaf_worker.leased_until IS 'the holder issues only earlier timestamps; infinity keeps the ID from being leased';
COMMENT ON COLUMN @extschema@.leaf_worker.leased_from IS 'the holder issues no earlier timestamps';
COMMENT ON COLUMN @extschema@.leaf_worker.token IS 'random number that a renewal must match; null in rows entered by hand';

CREATE TRIGGER leaf_merge BEFORE INSERT OR UPDATE ON @extschema@.leaf_worker
    FOR EACH ROW EXECUTE FUNCTION @extschema@.leaf_keep_greater('leased_until');
ALTER TABLE @extschema@.leaf_worker ENABLE ALWAYS TRIGGER leaf_merge;
COMMENT ON TRIGGER leaf_merge ON @extschema@.leaf_worker IS 'keeps logical replication from shortening a lease';
ALTER TABLE @extschema@.leaf_worker ADD CONSTRAINT leaf_replicated CHECK (@extschema@.leaf_replicated('leaf_worker'::name));
COMMENT ON CONSTRAINT leaf_replicated ON @extschema@.leaf_worker IS 'always true; lets a subscriber follow after its triggers were disabled';

CREATE FUNCTION @extschema@.leaf_worker_edited() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE C;
REVOKE ALL ON FUNCTION @extschema@.leaf_worker_edited() FROM PUBLIC;
COMMENT ON FUNCTION @extschema@.leaf_worker_edited() IS 'internal: protects running leases';

CREATE TRIGGER leaf_delete BEFORE DELETE ON @extschema@.leaf_worker
    FOR EACH ROW EXECUTE FUNCTION @extschema@.leaf_worker_edited();
CREATE TRIGGER leaf_update BEFORE UPDATE OF worker_id, leased_until, leased_from, token ON @extschema@.leaf_worker
    FOR EACH ROW WHEN (OLD.token IS NOT NULL) EXECUTE FUNCTION @extschema@.leaf_worker_edited();
CREATE TRIGGER leaf_truncate BEFORE TRUNCATE ON @extschema@.leaf_worker
    FOR EACH STATEMENT EXECUTE FUNCTION @extschema@.leaf_worker_edited();
COMMENT ON TRIGGER leaf_delete ON @extschema@.leaf_worker IS 'refuses to delete a running lease';
COMMENT ON TRIGGER leaf_update ON @extschema@.leaf_worker IS 'refuses to alter a running lease';
COMMENT ON TRIGGER leaf_truncate ON @extschema@.leaf_worker IS 'refuses to truncate while a lease runs';

CREATE FUNCTION @extschema@.leaf_serve_range(
    tag text, is_block boolean, wanted bigint, previous bigint, floor_id bigint, timeout_ms integer,
    OUT start_id bigint, OUT end_id bigint, OUT cache integer)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
REVOKE ALL ON FUNCTION @extschema@.leaf_serve_range(text, boolean, bigint, bigint, bigint, integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.leaf_serve_range(text, boolean, bigint, bigint, bigint, integer) TO pg_database_owner;
COMMENT ON FUNCTION @extschema@.leaf_serve_range(text, boolean, bigint, bigint, bigint, integer) IS 'internal: reserves a segment or a block for a node';

CREATE FUNCTION @extschema@.leaf_serve_lease(
    node text, token bigint, highest_id integer, avoid_id integer,
    needed_ms bigint, duration_ms integer, timeout_ms integer,
    OUT worker_id integer, OUT from_ms bigint, OUT until_ms bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
REVOKE ALL ON FUNCTION @extschema@.leaf_serve_lease(text, bigint, integer, integer, bigint, integer, integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.leaf_serve_lease(text, bigint, integer, integer, bigint, integer, integer) TO pg_database_owner;
COMMENT ON FUNCTION @extschema@.leaf_serve_lease(text, bigint, integer, integer, bigint, integer, integer) IS 'internal: grants or renews a node''s lease on a worker ID';

-- These two ask for the right to execute leaf_serve_range, which nodes have.
CREATE FUNCTION @extschema@.leaf_serve_ranges(
    tags text[], numbers bigint[], timeout_ms integer, OUT start_id bigint, OUT end_id bigint, OUT cache integer)
    RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_serve_ranges(text[], bigint[], integer) IS 'internal: reserves several ranges for a node';

CREATE FUNCTION @extschema@.leaf_serve_scope(tag text, scope text, timeout_ms integer) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_serve_scope(text, text, integer) IS 'internal: creates the tag of a scope for a node';

-- Where functions are taken from PUBLIC, leaf_grant_node() passes on the second grant.
GRANT EXECUTE ON FUNCTION @extschema@.leaf_serve_ranges(text[], bigint[], integer),
    @extschema@.leaf_serve_scope(text, text, integer) TO PUBLIC, pg_database_owner;

CREATE SEQUENCE @extschema@.leaf_served MINVALUE 0;
SELECT pg_extension_config_dump('@extschema@.leaf_served', '');
GRANT SELECT ON SEQUENCE @extschema@.leaf_served TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.leaf_served TO pg_database_owner;
COMMENT ON SEQUENCE @extschema@.leaf_served IS 'set to 1 when this database first serves a node';

CREATE SEQUENCE @extschema@.leaf_served_copy MINVALUE 0;
GRANT SELECT ON SEQUENCE @extschema@.leaf_served_copy TO PUBLIC;
COMMENT ON SEQUENCE @extschema@.leaf_served_copy IS 'copy of leaf_served that is not dumped, so that loading an old dump cannot clear it';

CREATE TABLE @extschema@.leaf_floor (
    biz_tag  varchar(128) PRIMARY KEY,
    floor_id bigint NOT NULL
) USING heap;
SELECT pg_extension_config_dump('@extschema@.leaf_floor', '');
GRANT INSERT, UPDATE, DELETE, TRUNCATE ON @extschema@.leaf_floor TO pg_database_owner;
COMMENT ON TABLE @extschema@.leaf_floor IS 'how far this node has got with each tag of its allocator';
COMMENT ON COLUMN @extschema@.leaf_floor.biz_tag IS 'name of the tag';
COMMENT ON COLUMN @extschema@.leaf_floor.floor_id IS 'end of the highest range received; a tag below it is refused';

CREATE TRIGGER leaf_merge BEFORE INSERT OR UPDATE ON @extschema@.leaf_floor
    FOR EACH ROW EXECUTE FUNCTION @extschema@.leaf_keep_greater('floor_id');
ALTER TABLE @extschema@.leaf_floor ENABLE ALWAYS TRIGGER leaf_merge;
COMMENT ON TRIGGER leaf_merge ON @extschema@.leaf_floor IS 'keeps logical replication from lowering a floor';
ALTER TABLE @extschema@.leaf_floor ADD CONSTRAINT leaf_replicated CHECK (@extschema@.leaf_replicated('leaf_floor'::name));
COMMENT ON CONSTRAINT leaf_replicated ON @extschema@.leaf_floor IS 'always true; lets a subscriber follow after its triggers were disabled';
