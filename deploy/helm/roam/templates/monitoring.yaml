{{- define "roam.monitoringMetadata" -}}
{{- $metadata := include "roam.metadata" (initial .) | fromYaml -}}
{{ merge $metadata (dict "labels" (last .).labels) | toYaml }}
{{- end }}

{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "roam.monitoringMetadata" (list $ "metrics" .) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "roam.selector" (list $) | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      # The dashboards and alerts tell runs apart by this and by `namespace`.
      relabelings:
        - {action: replace, targetLabel: release, replacement: {{ quote $.Release.Name }}}
{{- end }}
{{- end }}

{{- with .Values.monitoring.rules }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "roam.monitoringMetadata" (list $ "alerts" .) | nindent 2 }}
spec:
  {{- $.Files.Get "files/alerts.yml" | required "the chart lacks files/alerts.yml" | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.dashboards }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "roam.monitoringMetadata" (list $ "dashboards" .) | nindent 2 }}
data:
  {{- range $path, $_ := $.Files.Glob "files/dashboards/*.json" }}
  roam-{{ base $path }}: {{ $.Files.Get $path | toJson }}
  {{- else }}
  {{- fail "the chart lacks files/dashboards" }}
  {{- end }}
{{- end }}
{{- end }}
