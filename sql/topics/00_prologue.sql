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

--! 1.2.0
-- This connection, or the whole server, may still have the old library loaded.
DO $$
BEGIN
    CREATE FUNCTION @extschema@.leaf_require_1_2() RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C;
    PERFORM @extschema@.leaf_require_1_2();
    DROP FUNCTION @extschema@.leaf_require_1_2();
EXCEPTION WHEN undefined_function THEN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'another version of the leaf library is in use on this server',
        HINT = 'Restart the server.';
END $$;

--! 1.1.0
-- Shared memory may still hold segments of an earlier installation.
CREATE FUNCTION @extschema@.leaf_forget_installation() RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
SELECT @extschema@.leaf_forget_installation();
DROP FUNCTION @extschema@.leaf_forget_installation();

--! before 1.2.0
/*
 * Take all the locks that the update needs, or none.  Clients use these
 * relations in any order, so waiting for one while holding another could
 * deadlock.  And a long wait for leaf_alloc, as behind a dump, would hold up
 * every refill.  LOCK on a view would spread to the catalogs that it reads, so
 * a change that changes nothing stands in for it.
 *
 * Coming from 1.0.0, the script before this one has locked or created all of
 * these, so there is nothing to wait for.
 */
DO $$
DECLARE
    callers_timeout text := current_setting('lock_timeout');
    deadline timestamptz := clock_timestamp() + nullif(callers_timeout, '0')::interval;
BEGIN
    LOOP
        BEGIN
            SET LOCAL lock_timeout = '100ms';
            ALTER VIEW @extschema@.leaf_segments ALTER biz_tag DROP DEFAULT;
            ALTER VIEW @extschema@.leaf_columns ALTER biz_tag DROP DEFAULT;
            ALTER VIEW @extschema@.leaf_health ALTER subject DROP DEFAULT;
            LOCK @extschema@.leaf_counter, @extschema@.leaf_grant, @extschema@.leaf_floor,
                 @extschema@.leaf_worker, @extschema@.leaf_alloc;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF clock_timestamp() > deadline THEN
                RAISE;
            END IF;
        END;
        PERFORM pg_sleep(0.1);
    END LOOP;
    PERFORM set_config('lock_timeout', callers_timeout, true);
END $$;
