apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-not-a-hook
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-clean
  namespace: {{ .Release.Namespace }}
  annotations:
    helm.sh/hook: post-delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}-clean
  namespace: {{ .Release.Namespace }}
  annotations:
    helm.sh/hook: post-delete
rules:
- {apiGroups: [""], resources: [serviceaccounts], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}-clean
  namespace: {{ .Release.Namespace }}
  annotations:
    helm.sh/hook: post-delete
roleRef:
  kind: Role
  name: {{ .Release.Name }}-clean
subjects:
- kind: ServiceAccount
  name: {{ .Release.Name }}-clean
  namespace: {{ .Release.Namespace }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ printf "%s-clean" .Release.Name | trunc 63 | quote }}
  annotations:
    helm.sh/hook: post-delete
    helm.sh/hook-weight: "5"
spec:
  template:
    spec:
      serviceAccountName: {{ .Release.Name }}-clean
      restartPolicy: Never
      containers:
      - name: main
        image: none
        command: [sh, -c, 'echo "${HOME}" {{ .Release.Name }}']
