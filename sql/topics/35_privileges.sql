/*
 * Privileges
 */

--! 1.1.0
-- Immutable only so that a generated column can record what a name meant at the time.
CREATE FUNCTION @extschema@.leaf_role_id(role name) RETURNS oid
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT;
COMMENT ON FUNCTION @extschema@.leaf_role_id(name) IS 'internal: OID of the role that has a name now, or null';

-- See src/catalog/tag_acl_rows.c.
CREATE TABLE @extschema@.leaf_grant (
    biz_tag varchar(128) COLLATE "C",
    grantee name,
    granted boolean NOT NULL DEFAULT true,
    parent  varchar(128) COLLATE "C",
    role_id oid GENERATED ALWAYS AS (@extschema@.leaf_role_id(grantee)) STORED,
    PRIMARY KEY (biz_tag, grantee)
) USING heap;

/*
 * pg_dump puts this text after the table's name.  It makes a dump carry each
 * role's present name, and nothing for a role that has been dropped.
 */
SELECT pg_extension_config_dump('@extschema@.leaf_grant', $$AS stored (biz_tag, granted_to)
    LEFT JOIN (SELECT oid AS present_id, rolname FROM pg_catalog.pg_roles) present ON present_id = role_id,
    LATERAL (SELECT coalesce(rolname, granted_to) AS grantee) dumped
    WHERE role_id IS NULL OR present_id IS NOT NULL$$);
GRANT SELECT ON @extschema@.leaf_grant TO PUBLIC;
GRANT INSERT, UPDATE, DELETE, TRUNCATE ON @extschema@.leaf_grant TO pg_database_owner;
COMMENT ON TABLE @extschema@.leaf_grant IS 'which tags are closed, and to which roles they are granted';
COMMENT ON COLUMN @extschema@.leaf_grant.biz_tag IS 'name of the tag, which need not be in leaf_alloc';
COMMENT ON COLUMN @extschema@.leaf_grant.grantee IS 'name of the role when the row was written, or public';
COMMENT ON COLUMN @extschema@.leaf_grant.granted IS 'false in the row for public closes the tag';
COMMENT ON COLUMN @extschema@.leaf_grant.parent IS 'in a scope''s row for public, the tag whose grants cover it';
COMMENT ON COLUMN @extschema@.leaf_grant.role_id IS 'the role itself; null if none had that name, and then the name decides';

CREATE FUNCTION @extschema@.leaf_grant_edited() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE C;
REVOKE ALL ON FUNCTION @extschema@.leaf_grant_edited() FROM PUBLIC;
COMMENT ON FUNCTION @extschema@.leaf_grant_edited() IS 'internal: tells all connections of an edit of leaf_grant';

CREATE TRIGGER leaf_edit BEFORE INSERT OR UPDATE OR DELETE ON @extschema@.leaf_grant
    FOR EACH ROW EXECUTE FUNCTION @extschema@.leaf_grant_edited();
CREATE TRIGGER leaf_truncate BEFORE TRUNCATE ON @extschema@.leaf_grant
    FOR EACH STATEMENT EXECUTE FUNCTION @extschema@.leaf_grant_edited();
ALTER TABLE @extschema@.leaf_grant
    ENABLE ALWAYS TRIGGER leaf_edit, ENABLE ALWAYS TRIGGER leaf_truncate;
COMMENT ON TRIGGER leaf_edit ON @extschema@.leaf_grant IS 'makes edits reach open connections';
COMMENT ON TRIGGER leaf_truncate ON @extschema@.leaf_grant IS 'makes truncation reach open connections';

CREATE FUNCTION @extschema@.leaf_grant_tag(tag text, role name) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_grant_tag(text, name) IS 'let a role draw from a tag; public opens the tag';

CREATE FUNCTION @extschema@.leaf_revoke_tag(tag text, role name) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_revoke_tag(text, name) IS 'undo leaf_grant_tag; public closes the tag';
