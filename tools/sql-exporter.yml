# Configuration of prometheus-sql-exporter; see docs/monitoring.md.

jobs:
  - name: leaf
    interval: 15s
    connections:
      - postgres://prometheus@/shop?host=/run/postgresql&sslmode=disable
    queries:
      - name: leaf_health
        help: Rows in leaf_health
        labels: [datname, check_name, severity, subject]
        values: [problems]
        allow_zero_rows: true
        query: |
          SELECT current_database()::text AS datname, check_name, severity, subject, count(*) AS problems
          FROM leaf_health
          GROUP BY check_name, severity, subject

      # The exporter leaves out a null with an error in its log, so it gets NaN.
      - name: leaf_tag
        help: Buffers and refills of a tag
        labels: [datname, biz_tag]
        values: [buffered_ids, buffer_left_seconds, segment_ids, refills_total, stalls_total,
                 stall_seconds_total, refill_failing]
        allow_zero_rows: true
        query: |
          SELECT current_database()::text AS datname, biz_tag,
                 buffered AS buffered_ids,
                 coalesce(extract(epoch FROM buffer_time), 'NaN') AS buffer_left_seconds,
                 coalesce(step::numeric, 'NaN') AS segment_ids,
                 refills AS refills_total,
                 stalls AS stalls_total,
                 extract(epoch FROM stall_time) AS stall_seconds_total,
                 ((last_error_at > coalesce(last_refill_at, '-infinity')) IS TRUE)::int AS refill_failing
          FROM leaf_segments

      - name: leaf_snowflake
        help: Clock and lease of the snowflake generator
        labels: [datname]
        values: [clock_behind_seconds, clock_steps_total, lease_left_seconds]
        query: |
          SELECT current_database()::text AS datname,
                 extract(epoch FROM clock_behind) AS clock_behind_seconds,
                 clock_steps_seen AS clock_steps_total,
                 coalesce(extract(epoch FROM leased_until - now()), 'NaN') AS lease_left_seconds
          FROM snowflake_status

      # Partitions are reported as their table.
      - name: leaf_column
        help: Share of a column's IDs that is used up
        labels: [datname, relation, column_name]
        values: [used_ratio]
        allow_zero_rows: true
        query: |
          SELECT current_database()::text AS datname,
                 coalesce(pg_partition_root(relation), relation)::text AS relation,
                 column_name::text,
                 max(percent_used) / 100 AS used_ratio
          FROM leaf_columns
          WHERE percent_used IS NOT NULL
          GROUP BY 2, 3
