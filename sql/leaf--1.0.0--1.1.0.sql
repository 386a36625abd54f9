\echo Use "ALTER EXTENSION leaf UPDATE" to load this file. \quit

/*
 * The extension is trusted, so this script runs as a superuser in a schema
 * that someone else may have filled with look-alikes of built-in functions
 * and operators.  Here and in every function body, the search path therefore
 * holds pg_catalog alone, and our own functions are called by their full
 * names with arguments of exactly the declared types.  No function body
 * contains the name of our schema, which its owner may change.
 *
 * Nothing is granted WITH GRANT OPTION: a grant passed on by the database's
 * owner would be dumped as SET SESSION AUTHORIZATION, which only a superuser
 * can restore.
 */
SET LOCAL search_path = pg_catalog, pg_temp;

-- This connection, or the whole server, may still have the old library loaded.
DO $$
BEGIN
    CREATE FUNCTION @extschema@.leaf_finish_script() RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C;
    DROP FUNCTION @extschema@.leaf_finish_script();
EXCEPTION WHEN undefined_function THEN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'another version of the leaf library is in use on this server',
        HINT = 'Restart the server.';
END $$;

/*
 * Take all the locks that the update needs, or none.  Clients use these
 * relations in any order, so waiting for one while holding another could
 * deadlock.  And a long wait for leaf_alloc, as behind a dump, would hold up
 * every refill.  LOCK on a view would spread to the catalogs that it reads, so
 * a change that changes nothing stands in for it.
 */
DO $$
DECLARE
    callers_timeout text := current_setting('lock_timeout');
    deadline timestamptz := clock_timestamp() + nullif(callers_timeout, '0')::interval;
BEGIN
    LOOP
        BEGIN
            SET LOCAL lock_timeout = '100ms';
            ALTER VIEW @extschema@.leaf_segments ALTER biz_tag DROP DEFAULT;
            ALTER VIEW @extschema@.leaf_columns ALTER biz_tag DROP DEFAULT;
            LOCK @extschema@.leaf_worker, @extschema@.leaf_alloc;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF clock_timestamp() > deadline THEN
                RAISE;
            END IF;
        END;
        PERFORM pg_sleep(0.1);
    END LOOP;
    PERFORM set_config('lock_timeout', callers_timeout, true);
END $$;

/*
 * Batches in COPY
 */


/*
 * Segments
 */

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

-- See src/catalog/timeline.c.  They are not dumped: a restore is no failover.
CREATE SEQUENCE @extschema@.leaf_timeline MINVALUE 0;
CREATE SEQUENCE @extschema@.leaf_fork MINVALUE 0;
GRANT SELECT ON SEQUENCE @extschema@.leaf_timeline, @extschema@.leaf_fork TO PUBLIC;
COMMENT ON SEQUENCE @extschema@.leaf_timeline IS 'internal: the last timeline on which every tag has made its failover skip';
COMMENT ON SEQUENCE @extschema@.leaf_fork IS 'internal: the first transaction whose writes to leaf_alloc have made that skip';

/*
 * Tag administration
 *
 * These run with the caller's rights: to administer tags is to hold INSERT,
 * UPDATE and DELETE on leaf_alloc.
 */

DROP FUNCTION
    @extschema@.leaf_begin_admin(boolean),
    @extschema@.leaf_begin_edit(boolean),
    @extschema@.leaf_no_such_tag(text),
    @extschema@.leaf_discard(text),
    @extschema@.leaf_lowest_buffered(text),
    @extschema@.leaf_stripe(),
    @extschema@.leaf_check_argument(boolean, text);

CREATE OR REPLACE FUNCTION @extschema@.leaf_create_tag(
    tag text, start bigint DEFAULT 1, step integer DEFAULT 1000,
    description text DEFAULT NULL, if_not_exists boolean DEFAULT false) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_create_tag(text, bigint, integer, text, boolean) IS 'create a tag whose first ID is start';

