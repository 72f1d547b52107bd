{{- range $key, $file := dict "policies" "teardownpolicies" "orphanRules" "orphanrules" }}
{{- $crd := ($.Files.Get (printf "crd/%s.yaml" $file) | fromYaml).spec }}
{{- range $name, $spec := index $.Values $key }}
{{- $version := first $crd.versions }}
{{- /* The API server would drop a misspelt selector, and the rest would apply to every cluster. */}}
{{- range $field, $_ := $spec }}
{{- if not (hasKey $version.schema.openAPIV3Schema.properties.spec.properties $field) }}
{{- fail (printf "%s.%s has no field %s" $key $name $field) }}
{{- end }}
{{- end }}
{{- if hasKey $spec "lingerFor" }}
{{- fail (printf "%s.%s.lingerFor would hang an uninstall, which removes the controller too; apply this policy apart from the chart" $key $name) }}
{{- end }}
---
apiVersion: {{ $crd.group }}/{{ $version.name }}
kind: {{ $crd.names.kind }}
metadata:
  name: {{ quote $name }}
  labels: {{- include "metal-teardown.labels" $ | nindent 4 }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
{{- end }}
