about: A pod whose PodGroup is missing says so when the cluster has PodGroups of an old API group, and only then.
steps:
- gang: {name: lost, roles: [{name: worker, replicas: 1}]}
- expect: [&noHint {pods: gang=lost, says: 'GroupMissing: PodGroup "lost" does not exist in scheduling.volcano.sh/v1beta1.'}]
- create:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: podgroups.scheduling.sigs.dev}
    spec:
      group: scheduling.sigs.dev
      scope: Namespaced
      names: {kind: PodGroup, plural: podgroups}
      versions: [{name: v1alpha2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
- expect: [{pods: gang=lost, says: 'GroupMissing: PodGroup "lost" .* also has PodGroups of scheduling.sigs.dev, .*'}]
- delete: customresourcedefinitions.apiextensions.k8s.io/podgroups.scheduling.sigs.dev
- expect: [*noHint]
