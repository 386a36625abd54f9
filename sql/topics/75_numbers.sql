/*
 * Numbers that people read: scopes, gapless counters, and triggers for both
 */

--! 1.1.0
CREATE FUNCTION @extschema@.leaf_next_scoped_id(tag text, scope text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_scoped_id(text, text) IS 'next ID within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_next_scoped_id(tag text, scope bigint) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_scoped_id(text, bigint) IS 'next ID within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_next_scoped_id(tag text, scope uuid) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_scoped_id(text, uuid) IS 'next ID within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_next_scoped_id(tag text, scope date) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_scoped_id(text, date) IS 'next ID within a scope of a tag';

-- The C collation is the fastest, and no upgrade of a library can change it.
CREATE TABLE @extschema@.leaf_counter (
    biz_tag     text COLLATE "C",
    scope       text COLLATE "C" DEFAULT '',
    last_number bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (biz_tag, scope)
) USING heap;
SELECT pg_extension_config_dump('@extschema@.leaf_counter', '');
GRANT INSERT, UPDATE, DELETE, TRUNCATE ON @extschema@.leaf_counter TO pg_database_owner;
COMMENT ON TABLE @extschema@.leaf_counter IS 'one row for each counter that leaf_next_number has drawn from';
COMMENT ON COLUMN @extschema@.leaf_counter.biz_tag IS 'name of the tag; case-sensitive';
COMMENT ON COLUMN @extschema@.leaf_counter.scope IS 'the scope as text; empty without one';
COMMENT ON COLUMN @extschema@.leaf_counter.last_number IS 'last number drawn; the next is one more';

CREATE TRIGGER leaf_merge BEFORE INSERT OR UPDATE ON @extschema@.leaf_counter
    FOR EACH ROW EXECUTE FUNCTION @extschema@.leaf_keep_greater('last_number');
ALTER TABLE @extschema@.leaf_counter ENABLE ALWAYS TRIGGER leaf_merge;
COMMENT ON TRIGGER leaf_merge ON @extschema@.leaf_counter IS 'keeps logical replication from lowering a counter';
ALTER TABLE @extschema@.leaf_counter ADD CONSTRAINT leaf_replicated CHECK (@extschema@.leaf_replicated('leaf_counter'::name));
COMMENT ON CONSTRAINT leaf_replicated ON @extschema@.leaf_counter IS 'always true; lets a subscriber follow after its triggers were disabled';

CREATE FUNCTION @extschema@.leaf_next_number(tag text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_number(text) IS 'next gapless number of a tag';

CREATE FUNCTION @extschema@.leaf_next_number(tag text, scope text) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_number(text, text) IS 'next gapless number within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_next_number(tag text, scope bigint) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_number(text, bigint) IS 'next gapless number within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_next_number(tag text, scope uuid) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_number(text, uuid) IS 'next gapless number within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_next_number(tag text, scope date) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE SUPPORT @extschema@.leaf_draw_support;
COMMENT ON FUNCTION @extschema@.leaf_next_number(text, date) IS 'next gapless number within a scope of a tag';

CREATE FUNCTION @extschema@.leaf_assign_number() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION @extschema@.leaf_assign_id() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE C;

--! 1.2.0
COMMENT ON FUNCTION @extschema@.leaf_assign_number() IS 'trigger that fills a null with a gapless number; takes column, tag [, scope_column ...]';
COMMENT ON FUNCTION @extschema@.leaf_assign_id() IS 'trigger that fills a null with a scoped ID; takes column, tag, scope_column [, ...]';
