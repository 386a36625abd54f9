/*
 * Who may read our tables
 *
 * They name tenants and count their invoices.
 */

--! 1.1.0
GRANT SELECT ON @extschema@.leaf_alloc, @extschema@.leaf_counter, @extschema@.leaf_floor, @extschema@.leaf_grant,
    @extschema@.leaf_worker TO pg_database_owner, pg_monitor;

--! before 1.2.0
/*
 * A GRANT in this script would pass off all of a table's privileges as the
 * extension's own, and so keep users' grants out of dumps.  So we grant as a user
 * would, and amend the record of the initial privileges ourselves.
 */
CREATE FUNCTION @extschema@.leaf_run_outside_script(statement text) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

SELECT @extschema@.leaf_run_outside_script(
           format('REVOKE SELECT ON %1$s FROM PUBLIC; GRANT SELECT ON %1$s TO %2$s', relation, readers))
FROM pg_extension, unnest(extconfig::regclass[]) relation, pg_class c,
     LATERAL (SELECT concat_ws(', ', 'pg_database_owner, pg_monitor', string_agg(administrator::text, ', '))
              FROM (SELECT grantee::regrole FROM pg_class alloc, aclexplode(alloc.relacl)
                    WHERE alloc.oid = extconfig[1] AND grantee NOT IN (0, alloc.relowner)
                      AND privilege_type IN ('INSERT', 'UPDATE', 'DELETE')
                    GROUP BY grantee HAVING count(DISTINCT privilege_type) = 3) administrators (administrator)) list (readers)
WHERE extname = 'leaf' AND c.oid = relation AND relkind = 'r'
  AND relname IN ('leaf_alloc', 'leaf_counter', 'leaf_floor', 'leaf_grant', 'leaf_worker');

SELECT @extschema@.leaf_run_outside_script(
           format('GRANT SELECT (biz_tag, max_id) ON %s TO %s', extconfig[1]::regclass, grantee::regrole))
FROM pg_extension, pg_proc, aclexplode(proacl)
WHERE extname = 'leaf' AND pronamespace = extnamespace AND proname = 'leaf_serve_range' AND probin IS NOT NULL
  AND grantee NOT IN (0, proowner, 'pg_database_owner'::regrole);

DROP FUNCTION @extschema@.leaf_run_outside_script(text);

UPDATE pg_init_privs
SET initprivs = array_replace(array_remove(initprivs, makeaclitem(0, relowner, 'SELECT', false)),
                              ('pg_database_owner=awdD/' || relowner::regrole)::aclitem,
                              ('pg_database_owner=arwdD/' || relowner::regrole)::aclitem)
                || makeaclitem('pg_monitor'::regrole, relowner, 'SELECT', false)
FROM pg_extension, pg_class c
WHERE extname = 'leaf' AND c.oid = ANY (extconfig) AND (classoid, objoid, objsubid) = (c.tableoid, c.oid, 0)
  AND relname IN ('leaf_alloc', 'leaf_counter', 'leaf_floor', 'leaf_grant', 'leaf_worker');

--! 1.2.0
-- GRANT ... ON ALL TABLES fails at a table on which its caller has no right at all.
GRANT SELECT ON @extschema@.leaf_reading TO pg_database_owner, pg_monitor;
