{{- if not .Values.token.existingSecret }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace (print .Release.Name "-token") }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "roam.metadata" (list . "token") | nindent 2 }}
data:
  token: {{ dig "data" "token" (randAlphaNum 48 | b64enc) $stored | quote }}
{{- end }}
