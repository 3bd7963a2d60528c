cluster:
- {apiGroups: [""], resources: [events], verbs: [get, create, update]}
- {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get, patch, delete]}
- {apiGroups: [batch.volcano.sh], resources: [jobs/status, jobs/finalizers], verbs: [patch, update]}
- {apiGroups: [kubeflow.org], resources: [mpijobs, paddlejobs, pytorchjobs, tfjobs], verbs: [get, delete]}
- apiGroups: [kubeflow.org]
  resources: [mpijobs/status, paddlejobs/status, pytorchjobs/status, tfjobs/status, mpijobs/finalizers, paddlejobs/finalizers, pytorchjobs/finalizers, tfjobs/finalizers]
  verbs: [patch, update]
- {apiGroups: [bus.volcano.sh], resources: [commands], verbs: [delete]}
# What jobs are made of.
- {apiGroups: [""], resources: [pods], verbs: [get, list, create, delete]}
- {apiGroups: [""], resources: [services, configmaps, secrets], verbs: [get, create, update, delete]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, create]}
- {apiGroups: [batch], resources: [jobs], verbs: [get, create, patch, update, delete]}
- {apiGroups: [batch], resources: [jobs/status], verbs: [update]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, create, delete]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, create, update, delete]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [get, create, update, delete]}
# To learn whether a pod's node is alive.
- {apiGroups: [""], resources: [nodes], verbs: [get]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get]}
# To learn which CRDs Muster installed.
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list]}
# Its webhooks, which have the API server check a job's pod templates in a dry run.
- {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get]}
- {apiGroups: [""], resources: [podtemplates], verbs: [create]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [muster-job-controller]
  # It deletes none, but OpenShift asks for that right of whoever changes an object's owner.
  verbs: [create, patch, delete]
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: [muster-job-controller], verbs: [get]}
namespace:
- {apiGroups: [""], resources: [secrets], resourceNames: [muster-job-controller-webhook], verbs: [get, create, patch, update]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [muster-jobs], verbs: [get, update]}
