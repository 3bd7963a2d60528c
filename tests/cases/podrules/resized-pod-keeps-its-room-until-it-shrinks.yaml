about: A pod that is resized in place takes the larger of its sizes until the kubelet reports the new one.
steps:
- nodes: [{name: a, has: {cpu: 4}}]
- gang: {name: old, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 4}}]}
- expect: [{pods: gang=old, running: 1}]
- patch:
    object: pods/old-worker-0
    subresource: status
    with: {status: {containerStatuses: [{name: main, state: {running: {}}, allocatedResources: {cpu: 4}, resources: {requests: {cpu: 4}}}]}}
- patch:
    object: pods/old-worker-0
    subresource: resize
    with: {spec: {containers: [{name: main, resources: {requests: {cpu: 2}, limits: {cpu: 2}}}]}}
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {cpu: 1}}]}
- expect: [{pods: gang=g, bound: 0, says: '.*insufficient free cpu.*'}]
- patch:
    object: pods/old-worker-0
    subresource: status
    with: {status: {containerStatuses: [{name: main, state: {running: {}}, allocatedResources: {cpu: 2}, resources: {requests: {cpu: 2}}}]}}
- expect: [{pods: gang=g, bound: 2}]
