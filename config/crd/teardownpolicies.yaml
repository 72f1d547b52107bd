apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: teardownpolicies.metal-teardown.dev
spec:
  group: metal-teardown.dev
  names:
    kind: TeardownPolicy
    listKind: TeardownPolicyList
    plural: teardownpolicies
    singular: teardownpolicy
  scope: Cluster
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
    - {name: Valid, type: string, jsonPath: '.status.conditions[?(@.type=="Valid")].status'}
    - {name: Cluster, type: string, jsonPath: .spec.cluster}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    - name: Problem
      type: string
      jsonPath: '.status.conditions[?(@.type=="Valid")].message'
      priority: 1
    schema:
      openAPIV3Schema:
        description: >-
          Steps that run before and after a cluster's metal resources are released. They act with
          the controller's rights, so only administrators should be able to write a policy.
        type: object
        required: [spec]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            description: Without clusterSelector and cluster, the policy applies to every cluster.
            type: object
            x-kubernetes-validations:
            - message: set clusterSelector or cluster, not both
              rule: "!has(self.clusterSelector) || !has(self.cluster)"
            - message: step names must be unique across preDelete and postDelete
              rule: >-
                !has(self.preDelete) || !has(self.postDelete) ||
                self.preDelete.all(a, self.postDelete.all(b, a.name != b.name))
            - message: "in: Workload is not allowed in postDelete, when that cluster is gone"
              fieldPath: .postDelete
              rule: >-
                !has(self.postDelete) || self.postDelete.all(step,
                !(has(step.scaleDown) && step.scaleDown.__in__ == 'Workload') &&
                !(has(step.sweep) && step.sweep.__in__ == 'Workload'))
            properties:
              cluster:
                description: Exactly one cluster, as namespace/name.
                type: string
                maxLength: 317
                x-kubernetes-validations:
                - message: must be namespace/name
                  rule: self.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?/[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$')
              clusterSelector:
                description: Selects by the labels of the Shoot or the Cluster API Cluster.
                type: object
                x-kubernetes-map-type: atomic
                properties:
                  matchLabels:
                    type: object
                    additionalProperties: {type: string}
                  matchExpressions:
                    type: array
                    maxItems: 64
                    items:
                      type: object
                      required: [key, operator]
                      x-kubernetes-validations:
                      - message: In and NotIn need values, and Exists and DoesNotExist take none
                        rule: >-
                          (self.operator in ['In', 'NotIn']) ==
                          (has(self.values) && size(self.values) > 0)
                      properties:
                        key: {type: string, minLength: 1}
                        operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                        values: {type: array, items: {type: string}}
              lingerFor:
                description: >-
                  How long the policy stays in force once it is deleted, such as 10m. The finalizer
                  metal-teardown.dev/linger keeps it, and only a running controller removes that.
                type: string
                maxLength: 32
                x-kubernetes-validations:
                - message: must be a duration above zero, such as 30s or 1h30m
                  rule: >-
                    self.matches('^[+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+$') &&
                    duration(self) > duration('0s')
              holdMachines:
                description: >-
                  On Cluster API, keeps the Machines of a deleted cluster until its pre-delete steps
                  have ended or timed out. It has no effect on Gardener.
                type: boolean
              preDelete:
                description: Run in order from the first sign of deletion, before the release.
                <<: &steps
                  type: array
                  maxItems: 32
                  x-kubernetes-validations:
                  - message: step names must be unique
                    rule: self.all(a, self.exists_one(b, a.name == b.name))
                  items:
                    type: object
                    required: [name]
                    x-kubernetes-validations:
                    - message: a step needs exactly one of scaleDown, sweep and hooks
                      rule: "[has(self.scaleDown), has(self.sweep), has(self.hooks)].exists_one(set, set)"
                    properties:
                      name:
                        description: A DNS label, unique in the policy.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      onFailure:
                        description: >-
                          Block holds the deletion until the step passes or is skipped. Continue
                          records the failure and goes on.
                        type: string
                        enum: [Block, Continue]
                        default: Block
                      timeout:
                        description: How long the step may take, such as 90s or 1h30m.
                        type: string
                        maxLength: 32
                        default: 5m
                        x-kubernetes-validations:
                        - message: must be a duration above zero, such as 30s or 1h30m
                          rule: >-
                            self.matches('^[+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+$') &&
                            duration(self) > duration('0s')
                      scaleDown:
                        description: Sets a workload to zero replicas and waits for them to go.
                        type: object
                        required: [kind, namespace, name]
                        properties:
                          in: &in
                            description: The cluster to act in.
                            type: string
                            enum: [Management, Workload]
                            default: Management
                          kind: {type: string, enum: [Deployment, StatefulSet]}
                          namespace: {type: string, minLength: 1}
                          name: {type: string, minLength: 1}
                      sweep:
                        description: Deletes the objects that meet every given condition.
                        type: object
                        required: [apiVersion, kind]
                        x-kubernetes-validations:
                        - message: a sweep needs a name, a labelSelector or a match
                          rule: >-
                            (has(self.name) && self.name != '') ||
                            (has(self.labelSelector) && self.labelSelector != '') ||
                            (has(self.match) && size(self.match) > 0)
                        properties:
                          in: *in
                          apiVersion: {type: string, minLength: 1}
                          kind: {type: string, minLength: 1}
                          namespace: {type: string}
                          name: {type: string}
                          labelSelector:
                            description: As kubectl's --selector takes it.
                            type: string
                          match:
                            description: Field paths, and the value that each must have.
                            type: object
                            additionalProperties: {type: string}
                      hooks:
                        description: Runs the Helm or Argo CD hooks annotated for this phase.
                        type: object
                        required: [manifests]
                        properties:
                          namespace:
                            description: For objects that name none. The default is ${teardown.namespace}.
                            type: string
                          podLabels:
                            description: >-
                              Added to the hooks' pods. If absent, on Gardener they get the labels
                              for DNS and API access; {} adds none.
                            type: object
                            additionalProperties: {type: string}
                          manifests:
                            description: Objects as helm template prints them. Only the hooks of this phase are used.
                            type: string
                            minLength: 1
                            x-kubernetes-validations:
                            - message: >-
                                is more than the API server stores; paste only the hooks, with
                                helm template --show-only
                              rule: size(self) <= 1572864
              postDelete:
                description: Run in order after the release, before the finalizer is removed.
                <<: *steps
          status:
            type: object
            properties:
              linger:
                description: What spec.lingerFor does to this policy now.
                type: string
              observedGeneration: {type: integer, format: int64}
              conditions:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  required: [type, status]
                  properties:
                    type: {type: string}
                    status: {type: string, enum: ["True", "False", Unknown]}
                    reason: {type: string}
                    message: {type: string}
                    observedGeneration: {type: integer, format: int64}
                    lastTransitionTime: {type: string, format: date-time}
              problems:
                description: What is wrong with the policy, and where. At most 100 are listed.
                type: array
                items:
                  type: object
                  required: [path, message]
                  properties:
                    path: {type: string}
                    message: {type: string}
