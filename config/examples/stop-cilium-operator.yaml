# Stops cilium-operator in the workload cluster at the first sign of deletion, so that it
# allocates nothing while the cluster is taken apart.
#
# The step acts with the rights of the workload cluster's kubeconfig Secret. On Cluster API that
# needs the chart value rbac.kubeconfigSecrets. On Gardener it is gardener-internal, which the chart
# may already read, so it needs no further rules:
#
# rbac:
#   extraRules: []
apiVersion: metal-teardown.dev/v1alpha1
kind: TeardownPolicy
metadata:
  name: stop-cilium-operator
spec:
  preDelete:
  - name: stop-allocator
    # A workload cluster that no longer answers should not hold up its own deletion.
    onFailure: Continue
    timeout: 2m
    scaleDown:
      in: Workload
      kind: Deployment
      namespace: kube-system
      name: cilium-operator
