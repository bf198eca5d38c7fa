apiVersion: v1
kind: Service
metadata:
  name: {{ include "peakline.name" . }}
  {{- include "peakline.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "peakline.selector" . | nindent 4 }}
  ports:
    - name: grpc
      port: {{ .Values.service.port }}
      targetPort: grpc
      appProtocol: {{ ternary "tls" "grpc" .Values.tls.enabled }}
