/*
 * Administrators and nodes
 *
 * Our objects belong to a superuser, so only a function with its definer's rights
 * can grant them.  It hands on no more than the database's owner holds.
 */

--! 1.2.0
/*
 * Both duties need USAGE on our schema, which a role may have had before and must
 * then keep.  An ACL does not say why it has an entry, so we note that case with a
 * grant that changes nothing, of a function that anyone may call.
 */
CREATE OR REPLACE FUNCTION @extschema@.leaf_set_duty(role regrole, duty text, granted boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home regnamespace := extnamespace FROM pg_extension WHERE extname = 'leaf';
    note text := format('EXECUTE ON FUNCTION %s.leaf_role_in(cstring)', home);
    usage text := format('USAGE ON SCHEMA %s', home);
    template text := CASE WHEN granted THEN 'GRANT %s TO %s' ELSE 'REVOKE %s FROM %s' END;
    schema_rights text[] := ARRAY(SELECT privilege_type FROM pg_namespace, aclexplode(nspacl)
                                  WHERE oid = home AND grantee = role);
    held text[];
    entry record;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE oid = role) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'role must name an existing role';
    ELSIF starts_with(role::text, 'pg_') AND NOT (duty = 'node' AND granted) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('cannot change the privileges of predefined role %s', role);
    END IF;

    FOR entry IN
        WITH member AS (
            SELECT classid, objid FROM pg_depend JOIN pg_extension e ON (e.tableoid, e.oid) = (refclassid, refobjid)
            WHERE extname = 'leaf' AND deptype = 'e'),
        object (name, acl, owner, duty) AS (
            SELECT 'TABLE ' || oid::regclass, relacl, relowner,
                   CASE WHEN relkind <> 'S' THEN 'admin' END
            FROM member JOIN pg_class ON (tableoid, oid) = (classid, objid)
            UNION ALL
            SELECT 'FUNCTION ' || oid::regprocedure, proacl, proowner,
                   CASE WHEN starts_with(proname, 'leaf_serve_') THEN 'node' WHEN NOT prosecdef THEN 'admin' END
            FROM member JOIN pg_proc ON (tableoid, oid) = (classid, objid))
        SELECT o.duty, privilege_type || ' ON ' || name AS privilege,
               acl @> makeaclitem(role, owner, privilege_type, false) AS is_held
        FROM object o, aclexplode(acl)
        WHERE grantee = 'pg_database_owner'::regrole AND o.duty IS NOT NULL AND owner <> role
          AND (name <> format('TABLE %s.leaf_worker', home) OR privilege_type = 'SELECT')
    LOOP
        IF entry.is_held THEN
            held := held || entry.duty;
        END IF;
        IF entry.duty = duty THEN
            EXECUTE format(template, entry.privilege, role);
        END IF;
    END LOOP;

    -- A node looks up how far a tag has got.  Revoking a table revokes its columns too.
    IF duty = 'node' OR 'node' = ANY (held) THEN
        EXECUTE format(CASE WHEN duty = 'node' THEN template ELSE 'GRANT %s TO %s' END,
                       format('SELECT (biz_tag, max_id) ON %s.leaf_alloc', home), role);
    END IF;

    IF granted AND NOT has_schema_privilege(role, home, 'USAGE') THEN
        EXECUTE format(template, usage, role);
    ELSIF granted AND held IS NULL AND 'USAGE' = ANY (schema_rights) THEN
        EXECUTE format(template, note, role);
    ELSIF NOT granted AND duty = ALL (held) THEN
        -- The note is among the rights that keep USAGE, as is any other in the schema.
        IF schema_rights = '{USAGE}' AND NOT EXISTS (
            SELECT FROM pg_shdepend JOIN pg_database d ON d.oid = dbid
            WHERE datname = current_database() AND refobjid = role
              AND (pg_identify_object(classid, objid, 0)).schema = home::text)
        THEN
            EXECUTE format(template, usage, role);
        END IF;
        EXECUTE format(template, note, role);
    END IF;
END $$;

--! 1.1.0
REVOKE ALL ON FUNCTION @extschema@.leaf_set_duty(regrole, text, boolean) FROM PUBLIC;
COMMENT ON FUNCTION @extschema@.leaf_set_duty(regrole, text, boolean) IS 'internal: grants or revokes what an administrator or a node needs';

-- These bodies are bound to the function itself, whoever renames its schema.
CREATE FUNCTION @extschema@.leaf_grant_admin(role regrole) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    RETURN @extschema@.leaf_set_duty(role, 'admin'::text, true);
COMMENT ON FUNCTION @extschema@.leaf_grant_admin(regrole) IS 'let a role administer tags';

CREATE FUNCTION @extschema@.leaf_revoke_admin(role regrole) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    RETURN @extschema@.leaf_set_duty(role, 'admin'::text, false);
COMMENT ON FUNCTION @extschema@.leaf_revoke_admin(regrole) IS 'undo leaf_grant_admin';

CREATE FUNCTION @extschema@.leaf_grant_node(role regrole) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    RETURN @extschema@.leaf_set_duty(role, 'node'::text, true);
COMMENT ON FUNCTION @extschema@.leaf_grant_node(regrole) IS 'let nodes that log in as this role use this database as their allocator';

CREATE FUNCTION @extschema@.leaf_revoke_node(role regrole) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    RETURN @extschema@.leaf_set_duty(role, 'node'::text, false);
COMMENT ON FUNCTION @extschema@.leaf_revoke_node(regrole) IS 'undo leaf_grant_node';

REVOKE ALL ON FUNCTION @extschema@.leaf_grant_admin(regrole), @extschema@.leaf_revoke_admin(regrole),
    @extschema@.leaf_grant_node(regrole), @extschema@.leaf_revoke_node(regrole) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.leaf_grant_admin(regrole), @extschema@.leaf_revoke_admin(regrole),
    @extschema@.leaf_grant_node(regrole), @extschema@.leaf_revoke_node(regrole) TO pg_database_owner;
