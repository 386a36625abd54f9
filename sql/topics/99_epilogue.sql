CREATE FUNCTION @extschema@.leaf_finish_script() RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
SELECT @extschema@.leaf_finish_script();
DROP FUNCTION @extschema@.leaf_finish_script();
