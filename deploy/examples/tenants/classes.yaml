# For each tenant's namespace: kubectl apply -n vision -f classes.yaml
apiVersion: v1
kind: ResourceQuota
metadata: {name: no-system-classes}
spec:
  hard: {pods: "0"}
  scopeSelector:
    matchExpressions:
    - {scopeName: PriorityClass, operator: In, values: [system-node-critical, system-cluster-critical, muster-critical]}
---
# The class "urgent" for 8 GPUs at a time. It then counts for a gang only if all its pods have it.
apiVersion: v1
kind: ResourceQuota
metadata: {name: urgent}
spec:
  hard: {requests.nvidia.com/gpu: "8"}
  scopeSelector:
    matchExpressions:
    - {scopeName: PriorityClass, operator: In, values: [urgent]}
