{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "peakline.name" . }}-dashboard
  {{- include "peakline.metadata" . | nindent 2 }}
    {{- with .Values.dashboard.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
data:
  peakline.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
