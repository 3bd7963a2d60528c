about: Closing cascades to children, which open again with their parent unless they were closed themselves.
steps:
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: lab}, spec: {weight: 1}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: $each}, spec: {weight: 1, parent: lab}}
  each: [busy, idle]
- gang: {name: g, spec: {minMember: 1, queue: busy}, roles: [{name: worker, replicas: 1}]}
- expect: [{pods: gang=g, bound: 1}]
- create: {apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: close-$each}, action: CloseQueue, target: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, name: $each, uid: any}}
  each: [lab, root]
- expect:
  - {object: &lab queues.scheduling.volcano.sh/lab, path: .status.state, matches: Closed}
  - {object: &busy queues.scheduling.volcano.sh/busy, path: .status.state, matches: Closing}
  - {object: &idle queues.scheduling.volcano.sh/idle, path: .status.state, matches: Closed}
  - {object: queues.scheduling.volcano.sh/root, path: .status.state, matches: Open}
  - {object: commands.bus.volcano.sh, path: '.items[*].metadata.name', matches: ''}
- pods: {match: gang=g, become: Gone}
- delete: podgroups.scheduling.volcano.sh/g
- expect: [{object: *busy, path: .status.state, matches: Closed}]
- create: {apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: close-idle}, action: CloseQueue, target: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, name: idle, uid: any}}
- create: {apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: open-lab}, action: OpenQueue, target: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, name: lab, uid: any}}
- expect: [{object: *lab, path: .status.state, matches: Open}, {object: *busy, path: .status.state, matches: Open}]
- hold: [{object: *idle, path: .status.state, matches: Closed}]
  seconds: 1
