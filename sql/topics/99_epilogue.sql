--! 1.1.0
-- Not for an update, which would make the tags forget a failover that they have yet to skip for.
CREATE FUNCTION @extschema@.leaf_finish_script() RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
SELECT @extschema@.leaf_finish_script();
DROP FUNCTION @extschema@.leaf_finish_script();
