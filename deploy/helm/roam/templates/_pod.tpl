{{/* What the pods of all roles share. Each template takes (list $ ROLE). */}}

{{- define "roam.podMetadata" -}}
{{- $role := get (first .).Values (last .) -}}
labels:
  {{- merge (include "roam.selector" . | fromYaml) ($role.podLabels | default dict) | toYaml | nindent 2 }}
{{- with $role.podAnnotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "roam.podSettings" -}}
{{- $values := (first .).Values -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  {{- toYaml $values.podSecurityContext | nindent 2 }}
{{- with $values.imagePullSecrets }}
imagePullSecrets:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- range $key, $value := pick (get $values (last .)) "nodeSelector" "tolerations" "priorityClassName" "runtimeClassName" }}
{{- with $value }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "roam.container" -}}
{{- $values := (first .).Values -}}
{{- $name := last . -}}
{{- $role := get $values $name -}}
{{- $serves := ne $name "actor" -}}
{{- $tls := $values.tls -}}
name: {{ $name }}
image: {{ $role.image | default $values.image | quote }}
imagePullPolicy: {{ $values.imagePullPolicy }}
securityContext:
  {{- toYaml $values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- /* Variables, not flags, so that `kubectl exec … roam status` has them too. */}}
env:
  - {name: ROAM_TOKEN_FILE, value: /etc/roam/token/token}
  {{- if $tls.existingSecret }}
  - {name: ROAM_TLS_CA, value: /etc/roam/tls/ca.crt}
  - {name: ROAM_TLS_NAME, value: {{ quote $tls.serverName }}}
  {{- if or $serves $tls.mutual }}
  - {name: ROAM_TLS_CERT, value: /etc/roam/tls/tls.crt}
  - {name: ROAM_TLS_KEY, value: /etc/roam/tls/tls.key}
  {{- end }}
  {{- if and $serves $tls.mutual }}
  - {name: ROAM_MTLS, value: "1"}
  {{- end }}
  {{- end }}
  {{- if $serves }}
  - name: REQUESTED_CPUS
    valueFrom:
      resourceFieldRef: {resource: requests.cpu}
  {{- end }}
  {{- /* GKE mounts the GPU's driver there, and leaves it to the container to look. */}}
  {{- $named := list }}
  {{- range $role.env }}{{ $named = append $named .name }}{{ end }}
  {{- if and $role.gpus (not (has "LD_LIBRARY_PATH" $named)) }}
  - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
  {{- end }}
  {{- with $role.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
ports:
  - {name: metrics, containerPort: 9464}
  {{- if $serves }}
  - {name: grpc, containerPort: {{ include "roam.port" $name }}}
  {{- end }}
startupProbe:
  httpGet: {path: /metrics, port: metrics}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 150
livenessProbe:
  httpGet: {path: /metrics, port: metrics}
  timeoutSeconds: 5
  failureThreshold: 6
{{- if $serves }}
readinessProbe:
  {{- if $tls.existingSecret }}
  {{- /* The kubelet's gRPC probe cannot speak TLS. */}}
  tcpSocket: {port: grpc}
  {{- else }}
  grpc: {port: {{ include "roam.port" $name }}}
  {{- end }}
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}
{{- end }}

{{- define "roam.port" -}}
{{ get (dict "learner" 7000 "envserver" 7001) . }}
{{- end }}

{{- define "roam.mounts" -}}
- {name: tmp, mountPath: /tmp}
- {name: token, mountPath: /etc/roam/token, readOnly: true}
{{- if (first .).Values.tls.existingSecret }}
- {name: tls, mountPath: /etc/roam/tls, readOnly: true}
{{- end }}
{{- end }}

{{- define "roam.volumes" -}}
{{- $ := first . -}}
{{- $name := last . -}}
- {name: tmp, emptyDir: {}}
- name: token
  secret:
    secretName: {{ $.Values.token.existingSecret | default (print $.Release.Name "-token") | quote }}
    defaultMode: 288 # 0440
    items: [{key: token, path: token}]
{{- with $.Values.tls.existingSecret }}
- name: tls
  secret:
    secretName: {{ quote . }}
    defaultMode: 288
    items:
      - {key: ca.crt, path: ca.crt}
      {{- if or (ne $name "actor") $.Values.tls.mutual }}
      - {key: tls.crt, path: tls.crt}
      - {key: tls.key, path: tls.key}
      {{- end }}
{{- end }}
{{- end }}
