/*
 * Batches in COPY
 */

--! 1.1.0
-- For every kind of draw; see src/runtime/copy_batch.c.
CREATE FUNCTION @extschema@.leaf_draw_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_draw_support(internal) IS 'internal: lets COPY insert rows in batches although a default draws IDs';

CREATE FUNCTION @extschema@.leaf_forward_draw(internal) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL UNSAFE;
COMMENT ON FUNCTION @extschema@.leaf_forward_draw(internal) IS 'internal: draws an ID on behalf of COPY';
