cluster:
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations, validatingadmissionpolicies, validatingadmissionpolicybindings]
  verbs: [list, delete]
# It deletes only the allocator's stand-ins, which are in the namespaces of their jobs.
- {apiGroups: [""], resources: [pods], verbs: [list, delete]}
- {apiGroups: [batch], resources: [jobs], verbs: [list, patch]}
- {apiGroups: [kubeflow.org], resources: [mpijobs], verbs: [list]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
namespace:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [delete]}
- {apiGroups: [""], resources: [secrets], verbs: [list, delete]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [muster-pause], verbs: [delete]}
