{{- define "roam.learnerJob" -}}
{{- $role := list . "learner" -}}
{{- $learner := .Values.learner -}}
{{- $run := .Values.run -}}
backoffLimit: {{ int $learner.retries }}
# A replacement waits until the pod before it has ended.
podReplacementPolicy: Failed
podFailurePolicy:
  rules:
    - action: Ignore
      onPodConditions: [{type: DisruptionTarget, status: "True"}]
    - action: Ignore # SIGTERM
      onExitCodes: {containerName: learner, operator: In, values: [143]}
template:
  metadata:
    {{- include "roam.podMetadata" $role | nindent 4 }}
  spec:
    restartPolicy: Never
    {{- include "roam.podSettings" $role | nindent 4 }}
    {{- /* ReadWriteOnce keeps the learners of two Jobs from using two nodes, and this from sharing one. */}}
    {{- $alone := dict "topologyKey" "kubernetes.io/hostname" "labelSelector" (dict "matchLabels" (include "roam.selector" $role | fromYaml)) }}
    {{- $affinity := deepCopy ($learner.affinity | default dict) }}
    {{- $apart := $affinity.podAntiAffinity | default dict }}
    {{- $key := "requiredDuringSchedulingIgnoredDuringExecution" }}
    {{- $_ := set $apart $key (append (get $apart $key | default list) $alone) }}
    affinity:
      {{- set $affinity "podAntiAffinity" $apart | toYaml | nindent 6 }}
    containers:
      - {{ include "roam.container" $role | indent 8 | trim }}
        args:
          - learner
          - {{ if $run.config }}/etc/roam/config/{{ .Release.Name }}.yaml{{ else }}{{ quote $run.preset }}{{ end }}
          - --listen=0.0.0.0:7000
          - --metrics=0.0.0.0:9464
          - --out=/runs/{{ include "roam.folder" . }}
          - --threads=$(REQUESTED_CPUS)
          - --linger={{ int $learner.lingerSeconds }}
          {{- range $key := list "seed" "epochs" }}
          {{- if not (kindIs "invalid" (index $run $key)) }}
          - --{{ $key }}={{ index $run $key | int64 }}
          {{- end }}
          {{- end }}
          {{- if $learner.gpus }}
          - --set=device=cuda
          {{- end }}
          {{- range $run.set }}
          - {{ include "roam.literal" (print "--set=" .) }}
          {{- end }}
        {{- $resources := deepCopy $learner.resources }}
        {{- with $learner.gpus }}
        {{- $resources = merge $resources (dict "limits" (dict "nvidia.com/gpu" (int .))) }}
        {{- end }}
        resources:
          {{- toYaml $resources | nindent 10 }}
        volumeMounts:
          {{- include "roam.mounts" $role | nindent 10 }}
          - {name: runs, mountPath: /runs}
          {{- if $run.config }}
          - {name: config, mountPath: /etc/roam/config, readOnly: true}
          {{- end }}
    volumes:
      {{- include "roam.volumes" $role | nindent 6 }}
      - name: runs
        persistentVolumeClaim: {claimName: {{ include "roam.claim" . | quote }}}
      {{- if $run.config }}
      - name: config
        configMap: {name: {{ .Release.Name }}-config}
      {{- end }}
{{- end }}

{{- $spec := include "roam.learnerJob" . -}}
# A Job ends with its run and frees its node. It cannot be edited, so its name follows its content:
# an upgrade that concerns the learner replaces the Job, and any other leaves it alone.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-learner-{{ list (fromYaml $spec) .Values.run.config | toJson | sha256sum | trunc 8 }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "roam.labels" (list . "learner") | nindent 4 }}
spec:
  {{- $spec | nindent 2 }}
{{- with .Values.run.config }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "roam.metadata" (list $ "config") | nindent 2 }}
data:
  {{ $.Release.Name }}.yaml: {{ toJson . }}
{{- end }}
