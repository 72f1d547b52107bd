{{- if eq .Values.mode "gardener" }}
{{- /* The policies behind the pod's labels exist only in gardenlet's namespaces. In any other, the
policy for the shoots' API servers would be the pod's only way out. */}}
{{- $egress := empty .Values.gardener | ternary (dig "egress" (list dict) (.Values.networkPolicy | default dict)) list }}
{{- with (.Values.networkPolicy).metalAPI }}
{{- if .namespace }}
{{- $namespace := dict "matchLabels" (dict "kubernetes.io/metadata.name" .namespace) }}
{{- $rule := dict "to" (list (dict "namespaceSelector" $namespace "podSelector" (dict "matchLabels" .podLabels))) }}
{{- with .port }}{{ $_ := set $rule "ports" (list (dict "protocol" "TCP" "port" .)) }}{{ end }}
{{- $egress = append $egress $rule }}
{{- else if or .podLabels .port }}
{{- fail "networkPolicy.metalAPI needs a namespace" }}
{{- end }}
{{- end }}
{{- if $egress }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "metal-teardown.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "metal-teardown.selector" . | nindent 6 }}
  policyTypes: [Egress]
  egress: {{- toYaml $egress | nindent 2 }}
{{- end }}
{{- if include "metal-teardown.alerts" . }}
{{- /* The Service's annotations let in only the seed Prometheus, and both ends deny by default. */}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ingress-to-metal-teardown
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "metal-teardown.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "metal-teardown.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
  - ports: [{protocol: TCP, port: 8080}]
    from:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: garden}
      podSelector:
        matchLabels: {app: prometheus, name: aggregate}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: egress-to-metal-teardown
  namespace: garden
  labels: {{- include "metal-teardown.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {app: prometheus, name: aggregate}
  policyTypes: [Egress]
  egress:
  - ports: [{protocol: TCP, port: 8080}]
    to:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}}
      podSelector:
        matchLabels: {{- include "metal-teardown.selector" . | nindent 10 }}
{{- end }}
{{- end }}
