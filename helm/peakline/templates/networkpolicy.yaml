{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "peakline.name" . }}
  {{- include "peakline.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "peakline.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- $test := dict "podSelector" (dict "matchLabels" (include "peakline.testSelector" . | fromYaml)) }}
    - ports: [{port: 50051}]
      from: {{ append .Values.networkPolicy.clients $test | toJson }}
    {{- /* An empty `from` would admit everyone. */}}
    {{- with .Values.networkPolicy.scrapers }}
    - ports: [{port: 9464}]
      from: {{ toJson . }}
    {{- end }}
  {{- if .Values.networkPolicy.egress }}
  egress: {{ toJson .Values.networkPolicy.egress }}
  {{- else if or .Values.store.url .Values.dask.address .Values.behindMesh }}
  egress: [{}]
  {{- end }}
{{- end }}
