{{- if .Values.reader.enabled }}
{{- $role := list . "reader" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "roam.metadata" $role | nindent 2 }}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "roam.selector" $role | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "roam.selector" $role | nindent 8 }}
    spec:
      {{- include "roam.podSettings" $role | nindent 6 }}
      {{- with .Values.learner.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      # As process 1, sleep ignores SIGTERM.
      terminationGracePeriodSeconds: 1
      containers:
        - name: reader
          image: {{ quote .Values.image }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          command: [sleep, infinity]
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          volumeMounts:
            - {name: runs, mountPath: /runs, readOnly: true}
      volumes:
        - name: runs
          persistentVolumeClaim: {claimName: {{ include "roam.claim" . | quote }}}
{{- end }}
