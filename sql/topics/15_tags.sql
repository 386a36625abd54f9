/*
 * Tag administration
 *
 * These run with the caller's rights: to administer tags is to hold INSERT,
 * UPDATE and DELETE on leaf_alloc.
 */

--! 1.0.0
CREATE FUNCTION @extschema@.leaf_begin_admin(node_ok boolean) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_begin_admin(boolean) IS 'internal: checks that the caller may administer tags here; true if they live on an allocator';

CREATE FUNCTION @extschema@.leaf_begin_edit(deleting boolean) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_begin_edit(boolean) IS 'internal: checks that the caller may write to leaf_alloc, and that a superuser can do so safely';

CREATE FUNCTION @extschema@.leaf_no_such_tag(tag text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_no_such_tag(text) IS 'internal: raises the error for a tag that does not exist';

CREATE FUNCTION @extschema@.leaf_discard(tag text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_discard(text) IS 'internal: drops the IDs that this server has buffered for a tag';

CREATE FUNCTION @extschema@.leaf_lowest_buffered(tag text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_lowest_buffered(text) IS 'internal: lowest reserved ID that this server may still hand out, or null';

CREATE FUNCTION @extschema@.leaf_stripe(OUT id_increment integer, OUT id_offset integer)
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_stripe() IS 'internal: every ID drawn here leaves id_offset when divided by id_increment';

CREATE FUNCTION @extschema@.leaf_check_argument(ok boolean, complaint text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF ok IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = complaint;
    END IF;
END $$;
COMMENT ON FUNCTION @extschema@.leaf_check_argument(boolean, text) IS 'internal: raises the error for an invalid argument';

--! 1.1.0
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

--! 1.0.0
CREATE FUNCTION @extschema@.leaf_restart_tag(tag text, start bigint) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_restart_tag(text, bigint) IS 'make start the next ID of a tag, even if that repeats IDs';