CREATE OR REPLACE FUNCTION @extschema@.leaf_drop_tag(tag text, if_exists boolean DEFAULT false) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_drop_tag(text, boolean) IS 'remove a tag';

CREATE OR REPLACE FUNCTION @extschema@.leaf_advance_tag(tag text, at_least bigint) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_advance_tag(text, bigint) IS 'make every later ID of a tag at least this large';

CREATE FUNCTION @extschema@.leaf_forget_tag(tag text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_forget_tag(text) IS 'on a node, drop the floor and the buffers of a tag that was restarted on the allocator';


/*
 * Snowflake layouts
 */

CREATE FUNCTION @extschema@.snowflake_make_id(
    at timestamptz, worker_id integer, sequence integer,
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.snowflake_make_id(timestamptz, integer, integer, @extschema@.snowflake_layout) IS 'snowflake ID with the given fields';

/*
 * Snowflake IDs
 */

CREATE SEQUENCE @extschema@.leaf_horizon_copy MINVALUE 0;
SELECT setval('@extschema@.leaf_horizon_copy', last_value) FROM @extschema@.leaf_horizon WHERE is_called;
GRANT SELECT ON SEQUENCE @extschema@.leaf_horizon_copy TO PUBLIC;
COMMENT ON SEQUENCE @extschema@.leaf_horizon_copy IS 'copy of leaf_horizon that is not dumped, so that loading an old dump cannot lower it';

/*
 * UUIDs and public IDs
 */

CREATE FUNCTION @extschema@.leaf_uuidv7() RETURNS uuid
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_uuidv7() IS 'next version 7 UUID, above all that this server has made since it started';

CREATE FUNCTION @extschema@.leaf_uuidv7(at timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME', 'leaf_uuidv7_at' LANGUAGE C VOLATILE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_uuidv7(timestamptz) IS 'new version 7 UUID with the given time';

CREATE FUNCTION @extschema@.leaf_uuid_timestamp(id uuid) RETURNS timestamptz
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_uuid_timestamp(uuid) IS 'time in a version 7 UUID; null for another version';

CREATE FUNCTION @extschema@.leaf_uuid_min(at timestamptz) RETURNS uuid
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_uuid_min(timestamptz) IS 'lowest version 7 UUID of a millisecond, for ranges and partition bounds';

CREATE FUNCTION @extschema@.leaf_scramble(id bigint, key text, highest bigint DEFAULT 9223372036854775807) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_scramble(bigint, text, bigint) IS 'keyed permutation of the numbers from 0 to highest';

CREATE FUNCTION @extschema@.leaf_unscramble(id bigint, key text, highest bigint DEFAULT 9223372036854775807) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_unscramble(bigint, text, bigint) IS 'inverse of leaf_scramble';

CREATE FUNCTION @extschema@.leaf_to_base32(id bigint) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_to_base32(bigint) IS 'an ID as 13 characters of Crockford''s base 32';

CREATE FUNCTION @extschema@.leaf_from_base32(code text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_from_base32(text) IS 'the ID that a code in Crockford''s base 32 stands for';

/*
 * Serving as an allocator
 */

CREATE OR REPLACE FUNCTION @extschema@.leaf_worker_edited() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE TRIGGER leaf_merge BEFORE INSERT OR UPDATE ON @extschema@.leaf_worker
    FOR EACH ROW EXECUTE FUNCTION @extschema@.leaf_keep_greater('leased_until');
ALTER TABLE @extschema@.leaf_worker ENABLE ALWAYS TRIGGER leaf_merge;
COMMENT ON TRIGGER leaf_merge ON @extschema@.leaf_worker IS 'keeps logical replication from shortening a lease';
ALTER TABLE @extschema@.leaf_worker ADD CONSTRAINT leaf_replicated CHECK (@extschema@.leaf_replicated('leaf_worker'::name));
COMMENT ON CONSTRAINT leaf_replicated ON @extschema@.leaf_worker IS 'always true; lets a subscriber follow after its triggers were disabled';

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
GRANT SELECT ON @extschema@.leaf_floor TO PUBLIC;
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

-- 1.0.0 kept no such mark, so go by the traces of nodes.
SELECT setval('@extschema@.leaf_served', 1), setval('@extschema@.leaf_served_copy', 1)
WHERE EXISTS (SELECT FROM @extschema@.leaf_worker WHERE token IS NOT NULL)
   OR EXISTS (SELECT FROM pg_proc, aclexplode(proacl)
              WHERE oid = '@extschema@.leaf_serve_range(text, boolean, bigint, bigint, bigint, integer)'::regprocedure
                AND grantee NOT IN (proowner, 'pg_database_owner'::regrole));

/*
 * Privileges
 */

-- See src/catalog/tag_acl_role.c.
CREATE TYPE @extschema@.leaf_role;

CREATE FUNCTION @extschema@.leaf_role_in(cstring) RETURNS @extschema@.leaf_role
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_role_in(cstring) IS 'internal: text input of leaf_role';

CREATE FUNCTION @extschema@.leaf_role_out(@extschema@.leaf_role) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_role_out(@extschema@.leaf_role) IS 'internal: text output of leaf_role';

CREATE FUNCTION @extschema@.leaf_role_recv(internal) RETURNS @extschema@.leaf_role
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_role_recv(internal) IS 'internal: binary input of leaf_role';

CREATE FUNCTION @extschema@.leaf_role_send(@extschema@.leaf_role) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_role_send(@extschema@.leaf_role) IS 'internal: binary output of leaf_role';

CREATE TYPE @extschema@.leaf_role (
    INPUT = @extschema@.leaf_role_in, OUTPUT = @extschema@.leaf_role_out,
    RECEIVE = @extschema@.leaf_role_recv, SEND = @extschema@.leaf_role_send,
    INTERNALLENGTH = 68, ALIGNMENT = int4);
COMMENT ON TYPE @extschema@.leaf_role IS 'a role, or the name of one that is yet to be created';

CREATE TABLE @extschema@.leaf_grant (
    biz_tag varchar(128) COLLATE "C",
    grantee name,
    granted boolean NOT NULL DEFAULT true,
    parent  varchar(128) COLLATE "C",
    role    @extschema@.leaf_role,
    PRIMARY KEY (biz_tag, grantee)
) USING heap;
SELECT pg_extension_config_dump('@extschema@.leaf_grant', '');
GRANT SELECT ON @extschema@.leaf_grant TO PUBLIC;
GRANT INSERT, UPDATE, DELETE, TRUNCATE ON @extschema@.leaf_grant TO pg_database_owner;
COMMENT ON TABLE @extschema@.leaf_grant IS 'which tags are closed, and to which roles they are granted';
COMMENT ON COLUMN @extschema@.leaf_grant.biz_tag IS 'name of the tag, which need not be in leaf_alloc';
COMMENT ON COLUMN @extschema@.leaf_grant.grantee IS 'name of the role when the row was written, or public';
COMMENT ON COLUMN @extschema@.leaf_grant.granted IS 'false in the row for public closes the tag';
COMMENT ON COLUMN @extschema@.leaf_grant.parent IS 'in a scope''s row for public, the tag whose grants cover it';
COMMENT ON COLUMN @extschema@.leaf_grant.role IS 'the role itself, under its present name; none if it has been dropped';

CREATE FUNCTION @extschema@.leaf_grant_edited() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE C;
REVOKE ALL ON FUNCTION @extschema@.leaf_grant_edited() FROM PUBLIC;
COMMENT ON FUNCTION @extschema@.leaf_grant_edited() IS 'internal: tells all connections of an edit of leaf_grant';

-- TRUNCATE needs no trigger: PostgreSQL itself announces it.
CREATE TRIGGER leaf_edit BEFORE INSERT OR UPDATE OR DELETE ON @extschema@.leaf_grant
    FOR EACH ROW EXECUTE FUNCTION @extschema@.leaf_grant_edited();
ALTER TABLE @extschema@.leaf_grant ENABLE ALWAYS TRIGGER leaf_edit;
COMMENT ON TRIGGER leaf_edit ON @extschema@.leaf_grant IS 'makes edits reach open connections';
ALTER TABLE @extschema@.leaf_grant ADD CONSTRAINT leaf_replicated CHECK (@extschema@.leaf_replicated('leaf_grant'::name));
COMMENT ON CONSTRAINT leaf_replicated ON @extschema@.leaf_grant IS 'always true; lets a subscriber follow after its triggers were disabled';

CREATE FUNCTION @extschema@.leaf_grant_tag(tag text, role name) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_grant_tag(text, name) IS 'let a role draw from a tag; public opens the tag';

CREATE FUNCTION @extschema@.leaf_revoke_tag(tag text, role name) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_revoke_tag(text, name) IS 'undo leaf_grant_tag; public closes the tag';

/*
 * Administrators and nodes
 *
 * Our objects belong to a superuser, so only a function with its definer's rights
 * can grant them.  It hands on no more than the database's owner holds.
 */

/*
 * Both duties need USAGE on our schema, which a role may have had before and must
 * then keep.  An ACL does not say why it has an entry, so we note that case with a
 * grant that changes nothing, of a function that anyone may call.
 */
CREATE FUNCTION @extschema@.leaf_set_duty(role regrole, duty text, granted boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home regnamespace := extnamespace FROM pg_extension WHERE extname = 'leaf';
    note text := format('EXECUTE ON FUNCTION %s.leaf_role_in(cstring)', home);
    usage text := format('USAGE ON SCHEMA %s', home);
    template text := CASE WHEN granted THEN 'GRANT %s TO %s' ELSE 'REVOKE %s FROM %s' END;
    schema_rights text[] := ARRAY(SELECT privilege_type FROM pg_namespace, aclexplode(nspacl)
                                  WHERE oid = home AND grantee = role);
    held text[];
    entry record;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE oid = role) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'role must name an existing role';
    ELSIF starts_with(role::text, 'pg_') AND NOT (duty = 'node' AND granted) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('cannot change the privileges of predefined role %s', role);
    END IF;

    FOR entry IN
        WITH member AS (
            SELECT classid, objid FROM pg_depend JOIN pg_extension e ON (e.tableoid, e.oid) = (refclassid, refobjid)
            WHERE extname = 'leaf' AND deptype = 'e'),
        object (name, acl, owner, duty) AS (
            SELECT 'TABLE ' || oid::regclass, relacl, relowner,
                   CASE WHEN relkind <> 'S' AND relname <> 'leaf_worker' THEN 'admin' END
            FROM member JOIN pg_class ON (tableoid, oid) = (classid, objid)
            UNION ALL
            SELECT 'FUNCTION ' || oid::regprocedure, proacl, proowner,
                   CASE WHEN starts_with(proname, 'leaf_serve_') THEN 'node' WHEN NOT prosecdef THEN 'admin' END
            FROM member JOIN pg_proc ON (tableoid, oid) = (classid, objid))
        SELECT o.duty, privilege_type || ' ON ' || name AS privilege,
               acl @> makeaclitem(role, owner, privilege_type, false) AS is_held
        FROM object o, aclexplode(acl)
        WHERE grantee = 'pg_database_owner'::regrole AND o.duty IS NOT NULL AND owner <> role
    LOOP
        IF entry.is_held THEN
            held := held || entry.duty;
        END IF;
        IF entry.duty = duty THEN
            EXECUTE format(template, entry.privilege, role);
        END IF;
    END LOOP;

    IF granted AND NOT has_schema_privilege(role, home, 'USAGE') THEN
        EXECUTE format(template, usage, role);
    ELSIF granted AND held IS NULL AND 'USAGE' = ANY (schema_rights) THEN
        EXECUTE format(template, note, role);
    ELSIF NOT granted AND duty = ALL (held) THEN
        -- The note is among the rights that keep USAGE, as is any other in the schema.
        IF schema_rights = '{USAGE}' AND NOT EXISTS (
            SELECT FROM pg_shdepend JOIN pg_database d ON d.oid = dbid
            WHERE datname = current_database() AND refobjid = role
              AND (pg_identify_object(classid, objid, 0)).schema = home::text)
        THEN
            EXECUTE format(template, usage, role);
        END IF;
        EXECUTE format(template, note, role);
    END IF;
END $$;
REVOKE ALL ON FUNCTION @extschema@.leaf_set_duty(regrole, text, boolean) FROM PUBLIC;
COMMENT ON FUNCTION @extschema@.leaf_set_duty(regrole, text, boolean) IS 'internal: grants or revokes what an administrator or a node needs';

-- These bodies are bound to the function itself, whoever renames its schema.
CREATE FUNCTION @extschema@.leaf_grant_admin(role regrole) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    RETURN @extschema@.leaf_set_duty(role, 'admin'::text, true);
COMMENT ON FUNCTION @extschema@.leaf_grant_admin(regrole) IS 'let a role administer tags';

CREATE FUNCTION @extschema@.leaf_revoke_admin(role regrole) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    RETURN @extschema@.leaf_set_duty(role, 'admin'::text, false);
COMMENT ON FUNCTION @extschema@.leaf_revoke_admin(regrole) IS 'undo leaf_grant_admin';

CREATE OR REPLACE FUNCTION @extschema@.leaf_grant_node(role regrole) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    RETURN @extschema@.leaf_set_duty(role, 'node'::text, true);
COMMENT ON FUNCTION @extschema@.leaf_grant_node(regrole) IS 'let nodes that log in as this role use this database as their allocator';

CREATE FUNCTION @extschema@.leaf_revoke_node(role regrole) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    RETURN @extschema@.leaf_set_duty(role, 'node'::text, false);
COMMENT ON FUNCTION @extschema@.leaf_revoke_node(regrole) IS 'undo leaf_grant_node';

REVOKE ALL ON FUNCTION @extschema@.leaf_grant_admin(regrole), @extschema@.leaf_revoke_admin(regrole),
    @extschema@.leaf_revoke_node(regrole) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.leaf_grant_admin(regrole), @extschema@.leaf_revoke_admin(regrole),
    @extschema@.leaf_revoke_node(regrole) TO pg_database_owner;


/*
 * Monitoring
 */

CREATE FUNCTION @extschema@.leaf_buffer_time(tag text) RETURNS interval
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_buffer_time(text) IS 'internal: how long the buffered IDs of a tag last';

CREATE OR REPLACE VIEW @extschema@.leaf_segments AS
SELECT coalesce(a.biz_tag::text, b.biz_tag) AS biz_tag,
       a.max_id,
       b.next_id,
       coalesce(b.buffered, 0) AS buffered,
       b.current_segment,
       b.next_segment,
       coalesce(b.step, a.step) AS step,
       coalesce(b.refills, 0) AS refills,
       coalesce(b.stalls, 0) AS stalls,
       coalesce(b.stall_time, '0') AS stall_time,
       b.last_refill_at,
       b.last_error,
       b.last_error_at,
       @extschema@.leaf_buffer_time(b.biz_tag) AS buffer_time
FROM @extschema@.leaf_alloc a
FULL JOIN @extschema@.leaf_buffers() b ON b.biz_tag = a.biz_tag;
COMMENT ON VIEW @extschema@.leaf_segments IS 'buffers and refills of each tag on this server';
COMMENT ON COLUMN @extschema@.leaf_segments.biz_tag IS 'name of the tag';
COMMENT ON COLUMN @extschema@.leaf_segments.max_id IS 'first ID not yet reserved in this database''s leaf_alloc';
COMMENT ON COLUMN @extschema@.leaf_segments.next_id IS 'next buffered ID; null if there is none';
COMMENT ON COLUMN @extschema@.leaf_segments.buffered IS 'IDs left in both segments';
COMMENT ON COLUMN @extschema@.leaf_segments.current_segment IS 'segment being handed out';
COMMENT ON COLUMN @extschema@.leaf_segments.next_segment IS 'segment fetched ahead';
COMMENT ON COLUMN @extschema@.leaf_segments.step IS 'size of the latest segment; the row''s step before the first';
COMMENT ON COLUMN @extschema@.leaf_segments.refills IS 'segments buffered since the server started';
COMMENT ON COLUMN @extschema@.leaf_segments.stalls IS 'draws that had to wait for a segment, the first included';
COMMENT ON COLUMN @extschema@.leaf_segments.stall_time IS 'total time of those waits';
COMMENT ON COLUMN @extschema@.leaf_segments.last_refill_at IS 'when the latest segment arrived';
COMMENT ON COLUMN @extschema@.leaf_segments.last_error IS 'why a refill last failed';
COMMENT ON COLUMN @extschema@.leaf_segments.last_error_at IS 'when it failed; refills are failing if this is after last_refill_at';
COMMENT ON COLUMN @extschema@.leaf_segments.buffer_time IS 'how long the buffered IDs last at the recent pace; null if none were drawn';


/*
 * Which columns are attached
 */

CREATE FUNCTION @extschema@.leaf_column_generators(
    OUT relation regclass, OUT column_name name, OUT generator text,
    OUT biz_tag text, OUT capacity bigint, OUT layout @extschema@.snowflake_layout)
    RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C STABLE;
COMMENT ON FUNCTION @extschema@.leaf_column_generators() IS 'internal: the defaults behind leaf_columns';

-- A node of an allocator has no current max_id, so its next ID stands in.
CREATE OR REPLACE VIEW @extschema@.leaf_columns AS
SELECT c.relation,
       c.column_name,
       c.generator,
       c.biz_tag,
       round(coalesce(100.0 * greatest(s.max_id, s.next_id) / c.capacity,
                      100 * greatest(extract(epoch FROM now()) - began, 0) / (ends - began)), 4) AS percent_used
FROM @extschema@.leaf_column_generators() c
LEFT JOIN @extschema@.leaf_segments s ON s.biz_tag = c.biz_tag,
LATERAL (SELECT extract(epoch FROM @extschema@.snowflake_timestamp(0::bigint, c.layout)),
                extract(epoch FROM @extschema@.snowflake_expires_at(c.layout))) AS lifetime (began, ends);
COMMENT ON COLUMN @extschema@.leaf_columns.generator IS 'segment, snowflake, uuid or uuidv7';


/*
 * Attach, detach, sync and rewind
 *
 * These run with the caller's rights.  They write statements of their own, for
 * which the search path must hold pg_catalog alone.
 */

CREATE OR REPLACE FUNCTION @extschema@.leaf_attach(
    tbl regclass, col name, generator text DEFAULT 'segment', tag text DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_attach(regclass, name, text, text, @extschema@.snowflake_layout) IS 'make a generator (segment, snowflake, uuid or uuidv7) the default of a column, in place of its sequence';

CREATE OR REPLACE FUNCTION @extschema@.leaf_detach(tbl regclass, col name) RETURNS regclass
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_detach(regclass, name) IS 'move a column, and every other on its tag, to a new sequence';

CREATE OR REPLACE FUNCTION @extschema@.leaf_sync(tbl regclass DEFAULT NULL) RETURNS TABLE (biz_tag text, action text)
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

DROP FUNCTION
    @extschema@.leaf_column_names(@extschema@.leaf_column[]),
    @extschema@.leaf_attribute(@extschema@.leaf_column),
    @extschema@.leaf_column_type(@extschema@.leaf_column),
    @extschema@.leaf_with_children(@extschema@.leaf_column[]),
    @extschema@.leaf_with_references(@extschema@.leaf_column[]),
    @extschema@.leaf_default(@extschema@.leaf_column),
    @extschema@.leaf_parse_layout(text, text),
    @extschema@.leaf_generator(@extschema@.leaf_column),
    @extschema@.leaf_generators(),
    @extschema@.leaf_columns_on_tag(text),
    @extschema@.leaf_sequences_of(@extschema@.leaf_column[]),
    @extschema@.leaf_identity_column(regclass),
    @extschema@.leaf_is_nextval(text),
    @extschema@.leaf_columns_on_sequences(regclass[]),
    @extschema@.leaf_inserters(@extschema@.leaf_column[]),
    @extschema@.leaf_default_tag(@extschema@.leaf_column),
    @extschema@.leaf_free_sequence_name(@extschema@.leaf_column),
    @extschema@.leaf_layout_max_id(@extschema@.snowflake_layout),
    @extschema@.leaf_too_narrow(@extschema@.leaf_column[], numeric),
    @extschema@.leaf_percent_of_column(@extschema@.leaf_column, bigint),
    @extschema@.leaf_percent_of_layout(@extschema@.snowflake_layout),
    @extschema@.leaf_lock_tables(@extschema@.leaf_column[]),
    @extschema@.leaf_check_table(regclass),
    @extschema@.leaf_open_column(regclass, name),
    @extschema@.leaf_lock_for_attach(@extschema@.leaf_column),
    @extschema@.leaf_lock_for_detach(@extschema@.leaf_column, text, @extschema@.snowflake_layout),
    @extschema@.leaf_highest_stored(@extschema@.leaf_column[]),
    @extschema@.leaf_stop_sequence(regclass),
    @extschema@.leaf_highest_reserved(text),
    @extschema@.leaf_highest_drawn(@extschema@.snowflake_layout),
    @extschema@.leaf_lowest_unused(text),
    @extschema@.leaf_id_after(numeric),
    @extschema@.leaf_catch_up(text, numeric),
    @extschema@.leaf_check_room(@extschema@.leaf_column[], numeric),
    @extschema@.leaf_check_types(@extschema@.leaf_column[], text),
    @extschema@.leaf_check_old_defaults(@extschema@.leaf_column[]),
    @extschema@.leaf_check_increment(regclass),
    @extschema@.leaf_check_width(@extschema@.leaf_column[], numeric, text),
    @extschema@.leaf_check_layout_ahead(@extschema@.snowflake_layout, numeric),
    @extschema@.leaf_prepare_tag(@extschema@.leaf_column[], text, numeric, boolean),
    @extschema@.leaf_set_default(@extschema@.leaf_column, text),
    @extschema@.leaf_drop_sequence(regclass),
    @extschema@.leaf_generator_call(@extschema@.leaf_column, text, text, @extschema@.snowflake_layout),
    @extschema@.leaf_create_sequence(@extschema@.leaf_column[], @extschema@.leaf_column, numeric);
DROP TYPE @extschema@.leaf_column;

/*
 * Keys that look after themselves
 */

CREATE FUNCTION @extschema@.leaf_next_key(tag text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_key(text) IS 'next ID of the tag of a column, which is created if it is missing';

-- lastval() asks for SELECT or USAGE; see src/column/follow_lastval.c.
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

/*
 * Numbers that people read: scopes, gapless counters, and triggers for both
 */

CREATE FUNCTION @extschema@.leaf_next_scoped_id(tag text, scope text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_scoped_id(text, text) IS 'next ID within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_next_scoped_id(tag text, scope bigint) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_scoped_id(text, bigint) IS 'next ID within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_next_scoped_id(tag text, scope uuid) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_scoped_id(text, uuid) IS 'next ID within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_next_scoped_id(tag text, scope date) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_scoped_id(text, date) IS 'next ID within a scope of a tag';

-- The C collation is the fastest, and no upgrade of a library can change it.
CREATE TABLE @extschema@.leaf_counter (
    biz_tag     text COLLATE "C",
    scope       text COLLATE "C" DEFAULT '',
    last_number bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (biz_tag, scope)
) USING heap;
SELECT pg_extension_config_dump('@extschema@.leaf_counter', '');
GRANT SELECT ON @extschema@.leaf_counter TO PUBLIC;
GRANT INSERT, UPDATE, DELETE, TRUNCATE ON @extschema@.leaf_counter TO pg_database_owner;
COMMENT ON TABLE @extschema@.leaf_counter IS 'one row for each counter that leaf_next_number has drawn from';
COMMENT ON COLUMN @extschema@.leaf_counter.biz_tag IS 'name of the tag; case-sensitive';
COMMENT ON COLUMN @extschema@.leaf_counter.scope IS 'the scope as text; empty without one';
COMMENT ON COLUMN @extschema@.leaf_counter.last_number IS 'last number drawn; the next is one more';

CREATE TRIGGER leaf_merge BEFORE INSERT OR UPDATE ON @extschema@.leaf_counter
    FOR EACH ROW EXECUTE FUNCTION @extschema@.leaf_keep_greater('last_number');
ALTER TABLE @extschema@.leaf_counter ENABLE ALWAYS TRIGGER leaf_merge;
COMMENT ON TRIGGER leaf_merge ON @extschema@.leaf_counter IS 'keeps logical replication from lowering a counter';
ALTER TABLE @extschema@.leaf_counter ADD CONSTRAINT leaf_replicated CHECK (@extschema@.leaf_replicated('leaf_counter'::name));
COMMENT ON CONSTRAINT leaf_replicated ON @extschema@.leaf_counter IS 'always true; lets a subscriber follow after its triggers were disabled';

CREATE FUNCTION @extschema@.leaf_next_number(tag text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_number(text) IS 'next gapless number of a tag';

CREATE FUNCTION @extschema@.leaf_next_number(tag text, scope text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_number(text, text) IS 'next gapless number within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_next_number(tag text, scope bigint) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_number(text, bigint) IS 'next gapless number within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_next_number(tag text, scope uuid) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_number(text, uuid) IS 'next gapless number within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_next_number(tag text, scope date) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_number(text, date) IS 'next gapless number within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_assign_number() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_assign_number() IS 'trigger that fills a null with a gapless number; takes column, tag [, scope_column]';

CREATE FUNCTION @extschema@.leaf_assign_id() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_assign_id() IS 'trigger that fills a null with a scoped ID; takes column, tag, scope_column';

/*
 * Health
 *
 * The view reads no table itself, since it must answer while they are locked.
 */

CREATE FUNCTION @extschema@.leaf_problems(
    OUT check_name text, OUT severity text, OUT subject text, OUT problem text, OUT hint text)
    RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C ROWS 10;
REVOKE ALL ON FUNCTION @extschema@.leaf_problems() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.leaf_problems() TO pg_monitor, pg_database_owner;
COMMENT ON FUNCTION @extschema@.leaf_problems() IS 'internal: the checks behind leaf_health';

CREATE VIEW @extschema@.leaf_health AS SELECT * FROM @extschema@.leaf_problems();
GRANT SELECT ON @extschema@.leaf_health TO pg_monitor, pg_database_owner;
COMMENT ON VIEW @extschema@.leaf_health IS 'what needs attention in this database on this server; empty when all is well';
COMMENT ON COLUMN @extschema@.leaf_health.check_name IS 'refill_failing, lease_failing, nearly_full, async_allocator, unpublished or unattached_key';
COMMENT ON COLUMN @extschema@.leaf_health.severity IS 'warning or critical';
COMMENT ON COLUMN @extschema@.leaf_health.subject IS 'the tag, column, layout, publication or database concerned';
COMMENT ON COLUMN @extschema@.leaf_health.problem IS 'what is wrong';
COMMENT ON COLUMN @extschema@.leaf_health.hint IS 'what follows from it, or what to do';

CREATE FUNCTION @extschema@.leaf_finish_script() RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
SELECT @extschema@.leaf_finish_script();
DROP FUNCTION @extschema@.leaf_finish_script();
