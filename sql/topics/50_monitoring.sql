/*
 * Monitoring
 */

--! 1.1.0
CREATE FUNCTION @extschema@.leaf_buffers(
    OUT biz_tag text, OUT next_id bigint, OUT buffered bigint,
    OUT current_segment int8range, OUT next_segment int8range, OUT step integer,
    OUT refills bigint, OUT stalls bigint, OUT stall_time interval,
    OUT last_refill_at timestamptz, OUT last_error text, OUT last_error_at timestamptz)
    RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.leaf_buffers() IS 'internal: the shared memory behind leaf_segments';

CREATE FUNCTION @extschema@.leaf_buffer_time(tag text) RETURNS interval
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION @extschema@.leaf_buffer_time(text) IS 'internal: how long the buffered IDs of a tag last';

CREATE VIEW @extschema@.leaf_segments AS
SELECT coalesce(a.biz_tag::text, b.biz_tag) AS biz_tag,
       a.max_id,
       b.next_id,
       coalesce(b.buffered, 0) AS buffered,
       b.current_segment,
       b.next_segment,
       coalesce(b.step, a.step) AS step,
       coalesce(b.refills, 0) AS refills,
       coalesce(b.stalls, 0) AS stalls,
       coalesce(b.stall_time, '0') AS stall_time,
       b.last_refill_at,
       b.last_error,
       b.last_error_at,
       @extschema@.leaf_buffer_time(b.biz_tag) AS buffer_time
FROM @extschema@.leaf_alloc a
FULL JOIN @extschema@.leaf_buffers() b ON b.biz_tag = a.biz_tag;
COMMENT ON VIEW @extschema@.leaf_segments IS 'buffers and refills of each tag on this server';
COMMENT ON COLUMN @extschema@.leaf_segments.biz_tag IS 'name of the tag';
COMMENT ON COLUMN @extschema@.leaf_segments.max_id IS 'first ID not yet reserved in this database''s leaf_alloc';
COMMENT ON COLUMN @extschema@.leaf_segments.next_id IS 'next buffered ID; null if there is none';
COMMENT ON COLUMN @extschema@.leaf_segments.buffered IS 'IDs left in both segments';
COMMENT ON COLUMN @extschema@.leaf_segments.current_segment IS 'segment being handed out';
COMMENT ON COLUMN @extschema@.leaf_segments.next_segment IS 'segment fetched ahead';
COMMENT ON COLUMN @extschema@.leaf_segments.step IS 'size of the latest segment; the row''s step before the first';
COMMENT ON COLUMN @extschema@.leaf_segments.refills IS 'segments buffered since the server started';
COMMENT ON COLUMN @extschema@.leaf_segments.stalls IS 'draws that had to wait for a segment, the first included';
COMMENT ON COLUMN @extschema@.leaf_segments.stall_time IS 'total time of those waits';
COMMENT ON COLUMN @extschema@.leaf_segments.last_refill_at IS 'when the latest segment arrived';
COMMENT ON COLUMN @extschema@.leaf_segments.last_error IS 'why a refill last failed';
COMMENT ON COLUMN @extschema@.leaf_segments.last_error_at IS 'when it failed; refills are failing if this is after last_refill_at';
COMMENT ON COLUMN @extschema@.leaf_segments.buffer_time IS 'how long the buffered IDs last at the recent pace; null if none were drawn';

CREATE FUNCTION @extschema@.snowflake_state(
    OUT worker_id integer, OUT worker_id_source text, OUT last_timestamp timestamptz,
    OUT horizon timestamptz, OUT leased_until timestamptz, OUT clock_behind interval,
    OUT clock_steps_seen bigint)
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION @extschema@.snowflake_state() IS 'internal: the shared memory behind snowflake_status';

CREATE VIEW @extschema@.snowflake_status AS SELECT * FROM @extschema@.snowflake_state();
COMMENT ON VIEW @extschema@.snowflake_status IS 'identity and clock of the snowflake generator';
COMMENT ON COLUMN @extschema@.snowflake_status.worker_id IS 'worker ID in this connection''s IDs; null if it has none yet';
COMMENT ON COLUMN @extschema@.snowflake_status.worker_id_source IS 'default, setting or allocator';
COMMENT ON COLUMN @extschema@.snowflake_status.last_timestamp IS 'timestamp of the latest ID since the server started';
COMMENT ON COLUMN @extschema@.snowflake_status.horizon IS 'stored time that no ID of this database has reached';
COMMENT ON COLUMN @extschema@.snowflake_status.leased_until IS 'end of the lease on the worker ID, if it is leased';
COMMENT ON COLUMN @extschema@.snowflake_status.clock_behind IS 'how far the clock is behind the latest ID';
COMMENT ON COLUMN @extschema@.snowflake_status.clock_steps_seen IS 'times that a draw found the clock set back since the server started';

REVOKE ALL ON FUNCTION @extschema@.leaf_buffers(), @extschema@.snowflake_state() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.leaf_buffers(), @extschema@.snowflake_state()
    TO pg_monitor, pg_database_owner;
GRANT SELECT ON @extschema@.leaf_segments, @extschema@.snowflake_status
    TO pg_monitor, pg_database_owner;
