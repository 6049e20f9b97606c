# For `promtool test rules`. Each alert is silent in the namespace `well` and fires in `ill`.
rule_files: [../../deploy/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="lysite", namespace="well", component="jobs", pod="a"}', values: 1x40}
      - {series: 'up{job="lysite", namespace="well", component="jobs", pod="b"}', values: 0x40}
      - {series: 'lysite_ready{job="lysite", namespace="well", component="jobs", pod="a"}', values: 1x40}
      - {series: 'up{job="lysite", namespace="ill", component="jobs"}', values: 1 1 stale}
      - {series: 'lysite_ready{job="lysite", namespace="ill", component="jobs"}', values: 1 1 stale}
      - {series: 'up{job="lysite", namespace="ill", component="windowing"}', values: 1x40}
      - {series: 'lysite_ready{job="lysite", namespace="ill", component="windowing"}', values: 0x40}

      - {series: 'lysite_requests_total{job="lysite", namespace="well", component="gateway", method="PredictionService/Predict", code="OK"}', values: 0+100x40}
      - {series: 'lysite_requests_total{job="lysite", namespace="well", component="gateway", method="PredictionService/Predict", code="RESOURCE_EXHAUSTED"}', values: 0+1x40}
      - {series: 'lysite_requests_refused_total{job="lysite", namespace="well", component="gateway"}', values: 3x40}
      - {series: 'lysite_request_failures_total{job="lysite", namespace="well", component="gateway"}', values: 0+1x40}
      - {series: 'lysite_requests_total{job="lysite", namespace="ill", component="gateway", method="GET /readyz", code="200"}', values: 0+1000x40}
      - {series: 'lysite_requests_total{job="lysite", namespace="ill", component="gateway", method="PredictionService/Predict", code="RESOURCE_EXHAUSTED"}', values: 0+10x40}
      - {series: 'lysite_requests_refused_total{job="lysite", namespace="ill", component="gateway"}', values: 0+10x40}
      - {series: 'lysite_request_failures_total{job="lysite", namespace="ill", component="gateway"}', values: 0+1x40}

      - {series: 'lysite_stage_seconds_bucket{job="lysite", namespace="well", component="svm", stage="classifier", le="1"}', values: 0+10x40}
      - {series: 'lysite_stage_seconds_bucket{job="lysite", namespace="well", component="svm", stage="classifier", le="+Inf"}', values: 0+10x40}
      - {series: 'lysite_stage_seconds_bucket{job="lysite", namespace="ill", component="svm", stage="classifier", le="10"}', values: 0+1x40}
      - {series: 'lysite_stage_seconds_bucket{job="lysite", namespace="ill", component="svm", stage="classifier", le="+Inf"}', values: 0+10x40}

      - {series: 'lysite_search_workers{job="lysite", namespace="well"}', values: 2x40}
      - {series: 'lysite_searches_queued{job="lysite", namespace="well"}', values: 8x40}
      - {series: 'lysite_search_failures_total{job="lysite", namespace="well"}', values: 9x40}
      - {series: 'lysite_search_workers{job="lysite", namespace="ill"}', values: 2x40}
      - {series: 'lysite_searches_queued{job="lysite", namespace="ill"}', values: 9x40}
      - {series: 'lysite_search_failures_total{job="lysite", namespace="ill"}', values: 0+1x40}

      - {series: 'lysite_jobs_oldest_queued_seconds{job="lysite", namespace="well"}', values: 60x40}
      - {series: 'lysite_job_deliveries_total{job="lysite", namespace="well", channel="email", outcome="retried"}', values: 0+1x40}
      - {series: 'lysite_jobs_waiting{job="lysite", namespace="ill"}', values: 1x40}
      - {series: 'lysite_job_deliveries_total{job="lysite", namespace="ill", channel="webhook", outcome="failed"}', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: LysiteComponentDown, eval_time: 4m}
      - alertname: LysiteComponentDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ill, component: jobs}
            exp_annotations: {summary: No replica of jobs is ready.}
          - exp_labels: {severity: critical, namespace: ill, component: windowing}
            exp_annotations: {summary: No replica of windowing is ready.}
      - alertname: LysiteRequestsFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ill}
            exp_annotations: {summary: "Over 2% of requests fail through no fault of the caller."}
      - alertname: LysiteOverloaded
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill}
            exp_annotations: {summary: "Callers keep being told to come back later."}
      - alertname: LysiteClassifierSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill, component: svm}
            exp_annotations: {summary: "svm takes over 5 seconds for a batch."}
      - alertname: LysiteSearchesBackedUp
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill}
            exp_annotations: {summary: "Over four PSI-BLAST searches wait for each worker."}
      - alertname: LysiteSearchesFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill}
            exp_annotations: {summary: "PSI-BLAST searches fail or time out."}
      - alertname: LysiteJobsStuck
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill}
            exp_annotations: {summary: "Jobs do not start, or wait for a stage that is down."}
      - alertname: LysiteDeliveriesFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ill, channel: webhook}
            exp_annotations: {summary: "A job's webhook was given up on."}
