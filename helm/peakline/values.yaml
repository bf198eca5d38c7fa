image:
  # Build the Dockerfile and push it where the cluster can pull it.
  repository: peakline
  # By default the chart's appVersion. "0.1.0@sha256:..." pins a digest.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# More than one needs store.url.
replicaCount: 1

autoscaling:
  # Needs store.url and the cluster's metrics server.
  enabled: false
  minReplicas: 2
  maxReplicas: 8
  cpuPercent: 70

# The server takes its threads and its memory for jobs from the limits.
resources:
  requests:
    cpu: 1
    memory: 8Gi
    ephemeral-storage: 9Gi
  limits:
    cpu: 4
    memory: 8Gi

# Other options of `peakline serve`, without their dashes: see docs/configuration.md.
settings:
  # "::" in an IPv6 cluster.
  host: 0.0.0.0
  log-format: json
  # Keep it below the room in the scratch volume.
  spool-limit: 8GiB

# How long running calls get to finish when a pod stops. The pod's grace period follows it.
drainSeconds: 25

# The volume at /tmp, where uploads wait for their job. By default an emptyDir, which is on the node's disk.
scratchVolume: {}

store:
  # An s3://, gs:// or az:// URL. Give its credentials in envFrom, or by serviceAccount.annotations.
  url: ""
  # Without a URL, the store is on this claim, or on a new one that stays when the release is uninstalled.
  existingClaim: ""
  size: 20Gi
  storageClass: ""

tls:
  enabled: true
  # A Secret with tls.crt, tls.key and, for a private authority, ca.crt.
  existingSecret: ""
  # Has cert-manager issue the certificate: {kind: ClusterIssuer, name: ...}.
  # With neither this nor a Secret, the chart makes an authority and a certificate, and keeps them across upgrades.
  issuerRef: {}
  # Names and addresses for the certificate, beside the Services'. These two serve `kubectl port-forward`.
  extraNames: [localhost, 127.0.0.1]
  # Turns on mutual TLS: a Secret whose ca.crt signed the clients' certificates.
  clientCASecret: ""

auth:
  enabled: true
  # A Secret whose key `tokens` has lines of TENANT TOKEN.
  # Without it, the chart makes one token for the tenant `default`, and keeps it across upgrades.
  existingSecret: ""

# Says that a service mesh encrypts and authenticates all calls, so that tls or auth may be turned off.
behindMesh: false

dask:
  # An existing scheduler, on which large jobs search: tls://HOST:8786.
  address: ""
  # A Secret with ca.crt, tls.crt and tls.key for that scheduler.
  existingSecret: ""

service:
  type: ClusterIP
  port: 50051
  annotations: {}

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may call; by default the pods of this namespace. Outside callers need an ipBlock.
  clients:
    - podSelector: {}
  # Peers that may read the metrics; by default every pod.
  scrapers:
    - namespaceSelector: {}
  # Egress rules. Without any, all egress is open if a bucket, Dask or a mesh needs it, and closed otherwise.
  egress: []

# These two need the Prometheus operator. The labels are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

test:
  # With mutual TLS, `helm test` needs a Secret with a client's tls.crt and tls.key.
  clientSecret: ""

clusterDomain: cluster.local
fullnameOverride: ""
serviceAccount:
  annotations: {}
env: []
envFrom: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
