/*
 * Privileges
 */

--! 1.1.0
-- See src/acl/role.c.
CREATE TYPE @extschema@.leaf_role;

CREATE FUNCTION @extschema@.leaf_role_in(cstring) RETURNS @extschema@.leaf_role
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_role_in(cstring) IS 'internal: text input of leaf_role';

CREATE FUNCTION @extschema@.leaf_role_out(@extschema@.leaf_role) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_role_out(@extschema@.leaf_role) IS 'internal: text output of leaf_role';

CREATE FUNCTION @extschema@.leaf_role_recv(internal) RETURNS @extschema@.leaf_role
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_role_recv(internal) IS 'internal: binary input of leaf_role';

CREATE FUNCTION @extschema@.leaf_role_send(@extschema@.leaf_role) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION @extschema@.leaf_role_send(@extschema@.leaf_role) IS 'internal: binary output of leaf_role';

CREATE TYPE @extschema@.leaf_role (
    INPUT = @extschema@.leaf_role_in, OUTPUT = @extschema@.leaf_role_out,
    RECEIVE = @extschema@.leaf_role_recv, SEND = @extschema@.leaf_role_send,
    INTERNALLENGTH = 68, ALIGNMENT = int4);
COMMENT ON TYPE @extschema@.leaf_role IS 'a role, or the name of one that is yet to be created';

CREATE TABLE @extschema@.leaf_grant (
    biz_tag varchar(128) COLLATE "C",
    grantee name,
    granted boolean NOT NULL DEFAULT true,
    parent  varchar(128) COLLATE "C",
    role    @extschema@.leaf_role,
    PRIMARY KEY (biz_tag, grantee)
) USING heap;
SELECT pg_extension_config_dump('@extschema@.leaf_grant', '');
GRANT INSERT, UPDATE, DELETE, TRUNCATE ON @extschema@.leaf_grant TO pg_database_owner;
COMMENT ON TABLE @extschema@.leaf_grant IS 'which tags are closed, and to which roles they are granted';
COMMENT ON COLUMN @extschema@.leaf_grant.biz_tag IS 'name of the tag, which need not be in leaf_alloc';
COMMENT ON COLUMN @extschema@.leaf_grant.grantee IS 'name of the role when the row was written, or public';
COMMENT ON COLUMN @extschema@.leaf_grant.granted IS 'false in the row for public closes the tag';
COMMENT ON COLUMN @extschema@.leaf_grant.parent IS 'in a scope''s row for public, the tag whose grants cover it';
COMMENT ON COLUMN @extschema@.leaf_grant.role IS 'the role itself, under its present name; none if it has been dropped';

CREATE FUNCTION @extschema@.leaf_grant_edited() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE C;
REVOKE ALL ON FUNCTION @extschema@.leaf_grant_edited() FROM PUBLIC;
COMMENT ON FUNCTION @extschema@.leaf_grant_edited() IS 'internal: tells all connections of an edit of leaf_grant';

-- TRUNCATE needs no trigger: PostgreSQL itself announces it.
CREATE TRIGGER leaf_edit BEFORE INSERT OR UPDATE OR DELETE ON @extschema@.leaf_grant
    FOR EACH ROW EXECUTE FUNCTION @extschema@.leaf_grant_edited();
ALTER TABLE @extschema@.leaf_grant ENABLE ALWAYS TRIGGER leaf_edit;
COMMENT ON TRIGGER leaf_edit ON @extschema@.leaf_grant IS 'makes edits reach open connections';
ALTER TABLE @extschema@.leaf_grant ADD CONSTRAINT leaf_replicated CHECK (@extschema@.leaf_replicated('leaf_grant'::name));
COMMENT ON CONSTRAINT leaf_replicated ON @extschema@.leaf_grant IS 'always true; lets a subscriber follow after its triggers were disabled';

CREATE FUNCTION @extschema@.leaf_grant_tag(tag text, role name) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_grant_tag(text, name) IS 'let a role draw from a tag; public opens the tag';

CREATE FUNCTION @extschema@.leaf_revoke_tag(tag text, role name) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_revoke_tag(text, name) IS 'undo leaf_grant_tag; public closes the tag';
