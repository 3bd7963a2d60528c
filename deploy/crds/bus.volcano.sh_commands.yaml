---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: commands.bus.volcano.sh
spec:
  group: bus.volcano.sh
  names:
    kind: Command
    listKind: CommandList
    plural: commands
    singular: command
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        properties:
          action:
            type: string
          apiVersion:
            type: string
          kind:
            type: string
          message:
            type: string
          metadata:
            type: object
          reason:
            type: string
          target:
            properties:
              apiVersion:
                type: string
              blockOwnerDeletion:
                type: boolean
              controller:
                type: boolean
              kind:
                type: string
              name:
                type: string
              uid:
                type: string
            required:
            - apiVersion
            - kind
            - name
            - uid
            type: object
            x-kubernetes-map-type: atomic
        type: object
    served: true
    storage: true
