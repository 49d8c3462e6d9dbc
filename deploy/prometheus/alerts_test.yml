# promtool test rules alerts_test.yml
# Node a has every fault and node b has none, so each alert must fire for a alone.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="wend",instance="a"}', values: 0x40}
      - {series: 'up{job="wend",instance="b"}', values: 1x40}
      - {series: 'wend_ready{instance="a"}', values: 0x40}
      - {series: 'wend_ready{instance="b"}', values: 1x35 0x4}
      - {series: 'wend_uptime_seconds{instance="a"}', values: 0+60x33 9 50 9 50 9 50 9}
      - {series: 'wend_uptime_seconds{instance="b"}', values: 0+60x33 0+60x6}
      - {series: 'wend_requests_total{instance="a",status="ok"}', values: 0+1000x40}
      - {series: 'wend_requests_total{instance="a",status="busy"}', values: 0+20x40}
      - {series: 'wend_requests_total{instance="b",status="ok"}', values: 0+1000x40}
      - {series: 'wend_requests_total{instance="b",status="busy"}', values: 0+2x40}
      - {series: 'wend_queue_wait_seconds_bucket{instance="a",le="0.01"}', values: 0+900x40}
      - {series: 'wend_queue_wait_seconds_bucket{instance="a",le="0.1"}', values: 0+1000x40}
      - {series: 'wend_queue_wait_seconds_bucket{instance="a",le="+Inf"}', values: 0+1000x40}
      - {series: 'wend_queue_wait_seconds_bucket{instance="b",le="0.01"}', values: 0+999x40}
      - {series: 'wend_queue_wait_seconds_bucket{instance="b",le="0.1"}', values: 0+1000x40}
      - {series: 'wend_queue_wait_seconds_bucket{instance="b",le="+Inf"}', values: 0+1000x40}
      - {series: 'wend_connections_expelled_total{instance="a"}', values: 0x35 1x4}
      - {series: 'wend_connections_expelled_total{instance="b"}', values: 1x40}
      - {series: 'wend_reload_errors_total{instance="a"}', values: 0x35 1x4}
      - {series: 'wend_reload_errors_total{instance="b"}', values: 1x40}
      - {series: 'wend_build_info{instance="a",routes="1"}', values: 1x40}
      - {series: 'wend_build_info{instance="b",routes="2"}', values: 1x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="WendDown",instance="a"}', value: 1}
          - {labels: '{alertname="WendNotReady",instance="a"}', value: 1}
          - {labels: '{alertname="WendRestarting",instance="a"}', value: 1}
          - {labels: '{alertname="WendShedding",instance="a"}', value: 1}
          - {labels: '{alertname="WendSlow",instance="a"}', value: 1}
          - {labels: '{alertname="WendExpelling",instance="a"}', value: 1}
          - {labels: '{alertname="WendReloadFailed",instance="a"}', value: 1}
          - {labels: '{alertname="WendRoutesDiffer"}', value: 1}
