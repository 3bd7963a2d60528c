cluster:
- {apiGroups: [""], resources: [nodes, pods, namespaces, limitranges, persistentvolumeclaims, persistentvolumes, resourcequotas], verbs: [list, watch]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
- {apiGroups: [apps], resources: [replicasets, statefulsets, daemonsets], verbs: [list, watch]}
- {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [list, watch]}
- {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
- {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- {apiGroups: [resource.k8s.io], resources: [resourceclaims, resourceslices, deviceclasses, devicetaintrules], verbs: [list, watch]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses, podgroups], verbs: [list, watch]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses, csidrivers, csinodes, csistoragecapacities, volumeattachments], verbs: [list, watch]}
- {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [list, watch]}
- {apiGroups: [bus.volcano.sh], resources: [commands], verbs: [list, watch]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups, queues], verbs: [list, watch]}
- {apiGroups: [topology.volcano.sh], resources: [hypernodes], verbs: [list, watch]}
- {apiGroups: [kubeflow.org], resources: [mpijobs, paddlejobs, pytorchjobs, tfjobs], verbs: [list, watch]}
namespace:
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [muster-watcher], verbs: [get, update]}
