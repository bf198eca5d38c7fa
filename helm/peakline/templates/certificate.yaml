{{- if and .Values.tls.enabled .Values.tls.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ include "peakline.name" . }}
  {{- include "peakline.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "peakline.tlsSecret" . }}
  issuerRef: {{ toJson .Values.tls.issuerRef }}
  usages: [digital signature, key encipherment, server auth]
  {{- include "peakline.certificateNames" . | nindent 2 }}
{{- end }}
