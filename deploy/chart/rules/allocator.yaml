cluster:
- {apiGroups: [""], resources: [events], verbs: [get, create, update]}
# It creates only stand-ins for autoscalers, and deletes only those and the pods of a placement that it rolls back.
- {apiGroups: [""], resources: [pods], verbs: [get, list, create, delete]}
- {apiGroups: [""], resources: [pods/binding, pods/eviction], verbs: [create]}
# It reads a node before it evicts a pod for that node's fault.
- {apiGroups: [""], resources: [nodes], verbs: [get]}
- {apiGroups: [""], resources: [pods/status], verbs: [patch]}
- {apiGroups: [scheduling.volcano.sh, scheduling.k8s.io], resources: [podgroups], verbs: [get]}
# It reads the templates of members that have no pod yet, and creates a pod of each in a dry run.
- {apiGroups: [kubeflow.org], resources: [mpijobs], verbs: [get]}
- {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get]}
- {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, patch]}
- {apiGroups: [""], resources: [persistentvolumes], verbs: [get, update]}
- {apiGroups: [resource.k8s.io], resources: [deviceclasses], verbs: [get]}
- {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, update]}
- {apiGroups: [resource.k8s.io], resources: [resourceclaims/status, resourceclaims/binding], verbs: [patch, update]}
namespace:
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [muster-allocator], verbs: [get, update]}
