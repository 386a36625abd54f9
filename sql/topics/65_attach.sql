/*
 * Attach, detach, sync and rewind
 *
 * These run with the caller's rights.  They write statements of their own, for
 * which the search path must hold pg_catalog alone.
 */

--! 1.1.0
CREATE OR REPLACE FUNCTION @extschema@.leaf_attach(
    tbl regclass, col name, generator text DEFAULT 'segment', tag text DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_attach(regclass, name, text, text, @extschema@.snowflake_layout) IS 'make a generator (segment, snowflake, uuid or uuidv7) the default of a column, in place of its sequence';

CREATE OR REPLACE FUNCTION @extschema@.leaf_detach(tbl regclass, col name) RETURNS regclass
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_detach(regclass, name) IS 'move a column, and every other on its tag, to a new sequence';

CREATE OR REPLACE FUNCTION @extschema@.leaf_sync(tbl regclass DEFAULT NULL) RETURNS TABLE (biz_tag text, action text)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_sync(regclass) IS 'create the missing tags and advance the lagging ones of a table, or of all tables';

CREATE FUNCTION @extschema@.leaf_attach_all(
    schemas name[] DEFAULT NULL, generator text DEFAULT 'segment',
    layout @extschema@.snowflake_layout DEFAULT 'default', dry_run boolean DEFAULT false)
    RETURNS TABLE (relation regclass, column_name name, biz_tag text, outcome text, detail text)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_attach_all(name[], text, @extschema@.snowflake_layout, boolean) IS 'attach and follow every column that draws from a sequence, and report on each';

CREATE FUNCTION @extschema@.leaf_detach_all(schemas name[] DEFAULT NULL)
    RETURNS TABLE (relation regclass, column_name name, biz_tag text, outcome text, detail text)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_detach_all(name[]) IS 'move every segment and snowflake column to a new sequence, and report on each';

CREATE FUNCTION @extschema@.leaf_rewind(tbl regclass DEFAULT NULL) RETURNS TABLE (biz_tag text, next_id bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION @extschema@.leaf_rewind(regclass) IS 'restart the tags of a table, or of all tables, just above their stored IDs; for test databases';

--! before 1.1.0
DROP FUNCTION
    @extschema@.leaf_column_names(@extschema@.leaf_column[]),
    @extschema@.leaf_attribute(@extschema@.leaf_column),
    @extschema@.leaf_column_type(@extschema@.leaf_column),
    @extschema@.leaf_with_children(@extschema@.leaf_column[]),
    @extschema@.leaf_with_references(@extschema@.leaf_column[]),
    @extschema@.leaf_default(@extschema@.leaf_column),
    @extschema@.leaf_parse_layout(text, text),
    @extschema@.leaf_generator(@extschema@.leaf_column),
    @extschema@.leaf_generators(),
    @extschema@.leaf_columns_on_tag(text),
    @extschema@.leaf_sequences_of(@extschema@.leaf_column[]),
    @extschema@.leaf_identity_column(regclass),
    @extschema@.leaf_is_nextval(text),
    @extschema@.leaf_columns_on_sequences(regclass[]),
    @extschema@.leaf_inserters(@extschema@.leaf_column[]),
    @extschema@.leaf_default_tag(@extschema@.leaf_column),
    @extschema@.leaf_free_sequence_name(@extschema@.leaf_column),
    @extschema@.leaf_layout_max_id(@extschema@.snowflake_layout),
    @extschema@.leaf_too_narrow(@extschema@.leaf_column[], numeric),
    @extschema@.leaf_percent_of_column(@extschema@.leaf_column, bigint),
    @extschema@.leaf_percent_of_layout(@extschema@.snowflake_layout),
    @extschema@.leaf_lock_tables(@extschema@.leaf_column[]),
    @extschema@.leaf_check_table(regclass),
    @extschema@.leaf_open_column(regclass, name),
    @extschema@.leaf_lock_for_attach(@extschema@.leaf_column),
    @extschema@.leaf_lock_for_detach(@extschema@.leaf_column, text, @extschema@.snowflake_layout),
    @extschema@.leaf_highest_stored(@extschema@.leaf_column[]),
    @extschema@.leaf_stop_sequence(regclass),
    @extschema@.leaf_highest_reserved(text),
    @extschema@.leaf_highest_drawn(@extschema@.snowflake_layout),
    @extschema@.leaf_lowest_unused(text),
    @extschema@.leaf_id_after(numeric),
    @extschema@.leaf_catch_up(text, numeric),
    @extschema@.leaf_check_room(@extschema@.leaf_column[], numeric),
    @extschema@.leaf_check_types(@extschema@.leaf_column[], text),
    @extschema@.leaf_check_old_defaults(@extschema@.leaf_column[]),
    @extschema@.leaf_check_increment(regclass),
    @extschema@.leaf_check_width(@extschema@.leaf_column[], numeric, text),
    @extschema@.leaf_check_layout_ahead(@extschema@.snowflake_layout, numeric),
    @extschema@.leaf_prepare_tag(@extschema@.leaf_column[], text, numeric, boolean),
    @extschema@.leaf_set_default(@extschema@.leaf_column, text),
    @extschema@.leaf_drop_sequence(regclass),
    @extschema@.leaf_generator_call(@extschema@.leaf_column, text, text, @extschema@.snowflake_layout),
    @extschema@.leaf_create_sequence(@extschema@.leaf_column[], @extschema@.leaf_column, numeric);
DROP TYPE @extschema@.leaf_column;
