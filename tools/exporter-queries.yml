# Queries for postgres_exporter's deprecated --extend.query-path; see docs/monitoring.md.

leaf_health:
  query: |
    SELECT current_database() AS datname, check_name, severity, subject, count(*) AS problems
    FROM leaf_health
    GROUP BY check_name, severity, subject
  metrics:
    - datname: {usage: LABEL, description: Database}
    - check_name: {usage: LABEL, description: Check}
    - severity: {usage: LABEL, description: Severity}
    - subject: {usage: LABEL, description: What the problem concerns}
    - problems: {usage: GAUGE, description: Rows in leaf_health}

leaf_tag:
  query: |
    SELECT current_database() AS datname, biz_tag,
           buffered AS buffered_ids,
           extract(epoch FROM buffer_time)::float8 AS buffer_left_seconds,
           step AS segment_ids,
           refills AS refills_total,
           stalls AS stalls_total,
           extract(epoch FROM stall_time)::float8 AS stall_seconds_total,
           (last_error_at > coalesce(last_refill_at, '-infinity')) IS TRUE AS refill_failing
    FROM leaf_segments
  metrics:
    - datname: {usage: LABEL, description: Database}
    - biz_tag: {usage: LABEL, description: Tag}
    - buffered_ids: {usage: GAUGE, description: IDs that can be drawn without a refill}
    - buffer_left_seconds: {usage: GAUGE, description: How long they last at the recent pace; NaN if that is unknown}
    - segment_ids: {usage: GAUGE, description: Size of the latest segment}
    - refills_total: {usage: COUNTER, description: Segments buffered}
    - stalls_total: {usage: COUNTER, description: Draws that waited for a segment}
    - stall_seconds_total: {usage: COUNTER, description: Time that draws waited for a segment}
    - refill_failing: {usage: GAUGE, description: 1 if the latest refill failed}

leaf_snowflake:
  query: |
    SELECT current_database() AS datname,
           extract(epoch FROM clock_behind)::float8 AS clock_behind_seconds,
           clock_steps_seen AS clock_steps_total,
           extract(epoch FROM leased_until - now())::float8 AS lease_left_seconds
    FROM snowflake_status
  metrics:
    - datname: {usage: LABEL, description: Database}
    - clock_behind_seconds: {usage: GAUGE, description: How far the clock is behind the latest ID}
    - clock_steps_total: {usage: COUNTER, description: Times that a draw found the clock set back}
    - lease_left_seconds: {usage: GAUGE, description: Time left on the leased worker ID; NaN without a lease}

# Partitions are reported as their table, so that a full column raises one alert.
leaf_column:
  query: |
    SELECT current_database() AS datname,
           coalesce(pg_partition_root(relation), relation)::text AS relation,
           column_name,
           (max(percent_used) / 100)::float8 AS used_ratio
    FROM leaf_columns
    WHERE percent_used IS NOT NULL
    GROUP BY 2, 3
  metrics:
    - datname: {usage: LABEL, description: Database}
    - relation: {usage: LABEL, description: Table}
    - column_name: {usage: LABEL, description: Column}
    - used_ratio: {usage: GAUGE, description: Share of the column's IDs that is used up}
