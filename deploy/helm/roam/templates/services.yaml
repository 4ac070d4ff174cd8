{{- range $name := list "learner" "actor" "envserver" }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "roam.metadata" (list $ $name) | nindent 2 }}
spec:
  {{- if ne $name "learner" }}
  # Headless: actors spread their shards over the env servers themselves, and nobody dials an actor.
  clusterIP: None
  {{- end }}
  selector:
    {{- include "roam.selector" (list $ $name) | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
    {{- with include "roam.port" $name }}
    - {name: grpc, port: {{ . }}, targetPort: grpc}
    {{- end }}
{{- end }}
