apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "peakline.name" . }}
  {{- include "peakline.metadata" . | nindent 2 }}
spec:
  {{- /* Unlike minAvailable, this lets a node with the only replica drain. */}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "peakline.selector" . | nindent 6 }}
