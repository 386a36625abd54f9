/*
 * Which columns are attached
 */

--! 1.1.0
CREATE FUNCTION @extschema@.leaf_column_generators(
    OUT relation regclass, OUT column_name name, OUT generator text,
    OUT biz_tag text, OUT capacity bigint, OUT layout @extschema@.snowflake_layout)
    RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C STABLE;
COMMENT ON FUNCTION @extschema@.leaf_column_generators() IS 'internal: the defaults behind leaf_columns';

--! 1.2.0
CREATE FUNCTION @extschema@.leaf_confined_sequences(
    OUT relation regclass, OUT column_name name, OUT biz_tag text, OUT used bigint, OUT size bigint)
    RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C STABLE;
COMMENT ON FUNCTION @extschema@.leaf_confined_sequences() IS 'internal: the sequences behind leaf_columns';

-- A node of an allocator has no current max_id, so its next ID stands in.
CREATE OR REPLACE VIEW @extschema@.leaf_columns AS
SELECT c.relation,
       c.column_name,
       c.generator,
       c.biz_tag,
       round(coalesce(100.0 * greatest(s.max_id, s.next_id) / c.capacity,
                      100 * greatest(extract(epoch FROM now()) - began, 0) / (ends - began)), 4) AS percent_used
FROM @extschema@.leaf_column_generators() c
LEFT JOIN @extschema@.leaf_segments s ON s.biz_tag = c.biz_tag,
LATERAL (SELECT extract(epoch FROM @extschema@.snowflake_timestamp(0::bigint, c.layout)),
                extract(epoch FROM @extschema@.snowflake_expires_at(c.layout))) AS lifetime (began, ends)
UNION ALL
SELECT relation, column_name, 'sequence', biz_tag, round(100.0 * used / size, 4)
FROM @extschema@.leaf_confined_sequences();
COMMENT ON VIEW @extschema@.leaf_columns IS 'columns that are attached, and how near each is to running out';
COMMENT ON COLUMN @extschema@.leaf_columns.relation IS 'table of the column, or a confined sequence with no known column';
COMMENT ON COLUMN @extschema@.leaf_columns.column_name IS 'name of the column';
COMMENT ON COLUMN @extschema@.leaf_columns.generator IS 'segment, sequence, snowflake, uuid or uuidv7';
COMMENT ON COLUMN @extschema@.leaf_columns.biz_tag IS 'tag that a segment column draws from, or a sequence takes its blocks from';
COMMENT ON COLUMN @extschema@.leaf_columns.percent_used IS 'max_id against the narrowest type among the column and those that reference it, or the share that is used of a sequence''s block or a layout''s time; null for uuid or a missing tag';

--! 1.1.0
GRANT SELECT ON @extschema@.leaf_columns TO pg_monitor, pg_database_owner;
