{{- with include "metal-teardown.credentials" . }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "metal-teardown.metadata" $ | nindent 2 }}
data: {{- trim . | nindent 2 }}
{{- end }}
{{- with .Values.metal.caBundle }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "metal-teardown.metadata" $ | nindent 2 }}
data:
  ca.crt: {{ quote . }}
{{- end }}
