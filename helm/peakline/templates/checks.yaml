{{- /* Refuses values that are each valid, but do not work together. */ -}}
{{- with .Values }}
{{- if and (or .autoscaling.enabled (gt (int .replicaCount) 1)) (not .store.url) }}
  {{- fail "More than one replica needs a shared store: set store.url to an s3://, gs:// or az:// URL." }}
{{- end }}
{{- if and .store.url .store.existingClaim }}
  {{- fail "Set store.url or store.existingClaim, not both." }}
{{- end }}
{{- if and (not .behindMesh) (not (and .tls.enabled (or .auth.enabled .tls.clientCASecret))) }}
  {{- fail "The server needs TLS, and tokens or client certificates. If a service mesh provides them, set behindMesh." }}
{{- end }}
{{- if and .tls.clientCASecret (not .tls.enabled) }}
  {{- fail "tls.clientCASecret needs tls.enabled." }}
{{- end }}
{{- if and .tls.existingSecret .tls.issuerRef }}
  {{- fail "Set tls.existingSecret or tls.issuerRef, not both." }}
{{- end }}
{{- if and .dask.address (not .dask.existingSecret) }}
  {{- fail "Dask runs any code that it is sent, so dask.address needs the certificates in dask.existingSecret." }}
{{- end }}
{{- range list "port" "metrics-port" "store" "spool-dir" "drain-seconds" "behind-mesh" "tokens-file" "tls-cert" "tls-key" "tls-client-ca" "dask" "dask-ca" "dask-cert" "dask-key" }}
  {{- if hasKey $.Values.settings . }}
    {{- fail (printf "The chart sets --%s from its own values, so remove settings.%s." . .) }}
  {{- end }}
{{- end }}
{{- end }}
