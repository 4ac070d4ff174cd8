{{- $role := list . "envserver" -}}
{{- $models := .Values.envserver.models -}}
{{ include "roam.deployment" $role }}
          args:
            {{- range .Values.envserver.args }}
            - {{ include "roam.literal" . }}
            {{- else }}
            - envserver
            - --threads=$(REQUESTED_CPUS)
            - --models=/models
            {{- end }}
            - --listen=0.0.0.0:7001
            - --metrics=0.0.0.0:9464
          volumeMounts:
            {{- include "roam.mounts" $role | nindent 12 }}
            {{- if $models }}
            - {name: models, mountPath: /models, readOnly: true}
            {{- end }}
      volumes:
        {{- include "roam.volumes" $role | nindent 8 }}
        {{- with $models }}
        - name: models
          {{- toYaml . | nindent 10 }}
        {{- end }}
