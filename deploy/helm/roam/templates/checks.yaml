{{- /* What values.schema.json cannot say, or not clearly. */}}
{{- if not .Values.image }}
{{- fail "image is not set: build deploy/Dockerfile, push it, and add --set image=REGISTRY/roam:TAG" }}
{{- end }}
{{- if not (regexMatch "^[a-z][-a-z0-9]{0,39}$" .Release.Name) }}
{{- fail "the release's name starts the names of Services and pods, so it must begin with a letter and have at most 40 letters, digits and hyphens" }}
{{- end }}
{{- if not (or .Values.run.preset .Values.run.config) }}
{{- fail "set run.preset or run.config" }}
{{- end }}
{{- if and .Values.tls.mutual (not .Values.tls.existingSecret) }}
{{- fail "tls.mutual needs tls.existingSecret" }}
{{- end }}
{{- if and .Values.learner.gpus (not .Values.learner.image) }}
{{- fail "learner.gpus needs the CUDA flavour of the image: name it in learner.image" }}
{{- end }}
{{- if and .Values.envserver.args (not .Values.envserver.image) }}
{{- fail "envserver.args are for a server of your own: name its image in envserver.image" }}
{{- end }}
{{- range $name := list "actor" "envserver" }}
{{- with (get $.Values $name).autoscaling }}
{{- if and .enabled (gt (int .minReplicas) (int .maxReplicas)) }}
{{- fail (printf "%s.autoscaling.minReplicas is above maxReplicas" $name) }}
{{- end }}
{{- end }}
{{- end }}
