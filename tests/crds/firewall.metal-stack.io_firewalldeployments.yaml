# A small stand-in for the firewall-controller-manager's FirewallDeployment, of which we use only
# the metadata. `make test UPSTREAM=dir` uses the real one.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: firewalldeployments.firewall.metal-stack.io}
spec:
  group: firewall.metal-stack.io
  scope: Namespaced
  names: {kind: FirewallDeployment, plural: firewalldeployments}
  versions:
  - name: v2
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-preserve-unknown-fields: true
