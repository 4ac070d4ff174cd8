{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "roam.metadata" (list . "ingress") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "roam.selector" (list .) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 7000}, {port: 7001}]
      from:
        - podSelector:
            matchLabels:
              {{- include "roam.selector" (list . "actor") | nindent 14 }}
    {{- /* A rule with no peers would admit everybody. */}}
    {{- with .Values.networkPolicy.metricsFrom }}
    - ports: [{port: 9464}]
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
