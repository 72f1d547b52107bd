# A small stand-in for Gardener's Cluster. `make test UPSTREAM=dir` uses the real one.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusters.extensions.gardener.cloud}
spec:
  group: extensions.gardener.cloud
  scope: Cluster
  names: {kind: Cluster, plural: clusters}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [shoot, cloudProfile]
            properties:
              shoot: {type: object, x-kubernetes-preserve-unknown-fields: true}
              cloudProfile: {type: object, x-kubernetes-preserve-unknown-fields: true}
              seed: {type: object, x-kubernetes-preserve-unknown-fields: true}
