# Alerts for nodes that Prometheus scrapes under the job name "wend".
groups:
  - name: wend
    rules:
      - alert: WendDown
        expr: up{job="wend"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} can't be scraped."

      - alert: WendNotReady
        expr: wend_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is stuck loading maps or draining."

      - alert: WendRestarting
        expr: resets(wend_uptime_seconds[15m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting. Its log says why."

      - alert: WendShedding
        expr: |
          sum by (instance) (rate(wend_requests_total{status=~"busy|expired"}[5m]))
            / sum by (instance) (rate(wend_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses over 1% of requests. Add workers or nodes."

      - alert: WendSlow
        expr: |
          histogram_quantile(0.99, sum by (instance, le) (rate(wend_queue_wait_seconds_bucket[5m])))
            > 0.033
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, 1% of queries wait longer than a 30 Hz tick."

      - alert: WendExpelling
        expr: increase(wend_connections_expelled_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} ended connections that passed a limit."

      - alert: WendReloadFailed
        expr: increase(wend_reload_errors_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not reload a map. Its log names the file."

      - alert: WendRoutesDiffer
        expr: count(count by (routes) (wend_build_info)) > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The nodes' releases may give different routes, which breaks lockstep games."
