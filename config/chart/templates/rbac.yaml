{{- define "metal-teardown.rules" }}
{{- if eq .Values.mode "clusterAPI" }}
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: [metalstackclusters]
  verbs: [get, list, watch, patch]
# To say why a hook's Job cannot start.
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
- apiGroups: [cluster.x-k8s.io]
  resources: [clusters]
  verbs: [get, list, watch]
# For a policy's holdMachines.
- apiGroups: [cluster.x-k8s.io]
  resources: [machines]
  verbs: [get, list, watch, patch]
{{- if dig "firewallTemplates" true .Values.rbac }}
# To hold a firewall template for as long as a firewall deployment needs it.
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: [metalstackfirewalltemplates]
  verbs: [get, list, watch, patch]
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources: [metalstackfirewalldeployments]
  verbs: [list, watch]
{{- end }}
{{- else }}
- apiGroups: [extensions.gardener.cloud]
  resources: [infrastructures]
  verbs: [get, list, watch, patch]
- apiGroups: [extensions.gardener.cloud]
  resources: [infrastructures/status]
  verbs: [patch]
- apiGroups: [extensions.gardener.cloud]
  resources: [clusters]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [cloudprovider, gardener-internal]
  verbs: [get]
# The firewall-controller-manager leaves these behind.
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [get, list, patch, delete]
# Their owners.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list]
# The maintenance trigger.
- apiGroups: [firewall.metal-stack.io]
  resources: [firewalldeployments]
  verbs: [patch]
# To see whether the stock Infrastructure controller runs, and why a hook's Job cannot start.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
{{- end }}
# Listing finds why a hook's Job gets no pod.
- apiGroups: [""]
  resources: [events]
  verbs: [list, create, patch]
- apiGroups: [metal-teardown.dev]
  resources: [teardowns]
  verbs: [get, list, watch, create, patch, delete]
# Patching sets the finalizer of a policy with lingerFor.
- apiGroups: [metal-teardown.dev]
  resources: [teardownpolicies]
  verbs: [get, list, watch, patch]
- apiGroups: [metal-teardown.dev]
  resources: [teardownpolicies/status]
  verbs: [patch]
- apiGroups: [metal-teardown.dev]
  resources: [orphanrules]
  verbs: [list]
- apiGroups: [metal-teardown.dev]
  resources: [orphanrules/status]
  verbs: [patch]
{{- end }}

{{- define "metal-teardown.kubeconfigRules" }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
{{- end }}

{{- define "metal-teardown.machineClassRules" }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, patch]
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata: {{- include "metal-teardown.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "metal-teardown.metadata" . | nindent 2 }}
rules:
# Leader election and Gardener's heartbeat.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "metal-teardown.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: metal-teardown}
subjects:
- {kind: ServiceAccount, name: metal-teardown, namespace: {{ .Release.Namespace | quote }}}
{{ include "metal-teardown.clusterRole" (list . "metal-teardown" (include "metal-teardown.rules" .)) }}
{{- if and .Values.rbac.machineClassSecrets (eq .Values.mode "gardener") }}
{{- $rules := include "metal-teardown.machineClassRules" . }}
{{ include "metal-teardown.clusterRole" (list . "metal-teardown-machine-class-secrets" $rules) }}
{{- end }}
{{- if .Values.rbac.kubeconfigSecrets }}
{{- $rules := include "metal-teardown.kubeconfigRules" . }}
{{ include "metal-teardown.clusterRole" (list . "metal-teardown-kubeconfig-secrets" $rules) }}
{{- end }}
{{- with .Values.rbac.extraRules }}
{{ include "metal-teardown.clusterRole" (list $ "metal-teardown-extra" (toYaml .)) }}
{{- end }}
