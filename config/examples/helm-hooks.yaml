# Runs a chart's pre-delete hook for every cluster: a Job that suspends the cluster's Flux
# HelmReleases, so that nothing is installed again while the cluster goes.
#
# The chart needs these values:
#
# rbac:
#   extraRules:
#   - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, create, delete]}
#   - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, create, delete]}
#   - {apiGroups: [batch], resources: [jobs], verbs: [get, create, delete]}
#   # For the end of a failed Job's log.
#   - {apiGroups: [""], resources: [pods], verbs: [list]}
#   - {apiGroups: [""], resources: [pods/log], verbs: [get]}
#   # Kubernetes lets the controller grant only what it holds itself.
#   - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get, patch]}
apiVersion: metal-teardown.dev/v1alpha1
kind: TeardownPolicy
metadata:
  name: helm-hooks
spec:
  preDelete:
  - name: suspend-releases
    timeout: 10m
    hooks:
      manifests: |
        apiVersion: v1
        kind: ServiceAccount
        metadata:
          name: ${teardown.name}-suspend
          annotations:
            helm.sh/hook: pre-delete
            helm.sh/hook-weight: "-1"
            helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata:
          name: ${teardown.name}-suspend
          annotations:
            helm.sh/hook: pre-delete
            helm.sh/hook-weight: "-1"
            helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
        rules:
        - apiGroups: [helm.toolkit.fluxcd.io]
          resources: [helmreleases]
          resourceNames: ["${teardown.name}-cilium", "${teardown.name}-coredns"]
          verbs: [get, patch]
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: ${teardown.name}-suspend
          annotations:
            helm.sh/hook: pre-delete
            helm.sh/hook-weight: "-1"
            helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: Role
          name: ${teardown.name}-suspend
        subjects:
        - kind: ServiceAccount
          name: ${teardown.name}-suspend
        ---
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: ${teardown.name}-suspend
          annotations:
            helm.sh/hook: pre-delete
            helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
        spec:
          backoffLimit: 2
          activeDeadlineSeconds: 300
          template:
            spec:
              serviceAccountName: ${teardown.name}-suspend
              restartPolicy: Never
              containers:
              - name: suspend
                image: registry.example.org/kubectl:1  # any image that has kubectl
                command: [kubectl]
                args:
                - patch
                - helmreleases.helm.toolkit.fluxcd.io
                - ${teardown.name}-cilium
                - ${teardown.name}-coredns
                - --type=merge
                - '--patch={"spec": {"suspend": true}}'
