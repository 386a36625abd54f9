/*
 * Citus
 */

--! 1.2.0
CREATE FUNCTION @extschema@.leaf_discard_buffers(tag text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
REVOKE ALL ON FUNCTION @extschema@.leaf_discard_buffers(text) FROM PUBLIC;
COMMENT ON FUNCTION @extschema@.leaf_discard_buffers(text) IS 'internal: drops a Citus worker''s buffered IDs of a tag';
