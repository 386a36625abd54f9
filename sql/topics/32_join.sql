/*
 * Joining and leaving an allocator
 */

--! 1.2.0
CREATE SEQUENCE @extschema@.leaf_node MINVALUE 0;
SELECT pg_extension_config_dump('@extschema@.leaf_node', '');
GRANT SELECT ON SEQUENCE @extschema@.leaf_node TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.leaf_node TO pg_database_owner;
COMMENT ON SEQUENCE @extschema@.leaf_node IS 'set to 1 while this database is a node of an allocator';
