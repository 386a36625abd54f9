/*
 * The blocks that sequences are confined to
 */

--! 1.2.0
-- Not dumped: a restored sequence must not go on in the block of its original.
CREATE TABLE @extschema@.leaf_block (
    holder   bigint,
    sequence oid,
    biz_tag  text NOT NULL,
    start_id bigint NOT NULL,
    end_id   bigint NOT NULL,
    PRIMARY KEY (holder, sequence)
) USING heap;
GRANT SELECT ON @extschema@.leaf_block TO pg_monitor;
GRANT SELECT, DELETE, TRUNCATE ON @extschema@.leaf_block TO pg_database_owner;
COMMENT ON TABLE @extschema@.leaf_block IS 'internal: the blocks that this database has been given; a sequence without a row gets a new one';
COMMENT ON COLUMN @extschema@.leaf_block.holder IS 'digest of the server and the database; the rows of others do not count';
COMMENT ON COLUMN @extschema@.leaf_block.sequence IS 'OID of the sequence';
COMMENT ON COLUMN @extschema@.leaf_block.biz_tag IS 'tag that is above the block';
COMMENT ON COLUMN @extschema@.leaf_block.start_id IS 'first ID of the block';
COMMENT ON COLUMN @extschema@.leaf_block.end_id IS 'first ID above the block';

CREATE TRIGGER leaf_merge BEFORE INSERT ON @extschema@.leaf_block
    FOR EACH ROW EXECUTE FUNCTION @extschema@.leaf_keep_greater('end_id');
ALTER TABLE @extschema@.leaf_block ENABLE ALWAYS TRIGGER leaf_merge;
COMMENT ON TRIGGER leaf_merge ON @extschema@.leaf_block IS 'lets logical replication copy a row a second time';

CREATE FUNCTION @extschema@.leaf_sequence_positions() RETURNS TABLE (biz_tag text, last_value bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_sequence_positions() IS 'internal: tells a node how far this database''s sequences have got';
