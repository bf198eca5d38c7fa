{{- if and .Values.auth.enabled (not .Values.auth.existingSecret) }}
{{- $kept := include "peakline.keptData" (list . (include "peakline.tokensSecret" .)) | fromJson }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "peakline.tokensSecret" . }}
  {{- include "peakline.metadata" . | nindent 2 }}
data:
  tokens: {{ $kept.tokens | default (printf "default %s\n" (randAlphaNum 43) | b64enc) }}
{{- end }}
