apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: teardowns.metal-teardown.dev
spec:
  group: metal-teardown.dev
  names: {kind: Teardown, listKind: TeardownList, plural: teardowns, singular: teardown}
  scope: Cluster
  versions:
  - name: v1alpha1
    served: true
    storage: true
    # There is no status subresource, so that one write stores a new record with its plan.
    additionalPrinterColumns:
    - {name: Cluster, type: string, jsonPath: .spec.cluster}
    - {name: Phase, type: string, jsonPath: .status.phase}
    - {name: Blocker, type: string, jsonPath: ".status.blockers[0].cause"}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    - {name: Mode, type: string, jsonPath: .spec.mode, priority: 1}
    - {name: Message, type: string, jsonPath: ".status.blockers[0].message", priority: 1}
    schema:
      openAPIV3Schema:
        description: The record of one cluster's deletion. It outlives the cluster.
        type: object
        required: [spec]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            description: >-
              The cluster, without credentials. A field that could not be resolved is absent until
              it can be. Once set, only skips may change, and the mode to ForceDelete.
            type: object
            required: [cluster, source, mode]
            x-kubernetes-validations:
            - message: a field that is set cannot be removed
              rule: >-
                (has(self.clusterID) || !has(oldSelf.clusterID)) &&
                (has(self.aliases) || !has(oldSelf.aliases)) &&
                (has(self.projectID) || !has(oldSelf.projectID)) &&
                (has(self.partitionID) || !has(oldSelf.partitionID)) &&
                (has(self.endpoint) || !has(oldSelf.endpoint)) &&
                (has(self.nodeCIDRs) || !has(oldSelf.nodeCIDRs)) &&
                (has(self.deletionBegan) || !has(oldSelf.deletionBegan))
            - message: the target is immutable once its endpoint is known
              rule: >-
                !has(oldSelf.endpoint) ||
                (has(self.aliases) == has(oldSelf.aliases) &&
                has(self.nodeCIDRs) == has(oldSelf.nodeCIDRs))
            - message: webhookNamespace is immutable
              rule: has(self.webhookNamespace) == has(oldSelf.webhookNamespace)
            properties:
              cluster:
                description: The source object as namespace/name.
                type: string
                maxLength: 512
                x-kubernetes-validations: &immutable
                - {rule: self == oldSelf, message: is immutable}
              source:
                description: The object whose deletion this records.
                type: object
                required: [apiVersion, kind, namespace, name, uid]
                x-kubernetes-validations: *immutable
                properties:
                  apiVersion: {type: string, maxLength: 317}
                  kind: {type: string, maxLength: 63}
                  namespace: {type: string, maxLength: 63}
                  name: {type: string, maxLength: 253}
                  uid: {type: string, maxLength: 64}
              clusterID: &fixedText
                type: string
                maxLength: 2048
                x-kubernetes-validations: *immutable
              aliases: &fixedList
                type: array
                maxItems: 32
                items: {type: string, maxLength: 512}
                x-kubernetes-validations: *immutable
              projectID: *fixedText
              partitionID: *fixedText
              endpoint: *fixedText
              nodeCIDRs: *fixedList
              webhookNamespace: *fixedText
              deletionBegan:
                type: string
                format: date-time
                x-kubernetes-validations: *immutable
              reusableID:
                description: Whether a later cluster may have the same id.
                type: boolean
                default: false
                x-kubernetes-validations: *immutable
              mode:
                type: string
                enum: [Delete, ForceDelete]
                x-kubernetes-validations:
                - message: ForceDelete cannot be taken back
                  rule: self == oldSelf || self == 'ForceDelete'
              skips:
                description: Resources and steps that an operator chose to leave behind.
                type: array
                maxItems: 1000
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [id]
                items:
                  type: object
                  required: [id, reason]
                  properties:
                    id: {type: string, minLength: 1, maxLength: 512}
                    reason: {type: string, minLength: 1, maxLength: 1024}
          status:
            type: object
            properties:
              phase:
                description: Abandoned means that something of the cluster's may remain.
                type: string
                enum: [PreDelete, Releasing, PostDelete, Done, Abandoned]
              message:
                description: Why the teardown was forced or ended as it did.
                type: string
              endedAt: {type: string, format: date-time}
              blockedRetry:
                description: >-
                  The value of the annotation metal-teardown.dev/retry that the last blocked
                  attempt began with.
                type: string
              collectingUntil:
                description: The collector looks after this record at least until then.
                type: string
                format: date-time
              clusterMayLive:
                description: >-
                  Only the source object was seen being deleted, not the cluster. Such a record is
                  no evidence that the cluster is gone.
                type: boolean
              turnCame:
                description: >-
                  The source object was seen being deleted. Until then the cluster may yet move.
                type: boolean
              nodeNetworkID:
                description: The node network that the source object named.
                type: string
              sawOwnNetwork:
                description: A network with the cluster's label has been seen.
                type: boolean
              inventoryComplete:
                description: The latest look at metal-api could read everything.
                type: boolean
              blockers:
                type: array
                items:
                  type: object
                  properties:
                    cause: {type: string}
                    resource: {type: string}
                    holder: {type: string}
                    message: {type: string}
                    since: {type: string, format: date-time}
              resources:
                type: array
                items:
                  type: object
                  properties:
                    kind: {type: string}
                    id: {type: string}
                    action: {type: string}
                    reason: {type: string}
                    message: {type: string}
                    outcome: {type: string}
                    formerTags: {type: array, items: {type: string}}
                    network:
                      description: The network of an address.
                      type: string
                    announced:
                      description: Its free was about to be sent, and nothing has been heard since.
                      type: boolean
                    name: {type: string}
                    type:
                      description: Of an address, static or ephemeral.
                      type: string
                    allocation:
                      description: Tells the allocations of one address apart.
                      type: string
                    partition: {type: string}
                    prefixes: {type: array, items: {type: string}}
                    labels: {type: object, additionalProperties: {type: string}}
              interventions:
                description: What operators did with the plugin.
                type: array
                items:
                  type: object
                  properties:
                    verb: {type: string}
                    id: {type: string}
                    by: {type: string}
                    reason: {type: string}
                    at: {type: string, format: date-time}
              reload:
                description: The latest time that the unfinished steps were read again.
                type: object
                properties:
                  request:
                    description: The value of the annotation metal-teardown.dev/reload-policies.
                    type: string
                  at: {type: string, format: date-time}
                  message: {type: string}
              stepsFrozen:
                description: The policies have been read, and later changes to them do not count.
                type: boolean
              steps:
                type: array
                items:
                  type: object
                  properties:
                    id: {type: string}
                    phase: {type: string}
                    forOneCluster: {type: boolean}
                    reload:
                      description: The request of the reload that brought this definition in.
                      type: string
                    definition: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    state: {type: string}
                    message: {type: string}
                    startedAt: {type: string, format: date-time}
                    finishedAt: {type: string, format: date-time}
                    memory: {type: object, x-kubernetes-preserve-unknown-fields: true}
              truncated:
                description: Not every resource fitted into the list.
                type: boolean
