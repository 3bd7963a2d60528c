# These policies bind the namespaces that have the label example.com/tenant. Tenants must not be able to edit their Namespace.
#
#   kubectl label namespace vision example.com/tenant=true
#   kubectl annotate namespace vision example.com/queues=vision,shared
#
# Every kind of job gets its queue through a PodGroup, so this one policy covers them all.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: tenant-queues}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [scheduling.volcano.sh, scheduling.k8s.io], apiVersions: ["*"], resources: [podgroups], operations: [CREATE, UPDATE]}
  variables:
  - name: allowed
    expression: namespaceObject.metadata.?annotations[?'example.com/queues'].orValue('').split(',')
  # The queue before and after the write. Kubernetes' own PodGroup names it by an annotation.
  - name: queues
    expression: >-
      [oldObject == null ? object : oldObject, object].map(group, request.resource.group == 'scheduling.k8s.io'
        ? group.metadata.?annotations[?'scheduling.volcano.sh/queue-name'].orValue('')
        : group.?spec.?queue.orValue('')).map(name, name == '' ? 'default' : name)
  validations:
  # A group that keeps its queue passes, since the status of Volcano's is no subresource.
  - expression: variables.queues[1] in variables.allowed || (oldObject != null && variables.queues[0] == variables.queues[1])
    messageExpression: "'this namespace may not use the queue ' + variables.queues[1]"
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: tenant-queues}
spec:
  policyName: tenant-queues
  validationActions: [Deny]
  matchResources:
    namespaceSelector: {matchExpressions: [{key: example.com/tenant, operator: Exists}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: tenant-pods}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}
  validations:
  - expression: oldObject != null || object.spec.?nodeName.orValue('') == ''
    message: a pod may not name its node, which would pass its queue by
    reason: Forbidden
  # Muster and the cluster's administrators are those who may write a Queue's status.
  - expression: >-
      oldObject == null ||
      object.metadata.?annotations[?'muster.sh/charge'].orValue('') == oldObject.metadata.?annotations[?'muster.sh/charge'].orValue('') ||
      authorizer.group('scheduling.volcano.sh').resource('queues').subresource('status').check('patch').allowed()
    message: only Muster may change the annotation muster.sh/charge
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: tenant-pods}
spec:
  policyName: tenant-pods
  validationActions: [Deny]
  matchResources:
    namespaceSelector: {matchExpressions: [{key: example.com/tenant, operator: Exists}]}
