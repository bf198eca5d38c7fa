{{- $name := include "peakline.name" . }}
{{- /* A stopping pod still serves for this long, while the nodes learn to send it no new connections. */}}
{{- $pauseSeconds := 5 }}
{{- /* By folder under /secrets: a Secret, and the keys that the server may see. */}}
{{- $secrets := dict }}
{{- if .Values.tls.enabled }}
  {{- $_ := set $secrets "tls" (list (include "peakline.tlsSecret" .) "tls.crt" "tls.key") }}
{{- end }}
{{- with .Values.tls.clientCASecret }}
  {{- $_ := set $secrets "clients" (list . "ca.crt") }}
{{- end }}
{{- if .Values.auth.enabled }}
  {{- $_ := set $secrets "auth" (list (include "peakline.tokensSecret" .) "tokens") }}
{{- end }}
{{- if .Values.dask.address }}
  {{- $_ := set $secrets "dask" (list .Values.dask.existingSecret "ca.crt" "tls.crt" "tls.key") }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  {{- include "peakline.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  strategy:
    {{- if .Values.store.url }}
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 0
    {{- else }}
    {{- /* A new pod on another node would wait for ever for the old pod's volume. */}}
    type: Recreate
    {{- end }}
  selector:
    matchLabels:
      {{- include "peakline.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "peakline.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "peakline.podSpec" . | nindent 6 }}
      affinity: {{ toJson .Values.affinity }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "peakline.selector" . | nindent 14 }}
      terminationGracePeriodSeconds: {{ add $pauseSeconds .Values.drainSeconds 10 }}
      containers:
        - name: peakline
          {{- include "peakline.container" . | nindent 10 }}
          args:
            - peakline
            - serve
            - --port=50051
            - --metrics-port=9464
            - --spool-dir=/tmp
            - --drain-seconds={{ int .Values.drainSeconds }}
            - {{ printf "--store=%s" (.Values.store.url | default "/data/store") | quote }}
            {{- if $secrets.tls }}
            - --tls-cert=/secrets/tls/tls.crt
            - --tls-key=/secrets/tls/tls.key
            {{- end }}
            {{- if $secrets.clients }}
            - --tls-client-ca=/secrets/clients/ca.crt
            {{- end }}
            {{- if $secrets.auth }}
            - --tokens-file=/secrets/auth/tokens
            {{- end }}
            {{- if .Values.behindMesh }}
            - --behind-mesh
            {{- end }}
            {{- if $secrets.dask }}
            - {{ printf "--dask=%s" .Values.dask.address | quote }}
            - --dask-ca=/secrets/dask/ca.crt
            - --dask-cert=/secrets/dask/tls.crt
            - --dask-key=/secrets/dask/tls.key
            {{- end }}
            {{- range $option, $value := .Values.settings }}
            {{- /* toJson, since Helm would print a million as 1e+06. */}}
            - {{ printf "--%s=%s" $option (kindIs "string" $value | ternary $value (toJson $value)) | quote }}
            {{- end }}
          env: {{ toJson .Values.env }}
          envFrom: {{ toJson .Values.envFrom }}
          ports:
            - name: grpc
              containerPort: 50051
            - name: metrics
              containerPort: 9464
          {{- /* The kubelet's gRPC probe cannot speak TLS, so the probes use the metrics port. */}}
          startupProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            {{- /* Ten minutes, for a processor that the image has no kernels for. */}}
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              sleep:
                seconds: {{ $pauseSeconds }}
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            - name: scratch
              mountPath: /tmp
            {{- if not .Values.store.url }}
            - name: store
              mountPath: /data
            {{- end }}
            {{- range $folder, $_ := $secrets }}
            - name: {{ $folder }}
              mountPath: /secrets/{{ $folder }}
              readOnly: true
            {{- end }}
      volumes:
        - name: scratch
          {{- .Values.scratchVolume | default (dict "emptyDir" dict) | toYaml | nindent 10 }}
        {{- if not .Values.store.url }}
        - name: store
          persistentVolumeClaim:
            claimName: {{ .Values.store.existingClaim | default $name | quote }}
        {{- end }}
        {{- range $folder, $secret := $secrets }}
        - name: {{ $folder }}
          secret:
            secretName: {{ first $secret | quote }}
            items:
              {{- range rest $secret }}
              - {key: {{ . }}, path: {{ . }}}
              {{- end }}
        {{- end }}
