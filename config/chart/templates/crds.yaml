{{- /* Gardener ignores a chart's crds/ folder, so these are templates. crd/ links to config/crd. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "resources.gardener.cloud/keep-object" "true" }}
{{- range $path, $_ := .Files.Glob "crd/*.yaml" }}
---
{{ merge ($.Files.Get $path | fromYaml) (dict "metadata" (dict "annotations" $keep)) | toYaml }}
{{- else }}
{{- fail "the chart's crd/ folder is empty: copy the chart with `helm package` or `cp -rL`" }}
{{- end }}
