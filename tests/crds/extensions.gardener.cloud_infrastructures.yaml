# A small stand-in for Gardener's Infrastructure, strict about the status that we write.
# `make test UPSTREAM=dir` uses the real one.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: infrastructures.extensions.gardener.cloud}
spec:
  group: extensions.gardener.cloud
  scope: Namespaced
  names: {kind: Infrastructure, plural: infrastructures, shortNames: [infra]}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
    - {name: Type, type: string, jsonPath: .spec.type}
    - {name: Operation, type: string, jsonPath: .status.lastOperation.type}
    - {name: State, type: string, jsonPath: .status.lastOperation.state}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [type, region, secretRef]
            properties:
              type: {type: string}
              class: {type: string}
              region: {type: string}
              sshPublicKey: {type: string, format: byte}
              providerConfig: {type: object, x-kubernetes-preserve-unknown-fields: true}
              secretRef:
                type: object
                properties: {name: {type: string}, namespace: {type: string}}
          status:
            type: object
            properties:
              observedGeneration: {type: integer}
              lastOperation:
                type: object
                required: [type, state, progress, description, lastUpdateTime]
                properties:
                  type: {type: string}
                  state: {type: string}
                  progress: {type: integer}
                  description: {type: string}
                  lastUpdateTime: {type: string, format: date-time}
              lastError:
                type: object
                required: [description]
                properties:
                  description: {type: string}
                  codes: {type: array, items: {type: string}}
                  taskID: {type: string}
                  lastUpdateTime: {type: string, format: date-time}
              conditions:
                type: array
                items:
                  type: object
                  required: [type, status, reason, message, lastTransitionTime, lastUpdateTime]
                  x-kubernetes-preserve-unknown-fields: true
              nodesCIDR: {type: string}
              egressCIDRs: {type: array, items: {type: string}}
              networking:
                type: object
                properties:
                  nodes: {type: array, items: {type: string}}
                  pods: {type: array, items: {type: string}}
                  services: {type: array, items: {type: string}}
              providerStatus: {type: object, x-kubernetes-preserve-unknown-fields: true}
              state: {type: object, x-kubernetes-preserve-unknown-fields: true}
              resources:
                type: array
                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
