{{- if and .Values.tls.enabled (not .Values.tls.existingSecret) (not .Values.tls.issuerRef) }}
{{- $name := include "peakline.name" . }}
{{- $days := 3650 }}
{{- $names := include "peakline.certificateNames" . }}
{{- $data := include "peakline.keptData" (list . (include "peakline.tlsSecret" .)) | fromJson }}
{{- /* New names get a new certificate from the same authority, so that clients go on trusting it. */}}
{{- if ne (get $data "names") (b64enc $names) }}
  {{- $ca := "" }}
  {{- if hasKey $data "ca.key" }}
    {{- $ca = buildCustomCert (get $data "ca.crt") (get $data "ca.key") }}
  {{- else }}
    {{- $ca = genCA (printf "%s-ca" $name) $days }}
  {{- end }}
  {{- $wanted := fromYaml $names }}
  {{- $cert := genSignedCert $name $wanted.ipAddresses $wanted.dnsNames $days $ca }}
  {{- range $key, $text := dict "ca.crt" $ca.Cert "ca.key" $ca.Key "tls.crt" $cert.Cert "tls.key" $cert.Key "names" $names }}
    {{- $_ := set $data $key (b64enc $text) }}
  {{- end }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "peakline.tlsSecret" . }}
  {{- include "peakline.metadata" . | nindent 2 }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
