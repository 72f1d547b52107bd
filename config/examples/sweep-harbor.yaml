# Deletes what uninstalling a cluster's Harbor leaves in its namespace: kept volume claims, the
# Certificate, and the ACME Challenges and solver Ingresses for its host. The Helm release is taken
# to be named after the cluster. Replace example.org with your domain.
#
# The chart needs these values:
#
# rbac:
#   extraRules:
#   - apiGroups: [""]
#     resources: [persistentvolumeclaims]
#     verbs: [list, delete]
#   - apiGroups: [cert-manager.io]
#     resources: [certificates]
#     verbs: [list, delete]
#   - apiGroups: [acme.cert-manager.io]
#     resources: [challenges]
#     verbs: [list, delete]
#   - apiGroups: [networking.k8s.io]
#     resources: [ingresses]
#     verbs: [list, delete]
apiVersion: metal-teardown.dev/v1alpha1
kind: TeardownPolicy
metadata:
  name: sweep-harbor
spec:
  postDelete:
  # The database's claims do not carry this label, and stay.
  - name: kept-volumes
    sweep:
      apiVersion: v1
      kind: PersistentVolumeClaim
      namespace: ${teardown.namespace}
      labelSelector: release=${teardown.name}-system
  # Before the Challenges, or cert-manager would make new ones.
  - name: certificate
    sweep:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      namespace: ${teardown.namespace}
      name: ${teardown.name}-ingress-tls
  # Challenges have generated names and no labels. Only the host tells them apart.
  - name: challenges
    sweep:
      apiVersion: acme.cert-manager.io/v1
      kind: Challenge
      namespace: ${teardown.namespace}
      match: {spec.dnsName: "${teardown.name}.example.org"}
  # Every application's solvers carry this label, so the host is needed here too.
  - name: solver-ingresses
    sweep:
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      namespace: ${teardown.namespace}
      labelSelector: acme.cert-manager.io/http01-solver=true
      match: {"spec.rules[0].host": "${teardown.name}.example.org"}
