{{/* Short enough for every suffix, and a valid Service name whatever the release is called. */}}
{{- define "peakline.name" -}}
{{- $plain := and (contains .Chart.Name .Release.Name) (regexMatch "^[a-z]" .Release.Name) -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Chart.Name .Release.Name) $plain -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "peakline.headlessName" -}}
{{ include "peakline.name" . }}-headless
{{- end -}}

{{- define "peakline.tlsSecret" -}}
{{- /* The generated Secret and cert-manager's have different names, so that a release can change from one to the other. */ -}}
{{- $suffix := empty .Values.tls.issuerRef | ternary "tls" "issued" -}}
{{ .Values.tls.existingSecret | default (printf "%s-%s" (include "peakline.name" .) $suffix) }}
{{- end -}}

{{- define "peakline.tokensSecret" -}}
{{ .Values.auth.existingSecret | default (printf "%s-tokens" (include "peakline.name" .)) }}
{{- end -}}

{{- define "peakline.address" -}}
{{ include "peakline.name" . }}.{{ .Release.Namespace }}.svc:{{ .Values.service.port }}
{{- end -}}

{{- define "peakline.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}

{{- define "peakline.releaseLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "peakline.selector" -}}
{{ include "peakline.releaseLabels" . }}
app.kubernetes.io/component: server
{{- end -}}

{{- define "peakline.testSelector" -}}
{{ include "peakline.releaseLabels" . }}
app.kubernetes.io/component: test
{{- end -}}

{{/* Ends in the labels, so that a template can add its own. */}}
{{- define "peakline.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "peakline.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
  helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* What the server's pods and the test's have in common. */}}
{{- define "peakline.podSpec" -}}
serviceAccountName: {{ include "peakline.name" . }}
automountServiceAccountToken: false
{{- /* A Service named peakline would otherwise set PEAKLINE_PORT to a URL. */}}
enableServiceLinks: false
securityContext: {{ toJson .Values.podSecurityContext }}
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end -}}

{{- define "peakline.container" -}}
image: {{ include "peakline.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {{ toJson .Values.securityContext }}
{{- end -}}

{{/* The certificate's names, as the dnsNames and ipAddresses of cert-manager. */}}
{{- define "peakline.certificateNames" -}}
{{- $names := list -}}
{{- $addresses := list -}}
{{- range list (include "peakline.name" .) (include "peakline.headlessName" .) -}}
  {{- $name := printf "%s.%s" . $.Release.Namespace -}}
  {{- $names = concat $names (list . $name (printf "%s.svc" $name) (printf "%s.svc.%s" $name $.Values.clusterDomain)) -}}
{{- end -}}
{{- range .Values.tls.extraNames -}}
  {{- if regexMatch "^[0-9.]+$|:" . -}}
    {{- $addresses = append $addresses . -}}
  {{- else -}}
    {{- $names = append $names . -}}
  {{- end -}}
{{- end -}}
{{- dict "dnsNames" $names "ipAddresses" $addresses | toYaml -}}
{{- end -}}

{{/* The data of a Secret in the cluster, or nothing. Takes (list $ name). */}}
{{- define "peakline.keptData" -}}
{{- (lookup "v1" "Secret" (first .).Release.Namespace (last .)).data | default dict | toJson -}}
{{- end -}}
