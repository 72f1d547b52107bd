{{/* Object names do not depend on the release: a cluster must have only one installation. */}}

{{- define "metal-teardown.selector" -}}
app.kubernetes.io/name: metal-teardown
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "metal-teardown.labels" -}}
{{ include "metal-teardown.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* The metadata of a namespaced object. */}}
{{- define "metal-teardown.metadata" -}}
name: metal-teardown
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "metal-teardown.labels" . | nindent 2 }}
{{- end }}

{{- define "metal-teardown.image" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
{{ .Values.image.repository }}{{ hasPrefix "sha256:" $tag | ternary "@" ":" }}{{ $tag }}
{{- end }}

{{/* The data of the Secret for inline credentials; empty if there are none. */}}
{{- define "metal-teardown.credentials" -}}
{{- with .Values.metal }}
{{- if or .url .hmac .hmacAuthType .token }}
{{- if .existingSecret }}
{{- fail "give either metal.existingSecret or inline metal credentials, not both" }}
{{- end }}
{{- if or (not .url) (eq (empty .hmac) (empty .token)) }}
{{- fail "inline metal credentials need metal.url and exactly one of metal.hmac and metal.token" }}
{{- end }}
{{- range $key, $value := dict "URL" .url "HMAC" .hmac "HMAC_AUTH_TYPE" .hmacAuthType "TOKEN" .token }}
{{- if $value }}
METAL_API_{{ $key }}: {{ b64enc $value | quote }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* A ClusterRole and its binding, from (list $ NAME RULES-AS-YAML). */}}
{{- define "metal-teardown.clusterRole" -}}
{{- $root := index . 0 -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ index . 1 }}
  labels: {{- include "metal-teardown.labels" $root | nindent 4 }}
rules:
{{ index . 2 | trim }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ index . 1 }}
  labels: {{- include "metal-teardown.labels" $root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ index . 1 | quote }}}
subjects:
- {kind: ServiceAccount, name: metal-teardown, namespace: {{ $root.Release.Namespace | quote }}}
{{- end }}

{{/* Not empty if the alerts are installed. Without replicas they are not: a scrape job without
targets fails Gardener's health check of its Prometheus. */}}
{{- define "metal-teardown.alerts" -}}
{{- if and (.Values.monitoring).alerts .Values.replicaCount }}true{{ end }}
{{- end }}
