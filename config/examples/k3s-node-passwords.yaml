# Ties k3s's node-password Secrets to their Nodes, so that a new machine can join under the name of
# one that was removed.
#
# The controller asks only for the Secrets' metadata, but RBAC cannot say so: the values below let
# it read every Secret. A Role in kube-system can stand in for their first rule.
#
# rbac:
#   extraRules:
#   - apiGroups: [""]
#     resources: [secrets]
#     verbs: [list, patch, delete]
#   - apiGroups: [""]
#     resources: [nodes]
#     verbs: [get, list]
apiVersion: metal-teardown.dev/v1alpha1
kind: OrphanRule
metadata:
  name: node-passwords
spec:
  apiVersion: v1
  kind: Secret
  namespace: kube-system
  fieldSelector: type=k3s.cattle.io/node-password
  namePattern: "*.node-password.k3s"
  owner: {apiVersion: v1, kind: Node}
  minAge: 10m
