about: Preferred affinity draws a gang to a pod, preferred anti-affinity spreads one, and neither keeps a member from running.
steps:
- nodes: [{name: a, has: {cpu: 4}}, {name: b, has: {cpu: 4}}, {name: c, has: {cpu: 8}}]
- create: {apiVersion: v1, kind: Pod, metadata: {name: cache, labels: {app: cache}}, spec: {nodeName: c, containers: [{name: main, image: example.test/idle}]}}
- gang:
    name: near
    spec: {minMember: 2}
    roles:
    - name: worker
      replicas: 2
      needs: {cpu: 1}
      spec:
        affinity:
          podAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 10, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}}
- gang:
    name: apart
    spec: {minMember: 4}
    roles:
    - name: worker
      replicas: 4
      needs: {cpu: 1}
      spec:
        affinity:
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 10, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {gang: apart}}}}
- expect: [{pods: gang=near, bound: 2, within: [c]}, {pods: gang=apart, bound: 4, spread: 3}]
