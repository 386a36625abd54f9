/*
 * Joining and leaving an allocator
 */

--! 1.2.0
CREATE SEQUENCE @extschema@.leaf_node MINVALUE 0;
SELECT pg_extension_config_dump('@extschema@.leaf_node', '');
GRANT SELECT ON SEQUENCE @extschema@.leaf_node TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.leaf_node TO pg_database_owner;
COMMENT ON SEQUENCE @extschema@.leaf_node IS 'set to 1 while this database is a node of an allocator';

CREATE SEQUENCE @extschema@.leaf_node_copy MINVALUE 0;
GRANT SELECT ON SEQUENCE @extschema@.leaf_node_copy TO PUBLIC;
COMMENT ON SEQUENCE @extschema@.leaf_node_copy IS 'internal: copy of leaf_node that is not dumped, so that loading a dump cannot clear it';

-- These check their caller's rights themselves, and write statements of their own.
CREATE FUNCTION @extschema@.leaf_join(allocator text) RETURNS TABLE (subject text, action text)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_join(text) IS 'make this database a node of an allocator, and put that above all its tags';

CREATE FUNCTION @extschema@.leaf_leave() RETURNS TABLE (subject text, action text)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_leave() IS 'give a copy of a node tags of its own; other servers will hand out the same IDs';

CREATE FUNCTION @extschema@.leaf_accept_tag(
    tag text, max_id bigint, step integer, max_step integer, cache integer, parent text, is_closed boolean) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_accept_tag(text, bigint, integer, integer, integer, text, boolean) IS 'internal: creates or advances a tag for a database that joins';

-- Where functions are taken from PUBLIC, leaf_grant_admin() passes on the second grant.
GRANT EXECUTE ON FUNCTION @extschema@.leaf_accept_tag(text, bigint, integer, integer, integer, text, boolean) TO PUBLIC, pg_database_owner;
