cluster:
# To see whether Volcano is running.
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [volcano, vc-controller-manager], verbs: [list, watch]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
namespace:
- {apiGroups: [""], resources: [configmaps], resourceNames: [muster-pause], verbs: [list, watch]}
# RBAC cannot narrow a create to a name. Each service's own file lets it keep its own lease.
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
