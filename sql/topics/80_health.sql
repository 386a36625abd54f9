/*
 * Health
 *
 * The view reads no table itself, since it must answer while they are locked.
 */

--! 1.1.0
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
