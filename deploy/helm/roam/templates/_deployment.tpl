{{/* A role's Deployment, up to where its container's own settings follow: (list $ ROLE) */}}
{{- define "roam.deployment" -}}
{{- $role := get (first .).Values (last .) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "roam.metadata" . | nindent 2 }}
spec:
  {{- if not $role.autoscaling.enabled }}
  replicas: {{ int $role.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "roam.selector" . | nindent 6 }}
  template:
    metadata:
      {{- include "roam.podMetadata" . | nindent 6 }}
    spec:
      {{- include "roam.podSettings" . | nindent 6 }}
      {{- with $role.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - {{ include "roam.container" . | indent 10 | trim }}
          resources:
            {{- toYaml $role.resources | nindent 12 }}
{{- end }}
