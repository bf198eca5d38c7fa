# A start for production: copy it, and put in your own bucket, issuer and Secrets.
# The chart generates nothing with these values, so they also suit tools that only render, such as Argo CD.
autoscaling:
  enabled: true

resources:
  requests:
    cpu: 8
    memory: 32Gi
    ephemeral-storage: 65Gi
  limits:
    cpu: 8
    memory: 32Gi

settings:
  spool-limit: 64GiB

drainSeconds: 300

store:
  url: s3://my-bucket/peakline
envFrom:
  - secretRef:
      name: peakline-bucket

tls:
  issuerRef:
    kind: ClusterIssuer
    name: internal-ca
auth:
  existingSecret: peakline-tenants

serviceMonitor:
  enabled: true
prometheusRule:
  enabled: true
dashboard:
  enabled: true
