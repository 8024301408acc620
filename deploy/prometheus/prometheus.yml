# Merge this into your own Prometheus configuration. Every gateway reports the whole deployment, so
# the Kubernetes Service is scraped as one target, whichever gateway answers.
scrape_configs:
  - job_name: sudokuq
    scrape_interval: 15s
    authorization:
      credentials_file: /etc/prometheus/sudokuq/metrics-token
    static_configs:
      - targets: [sudokuq.default.svc:80]
rule_files:
  - alerts.yml
