apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "metal-teardown.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "metal-teardown.selector" . | nindent 6 }}
