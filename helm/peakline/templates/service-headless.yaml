{{- /* Lists every pod, for clients that spread their calls. Only this one has the metrics, so no load balancer does. */}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "peakline.headlessName" . }}
  {{- include "peakline.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "peakline.selector" . | nindent 4 }}
  ports:
    - name: grpc
      port: 50051
      targetPort: grpc
      appProtocol: {{ ternary "tls" "grpc" .Values.tls.enabled }}
    - name: metrics
      port: 9464
      targetPort: metrics
      appProtocol: http
