apiVersion: v1
kind: Pod
metadata:
  name: {{ include "peakline.name" . }}-test
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "peakline.testSelector" . | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "peakline.podSpec" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: first-call
      {{- include "peakline.container" . | nindent 6 }}
      command:
        - python
        - -c
        - {{ .Files.Get "files/first_call.py" | quote }}
        - {{ include "peakline.address" . }}
        - /secrets
        - {{ ternary "tls" "plain" .Values.tls.enabled }}
      resources:
        requests: {cpu: 100m, memory: 256Mi}
        limits: {cpu: 1, memory: 256Mi}
      volumeMounts:
        - name: secrets
          mountPath: /secrets
          readOnly: true
  volumes:
    - name: secrets
      projected:
        sources:
          {{- if .Values.tls.enabled }}
          - secret:
              name: {{ include "peakline.tlsSecret" . | quote }}
              {{- /* A public authority's certificate comes without one. */}}
              optional: true
              items: [{key: ca.crt, path: ca.crt}]
          {{- end }}
          {{- if .Values.auth.enabled }}
          - secret:
              name: {{ include "peakline.tokensSecret" . | quote }}
              items: [{key: tokens, path: tokens}]
          {{- end }}
          {{- with .Values.test.clientSecret }}
          - secret:
              name: {{ quote . }}
              items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
          {{- end }}
