# Prometheus rules for the metrics of sql-exporter.yml or exporter-queries.yml; see docs/monitoring.md.

groups:
  - name: leaf
    rules:
      # The series has a label "severity" already.
      - alert: LeafUnhealthy
        expr: leaf_health_problems > 0
        for: 1m
        annotations:
          summary: "{{ $labels.check_name }}: {{ $labels.subject }} in {{ $labels.datname }}"
          description: SELECT * FROM leaf_health there, for the cause and what to do.

      # "for" outlasts the range, so that the stalls of a tag's first draws pass.
      - alert: LeafStalling
        expr: rate(leaf_tag_stalls_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Draws from tag {{ $labels.biz_tag }} in {{ $labels.datname }} keep waiting
          description: Raise its step or max_step, or look for long transactions that edit leaf_alloc.

      - alert: LeafClockBehind
        expr: leaf_snowflake_clock_behind_seconds > 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The clock is {{ $value | humanizeDuration }} behind the snowflake IDs of {{ $labels.datname }}
          description: Draws fail while this exceeds leaf.max_clock_rollback. Check the server's time.

      # When a query fails, the SQL exporter goes on serving its last result.
      - alert: LeafMetricsMissing
        expr: >-
          absent(leaf_snowflake_clock_behind_seconds)
          or max by (instance) (sql_exporter_last_scrape_failed{sql_job="leaf"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: leaf's metrics are missing or stale
          description: The other alerts cannot fire. See the exporter's log.
