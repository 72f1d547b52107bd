apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: orphanrules.metal-teardown.dev
spec:
  group: metal-teardown.dev
  names:
    kind: OrphanRule
    listKind: OrphanRuleList
    plural: orphanrules
    singular: orphanrule
  scope: Cluster
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
    - {name: Kind, type: string, jsonPath: .spec.kind}
    - {name: Owner, type: string, jsonPath: .spec.owner.kind}
    - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    - name: Message
      type: string
      jsonPath: '.status.conditions[?(@.type=="Ready")].message'
      priority: 1
    schema:
      openAPIV3Schema:
        description: >-
          Ties objects to an owner by name, so that they go when it does. A rule deletes with the
          controller's rights, so only administrators should be able to write one.
        type: object
        required: [spec]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            type: object
            required: [apiVersion, kind, namePattern, owner]
            x-kubernetes-validations:
            - message: namePattern fits every name, so a selector is needed
              rule: "self.namePattern != '*' || has(self.labelSelector) || has(self.fieldSelector)"
            properties:
              apiVersion: {description: Of the dependents., type: string, minLength: 1}
              kind: {description: Of the dependents., type: string, minLength: 1}
              namespace:
                description: Where the dependents are. If absent, in every namespace.
                type: string
                minLength: 1
                maxLength: 63
              labelSelector: {description: As kubectl takes it., type: string, minLength: 1}
              fieldSelector: {description: As kubectl takes it., type: string, minLength: 1}
              namePattern:
                description: A dependent's name, with * in place of its owner's.
                type: string
                maxLength: 253
                x-kubernetes-validations:
                - message: must have exactly one *
                  rule: "self.matches('^[^*]*[*][^*]*$')"
              owner:
                description: A namespaced owner is looked for in the dependent's namespace.
                type: object
                required: [apiVersion, kind]
                properties:
                  apiVersion: {type: string, minLength: 1}
                  kind: {type: string, minLength: 1}
              minAge:
                description: A younger orphan stays. The default is the controller's --orphan-min-age.
                type: string
                maxLength: 32
                x-kubernetes-validations:
                - message: must be a duration such as 10m or 1h30m
                  rule: "self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$')"
          status:
            type: object
            properties:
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
                    lastTransitionTime: {type: string, format: date-time}
