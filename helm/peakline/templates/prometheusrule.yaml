{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "peakline.name" . }}
  {{- include "peakline.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- /* The operator names a job after the Service that it scrapes. */}}
  {{- $thisRelease := printf "job=%q, namespace=%q" (include "peakline.headlessName" .) .Release.Namespace }}
  {{- .Files.Get "files/alerts.yaml" | replace `job="peakline"` $thisRelease | fromYaml | toYaml | nindent 2 }}
{{- end }}
