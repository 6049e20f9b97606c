# Targets need the labels job="lysite", namespace and component. docs/deployment.md says what to do about each.
groups:
  - name: lysite
    rules:
      - alert: LysiteComponentDown
        # Looking back an hour catches a component whose pods, and so whose targets, have all gone.
        expr: |
          max by (namespace, component) (max_over_time(up{job="lysite"}[1h]))
            unless max by (namespace, component) (lysite_ready{job="lysite"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.component }} is ready."
      - alert: LysiteRequestsFailing
        expr: |
          sum by (namespace) (rate(lysite_request_failures_total{job="lysite", component="gateway"}[5m]))
            / sum by (namespace) (rate(lysite_requests_total{job="lysite", component="gateway", method=~".*(/v1/|Service/).*"}[5m]))
            > 0.02
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Over 2% of requests fail through no fault of the caller."
      - alert: LysiteOverloaded
        expr: |
          sum by (namespace) (rate(lysite_requests_refused_total{job="lysite", component="gateway"}[5m])) > 0
            or sum by (namespace) (rate(lysite_batches_refused_total{job="lysite"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Callers keep being told to come back later."
      - alert: LysiteClassifierSlow
        expr: |
          histogram_quantile(0.95, sum by (namespace, component, le) (rate(lysite_stage_seconds_bucket{job="lysite", stage="classifier"}[5m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.component }} takes over 5 seconds for a batch."
      - alert: LysiteSearchesBackedUp
        expr: |
          sum by (namespace) (lysite_searches_queued{job="lysite"}) > 4 * sum by (namespace) (lysite_search_workers{job="lysite"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Over four PSI-BLAST searches wait for each worker."
      - alert: LysiteSearchesFailing
        expr: sum by (namespace) (increase(lysite_search_failures_total{job="lysite"}[30m])) > 3
        labels: {severity: warning}
        annotations:
          summary: "PSI-BLAST searches fail or time out."
      - alert: LysiteJobsStuck
        expr: |
          max by (namespace) (lysite_jobs_oldest_queued_seconds{job="lysite"}) > 1800
            or max by (namespace) (lysite_jobs_waiting{job="lysite"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Jobs do not start, or wait for a stage that is down."
      - alert: LysiteDeliveriesFailing
        expr: sum by (namespace, channel) (increase(lysite_job_deliveries_total{job="lysite", outcome="failed"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A job's {{ $labels.channel }} was given up on."
