cluster:
- {apiGroups: [""], resources: [events], verbs: [get, create, update]}
- {apiGroups: [""], resources: [pods], verbs: [list]}
- {apiGroups: [batch], resources: [jobs], verbs: [get, patch]}
# Kubernetes lets a policy read only what its author may list.
- {apiGroups: [kubeflow.org], resources: [mpijobs], verbs: [get, list]}
# Its webhook and policy, which its ClusterRole owns so that they go together.
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames: [muster-launcher-gate]
  # It deletes none, but OpenShift asks for that right of whoever changes an object's owner.
  verbs: [get, create, patch, delete]
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: [muster-launcher-gate], verbs: [get]}
namespace:
- {apiGroups: [""], resources: [secrets], resourceNames: [muster-launcher-gate-webhook], verbs: [get, create, patch, update]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [muster-gate], verbs: [get, update]}
