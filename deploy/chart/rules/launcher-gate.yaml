cluster:
- {apiGroups: [""], resources: [events], verbs: [get, create, update]}
- {apiGroups: [""], resources: [pods], verbs: [list]}
- {apiGroups: [batch], resources: [jobs], verbs: [patch]}
- {apiGroups: [kubeflow.org], resources: [mpijobs], verbs: [get]}
# Its webhook, which its ClusterRole owns so that the two go together.
- {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], resourceNames: [muster-launcher-gate], verbs: [create, patch]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: [muster-launcher-gate], verbs: [get]}
namespace:
- {apiGroups: [""], resources: [secrets], resourceNames: [muster-launcher-gate-webhook], verbs: [get, create, patch, update]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [muster-gate], verbs: [get, update]}
