global:
  scrape_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: lysite
    dns_sd_configs:  # finds every replica
      - type: A
        port: 8000
        names: [gateway, jobs, aggregator, windowing, evolution, lightgbm, xgboost, net, other-classifiers]
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: component}
      - {replacement: compose, target_label: namespace}
