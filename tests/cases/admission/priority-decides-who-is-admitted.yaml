about: Freed quota goes to the waiting group of the highest priority, not to the oldest.
steps:
- create: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1000}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {weight: 1, capability: {cpu: 2}}}
- gang: {name: first, spec: &all {minMember: 1, queue: team, minResources: {cpu: 2}}}
- expect: [{group: first, phase: Inqueue}]
- gang: {name: old, spec: *all}
- gang: {name: urgent, spec: {minMember: 1, queue: team, minResources: {cpu: 2}, priorityClassName: urgent}}
- expect: [{group: old, phase: Pending}, {group: urgent, phase: Pending}]
- delete: podgroups.scheduling.volcano.sh/first
- expect: [{group: urgent, phase: Inqueue}, {group: old, phase: Pending}]
