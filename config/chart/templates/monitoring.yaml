{{- /* monitoring/ links to the files in config/monitoring. */}}
{{- /* `helm upgrade --reuse-values` may bring no `monitoring`, hence the parentheses. */}}
{{- $onSeed := eq .Values.mode "gardener" }}
{{- $labels := merge (dict) ((.Values.monitoring).labels | default dict) (include "metal-teardown.labels" . | fromYaml) }}
{{- $lost := "the chart's monitoring/ folder is empty: copy the chart with `helm package` or `cp -rL`" }}

{{- if include "metal-teardown.alerts" . }}
{{- /* Of a seed's Prometheuses only `aggregate` has an Alertmanager. It federates nothing from the
one that scrapes extensions, so it must scrape us itself. */}}
{{- $selected := merge (dict) $labels ($onSeed | ternary (dict "prometheus" "aggregate") dict) }}
{{- $file := .Files.Get "monitoring/alerts.yaml" | required $lost | fromYaml }}
{{- range $group := $file.groups }}
{{- $rules := list }}
{{- range $rule := $group.rules }}
{{- /* That Alertmanager groups by service, and drops what has no visibility. */}}
{{- if $onSeed }}
{{- $_ := merge $rule.labels (dict "service" "metal-teardown" "type" "seed" "visibility" "operator") }}
{{- end }}
{{- /* A dry run is meant to stand beside the stock controller. */}}
{{- if not (and $.Values.dryRun (eq $rule.alert "MetalTeardownStockControllerActive")) }}
{{- $rules = append $rules $rule }}
{{- end }}
{{- end }}
{{- $_ := set $group "rules" $rules }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: metal-teardown
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $selected | nindent 4 }}
spec: {{- toYaml $file | nindent 2 }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: metal-teardown
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- toYaml $selected | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "metal-teardown.selector" . | nindent 6 }}
  endpoints:
  - port: metrics
    # A deletion's `namespace` must win over the pod's.
    honorLabels: true
{{- end }}

{{- if (.Values.monitoring).dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: metal-teardown-dashboard
  namespace: {{ $onSeed | ternary "garden" .Release.Namespace | quote }}
  labels: {{- toYaml $labels | nindent 4 }}
    {{- if $onSeed }}
    dashboard.monitoring.gardener.cloud/seed: "true"
    # A seed that also runs the garden has only the garden's Plutono.
    dashboard.monitoring.gardener.cloud/garden: "true"
    {{- end }}
data:
  metal-teardown.json: {{ .Files.Get "monitoring/dashboard.json" | required $lost | fromJson | toJson | quote }}
{{- end }}
