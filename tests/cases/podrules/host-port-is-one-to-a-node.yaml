about: Members with a host port need a node each, and wait for the pod that has the port on one.
steps:
- nodes: [{name: a}, {name: b}]
- gang:
    name: old
    spec: {minMember: 1}
    roles: [{name: worker, replicas: 1, spec: &port {containers: [{name: main, image: example.test/idle, ports: [{containerPort: 22, hostPort: 2222}]}]}}]
- expect: [{pods: gang=old, running: 1}]
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, spec: *port}]}
- expect: [{pods: gang=g, bound: 0, says: '.*2 with a host port in use.*'}]
- pods: {match: gang=old, become: Succeeded}
- expect: [{pods: gang=g, bound: 2, spread: 2}]
