{{- $role := list . "actor" -}}
{{ include "roam.deployment" $role }}
          args:
            - actor
            - --learner={{ .Release.Name }}-learner.{{ .Release.Namespace }}.svc:7000
            - --envserver={{ .Release.Name }}-envserver.{{ .Release.Namespace }}.svc:7001
            - --metrics=0.0.0.0:9464
          volumeMounts:
            {{- include "roam.mounts" $role | nindent 12 }}
      volumes:
        {{- include "roam.volumes" $role | nindent 8 }}
