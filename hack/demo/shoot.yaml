# What a seed holds for one running shoot. hack/demo.sh fills in the names in capitals.
apiVersion: v1
kind: Namespace
metadata:
  name: shoot--demo--SHOOT_NAME
  labels: {gardener.cloud/role: shoot}
---
apiVersion: v1
kind: Secret
metadata: {name: cloudprovider, namespace: shoot--demo--SHOOT_NAME}
stringData: {metalAPIHMac: demo-key}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Cluster
metadata: {name: shoot--demo--SHOOT_NAME}
spec:
  seed: {apiVersion: core.gardener.cloud/v1beta1, kind: Seed, metadata: {name: demo}}
  cloudProfile:
    apiVersion: core.gardener.cloud/v1beta1
    kind: CloudProfile
    metadata: {name: metal}
    spec:
      providerConfig:
        apiVersion: metal.provider.extensions.gardener.cloud/v1alpha1
        kind: CloudProfileConfig
        metalControlPlanes:
          demo: {endpoint: "METAL_URL", partitions: {rack-a: {}}}
  shoot:
    apiVersion: core.gardener.cloud/v1beta1
    kind: Shoot
    metadata: {name: SHOOT_NAME, namespace: garden-demo, uid: SHOOT_NAME-id}
    spec:
      networking: {nodes: NODE_CIDR}
    status:
      technicalID: shoot--demo--SHOOT_NAME
      lastOperation: {type: Reconcile, state: Succeeded}
---
apiVersion: extensions.gardener.cloud/v1alpha1
kind: Infrastructure
metadata:
  name: SHOOT_NAME
  namespace: shoot--demo--SHOOT_NAME
  finalizers: [extensions.gardener.cloud/infrastructure]
spec:
  type: metal
  region: demo
  secretRef: {name: cloudprovider, namespace: shoot--demo--SHOOT_NAME}
  providerConfig:
    apiVersion: metal.provider.extensions.gardener.cloud/v1alpha1
    kind: InfrastructureConfig
    projectID: demo
    partitionID: rack-a
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: firewall-controller-manager-shoot--demo--SHOOT_NAME}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: firewall-controller-manager-shoot--demo--SHOOT_NAME}
