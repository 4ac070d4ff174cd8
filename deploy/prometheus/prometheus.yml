# For Compose, which mounts this folder as /etc/prometheus. docs/monitoring.md has other set-ups.
global:
  # Below the 3 s for which a learner lingers by default, so that its last state is seen.
  scrape_interval: 2s
  evaluation_interval: 5s

rule_files: [alerts.yml]

# Compose answers a service's name with one A record a replica.
scrape_configs:
  - job_name: learner
    dns_sd_configs:
      - {names: [learner], type: A, port: 9464, refresh_interval: 3s}
    # Dashboards and alerts tell runs apart by these two labels.
    relabel_configs: &run
      - {target_label: namespace, replacement: compose}
      - {target_label: release, replacement: roam}
  - job_name: actor
    dns_sd_configs:
      - {names: [actor], type: A, port: 9464, refresh_interval: 3s}
    relabel_configs: *run
  - job_name: envserver
    dns_sd_configs:
      - {names: [envserver], type: A, port: 9464, refresh_interval: 3s}
    relabel_configs: *run
