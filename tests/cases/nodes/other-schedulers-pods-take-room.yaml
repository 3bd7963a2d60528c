about: A pod that Muster did not place takes room like any other, until it finishes.
steps:
- nodes: [{name: a, has: {cpu: 4}}]
- create: {apiVersion: v1, kind: Pod, metadata: {name: foreign, labels: {app: foreign}}, spec: {nodeName: a, containers: [{name: main, image: example.test/idle, resources: {limits: {cpu: 3}}}]}}
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {cpu: 1}}]}
- expect: [{pods: gang=g, bound: 0, says: '.*room for 1 of the 2 pods.*'}, {pods: app=foreign, running: 1}]
- pods: {match: app=foreign, become: Succeeded}
- expect: [{pods: gang=g, bound: 2}]
