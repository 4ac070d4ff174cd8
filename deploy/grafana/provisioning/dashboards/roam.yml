apiVersion: 1
providers:
  - name: roam
    folder: roam
    type: file
    options:
      path: /etc/grafana/dashboards
