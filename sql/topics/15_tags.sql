/*
 * Tag administration
 *
 * These run with the caller's rights: to administer tags is to hold INSERT,
 * UPDATE and DELETE on leaf_alloc.
 */

--! 1.1.0
CREATE FUNCTION @extschema@.leaf_create_tag(
    tag text, start bigint DEFAULT 1, step integer DEFAULT 1000,
    description text DEFAULT NULL, if_not_exists boolean DEFAULT false) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_create_tag(text, bigint, integer, text, boolean) IS 'create a tag whose first ID is start';

CREATE FUNCTION @extschema@.leaf_drop_tag(tag text, if_exists boolean DEFAULT false) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_drop_tag(text, boolean) IS 'remove a tag';

CREATE FUNCTION @extschema@.leaf_advance_tag(tag text, at_least bigint) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_advance_tag(text, bigint) IS 'make every later ID of a tag at least this large';

CREATE FUNCTION @extschema@.leaf_forget_tag(tag text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_forget_tag(text) IS 'on a node, drop the floor and the buffers of a tag that was restarted on the allocator';

CREATE FUNCTION @extschema@.leaf_restart_tag(tag text, start bigint) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_restart_tag(text, bigint) IS 'make start the next ID of a tag, even if that repeats IDs';
