{{/* Templates that concern one role take (list $ ROLE). */}}

{{- define "roam.selector" -}}
app.kubernetes.io/name: roam
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- range rest . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "roam.labels" -}}
{{- $ := first . -}}
{{ include "roam.selector" . }}
app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $.Release.Service }}
{{- end }}

{{/* The name and labels of an object called RELEASE-SUFFIX: (list $ SUFFIX) */}}
{{- define "roam.metadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "roam.labels" . | nindent 2 }}
{{- end }}

{{- define "roam.claim" -}}
{{ .Values.storage.existingClaim | default (print .Release.Name "-runs") }}
{{- end }}

{{- define "roam.folder" -}}
{{ .Values.run.folder | default .Release.Name }}
{{- end }}

{{/* A user's text as one argument. Kubernetes would expand $(NAME) in it. */}}
{{- define "roam.literal" -}}
{{ replace "$" "$$" . | toJson }}
{{- end }}
