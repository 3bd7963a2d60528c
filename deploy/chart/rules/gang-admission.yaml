cluster:
- {apiGroups: [""], resources: [events], verbs: [get, create, update]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [get, create, patch, delete]}
- {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get, create, patch]}
- {apiGroups: [scheduling.volcano.sh], resources: [queues/status], verbs: [patch]}
- {apiGroups: [scheduling.k8s.io], resources: [podgroups], verbs: [get]}
- {apiGroups: [scheduling.k8s.io], resources: [podgroups/status], verbs: [patch]}
- {apiGroups: [bus.volcano.sh], resources: [commands], verbs: [get, delete]}
# A plain pod gets the name of its automatic PodGroup, whose size is an annotation of the pod's controller.
# A bound pod gets the record of its charge, where its Binding has not left the right one.
- {apiGroups: [""], resources: [pods], verbs: [patch]}
- {apiGroups: [apps], resources: [replicasets, statefulsets, daemonsets], verbs: [get]}
- {apiGroups: [batch], resources: [jobs], verbs: [get]}
- {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get]}
namespace:
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [muster-admission], verbs: [get, update]}
