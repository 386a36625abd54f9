/*
 * Snowflake IDs
 */

--! 1.1.0
CREATE SEQUENCE @extschema@.leaf_horizon MINVALUE 0;
SELECT pg_extension_config_dump('@extschema@.leaf_horizon', '');
GRANT SELECT ON SEQUENCE @extschema@.leaf_horizon TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.leaf_horizon TO pg_database_owner;
COMMENT ON SEQUENCE @extschema@.leaf_horizon IS 'Unix millisecond that no snowflake ID of this database has reached';

CREATE FUNCTION @extschema@.snowflake_next_id() RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.snowflake_next_id() IS 'next time-ordered ID in the default layout';

CREATE FUNCTION @extschema@.snowflake_next_id(layout @extschema@.snowflake_layout) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.snowflake_next_id(@extschema@.snowflake_layout) IS 'next time-ordered ID in the given layout';

CREATE FUNCTION @extschema@.snowflake_reset_clock() RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
REVOKE ALL ON FUNCTION @extschema@.snowflake_reset_clock() FROM PUBLIC;
COMMENT ON FUNCTION @extschema@.snowflake_reset_clock() IS 'forget timestamps drawn while the clock was wrongly ahead; those IDs may repeat';

CREATE SEQUENCE @extschema@.leaf_horizon_copy MINVALUE 0;
GRANT SELECT ON SEQUENCE @extschema@.leaf_horizon_copy TO PUBLIC;
COMMENT ON SEQUENCE @extschema@.leaf_horizon_copy IS 'copy of leaf_horizon that is not dumped, so that loading an old dump cannot lower it';
