\echo Use "CREATE EXTENSION leaf" to load this file. \quit

/*
 * The extension is trusted, so this script runs as a superuser in a schema
 * that someone else may have filled with look-alikes of built-in functions
 * and operators.  Here and in every function body, the search path therefore
 * holds pg_catalog alone, and our own functions are called by their full
 * names with arguments of exactly the declared types.  No function body
 * contains the name of our schema, which its owner may change.
 *
 * Nothing is granted WITH GRANT OPTION: a grant passed on by the database's
 * owner would be dumped as SET SESSION AUTHORIZATION, which only a superuser
 * can restore.
 */
SET LOCAL search_path = pg_catalog, pg_temp;

--! 1.0.0
-- Shared memory may still hold segments of an earlier installation.
CREATE FUNCTION @extschema@.leaf_forget_installation() RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
SELECT @extschema@.leaf_forget_installation();
DROP FUNCTION @extschema@.leaf_forget_installation();

--! before 1.1.0
-- This connection, or the whole server, may still have the old library loaded.
DO $$
BEGIN
    CREATE FUNCTION @extschema@.leaf_finish_script() RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C;
    DROP FUNCTION @extschema@.leaf_finish_script();
EXCEPTION WHEN undefined_function THEN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'another version of the leaf library is in use on this server',
        HINT = 'Restart the server.';
END $$;
