# A sound tenant with objects of every watched kind. Each test spoils some of their fields.
# $NAME stands for the UID of the job of that name.
items:
- &node
  apiVersion: v1
  kind: Node
  metadata: {name: a, labels: {kubernetes.io/hostname: a, zone: a, rack: a}}
  status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 8}}
- {<<: *node, metadata: {name: b, labels: {kubernetes.io/hostname: b, zone: a, rack: b}}}
- {<<: *node, metadata: {name: c, labels: {kubernetes.io/hostname: c, zone: a, rack: c}}, status: {allocatable: {cpu: 16, pods: 110}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: odd, labels: {team: a}}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: budget, namespace: odd}, spec: {selector: {matchLabels: {app: a}}}, status: {disruptionsAllowed: 1, observedGeneration: 9}}
- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: podgroups.example.test}}
- apiVersion: topology.volcano.sh/v1alpha1
  kind: HyperNode
  metadata: {name: leaf}
  spec: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: "^[ab]$"}}}, {type: Node, selector: {labelMatch: {matchLabels: {rack: a}}}}]}
- {apiVersion: topology.volcano.sh/v1alpha1, kind: HyperNode, metadata: {name: spine}, spec: {tier: 2, members: [{type: HyperNode, selector: {exactMatch: {name: leaf}}}]}}
- {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {capability: {cpu: 30}, guarantee: {resource: {cpu: 4}}}, status: {state: Open}}
- {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: sub}, spec: {parent: team, deserved: {nvidia.com/gpu: 8}}, status: {allocated: {cpu: 1}}}

- {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disks}, provisioner: disks, volumeBindingMode: WaitForFirstConsumer}
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disks}, spec: {storageCapacity: true}}
- {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: disks, allocatable: {count: 3}}]}}
- {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: space, namespace: odd}, storageClassName: disks, capacity: 1Ti, nodeTopology: {}}
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: attached}, spec: {nodeName: a, source: {persistentVolumeName: disk}}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk}
  spec: {storageClassName: disks, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: disks, volumeHandle: a}}
  status: {phase: Available}
- &claim
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, namespace: odd}
  spec: {storageClassName: disks, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- {<<: *claim, metadata: {name: more, namespace: odd}}

- {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpus}, spec: {selectors: [{cel: {expression: "device.driver == 'gpus'"}}]}}
- {apiVersion: resource.k8s.io/v1, kind: DeviceTaintRule, metadata: {name: rule}, spec: {deviceSelector: {device: b}, taint: {key: a, effect: NoSchedule, timeAdded: "2030-01-01T00:00:00Z"}}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: counters}
  spec: {driver: gpus, nodeName: a, pool: {name: a, resourceSliceCount: 2}, sharedCounters: [{name: a, counters: {memory: {value: 80Gi}}}]}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: devices}
  spec:
    driver: gpus
    nodeName: a
    pool: {name: a, resourceSliceCount: 2}
    devices:
    - name: a
      allowMultipleAllocations: true
      capacity: {memory: {value: 80Gi, requestPolicy: {default: 1Gi, validRange: {min: 1Gi, step: 1Gi}}}}
      consumesCounters: [{counterSet: a, counters: {memory: {value: 40Gi}}}]
    - {name: b}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {name: card, namespace: odd}
  spec: {devices: {requests: [{name: a, exactly: {deviceClassName: gpus, allocationMode: ExactCount, count: 1, capacity: {requests: {memory: 2Gi}}}}]}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {name: taken, namespace: odd}
  status: {allocation: {allocationTimestamp: "2030-01-01T00:00:00Z", devices: {results: [{driver: gpus, pool: a, device: a, shareID: a, consumedCapacity: {memory: 1Gi}}]}}}

# A gang that runs, one that has claims, and one that wants their room.
- apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  metadata: {name: runs, namespace: odd}
  spec: {minMember: 1, queue: team, minResources: {cpu: 1}}
  status: {phase: Running, conditions: [{type: Note, status: "True", lastTransitionTime: "2030-01-01T00:00:00Z"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: runs-0, namespace: odd, labels: {app: a}, annotations: {scheduling.k8s.io/group-name: runs}}
  spec: {schedulerName: volcano, nodeName: b, activeDeadlineSeconds: 600, containers: &gpus [{name: main, resources: {requests: {cpu: 1, nvidia.com/gpu: 8}}}]}
  status: &running {phase: Running, conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2030-01-01T00:00:00Z"}, {type: Ready, status: "True"}]}
- {apiVersion: v1, kind: Pod, metadata: {name: foreign, namespace: odd, labels: {app: b}}, spec: {nodeName: a, containers: &small [{name: main, image: a, resources: {requests: {cpu: 1}}}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: plain, namespace: odd}, spec: {schedulerName: volcano, containers: *small}}
- {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: claims, namespace: odd}, spec: {minMember: 1, queue: sub}}
- apiVersion: v1
  kind: Pod
  metadata: {name: claims-0, namespace: odd, annotations: {scheduling.k8s.io/group-name: claims}}
  spec:
    schedulerName: volcano
    containers: *small
    resourceClaims: [{name: a, resourceClaimName: card}]
    volumes: [{name: a, persistentVolumeClaim: {claimName: data}}, {name: b, persistentVolumeClaim: {claimName: more}}]
- apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  metadata: {name: wants, namespace: odd, annotations: {volcano.sh/task-topology-affinity: worker}}
  spec:
    minMember: 2
    minTaskMember: {worker: 2}
    queue: team
    priorityClassName: high
    networkTopology: {mode: hard, highestTierAllowed: 2}
    subGroupPolicy: [{name: a, subGroupSize: 2, minSubGroups: 1, matchLabelKeys: [app], networkTopology: {mode: hard, highestTierAllowed: 1}}]
- apiVersion: v1
  kind: Pod
  metadata: {name: wants-0, namespace: odd, labels: {app: c}, annotations: &wants {scheduling.k8s.io/group-name: wants, volcano.sh/task-spec: worker}}
  spec: &picky
    schedulerName: volcano
    containers: *gpus
    tolerations: [{key: a, operator: Exists}]
    topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: &own {matchLabels: {app: c}}}]
    affinity:
      nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: zone, operator: In, values: [a]}]}}]}
      podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: *own}}]}
      podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: *own}]}
- {apiVersion: v1, kind: Pod, metadata: {name: wants-1, namespace: odd, labels: {app: c}, annotations: *wants}, spec: *picky}

# Jobs, whose templates no API server has checked.
- apiVersion: batch.volcano.sh/v1alpha1
  kind: Job
  metadata: {name: vc, namespace: odd}
  spec:
    minAvailable: 3
    ttlSecondsAfterFinished: 60
    plugins: {svc: [], mpi: [--master=boss], pytorch: [--master=boss]}
    policies: [{event: PodFailed, action: RestartJob, timeout: 10s}]
    tasks:
    - {name: worker, replicas: 1, template: {spec: {containers: *small}}}
    - name: boss
      replicas: 2
      dependsOn: {name: [worker]}
      partitionPolicy: {totalPartitions: 2, partitionSize: 1}
      template: {metadata: {labels: {app: d}}, spec: {<<: *picky, containers: *small}}
  status: {state: {phase: Running, lastTransitionTime: "2030-01-01T00:00:00Z"}, conditions: [{status: Pending, lastTransitionTime: "2030-01-01T00:00:00Z"}]}
- apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  metadata: {name: vc, namespace: odd, ownerReferences: &vc [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: vc, uid: $vc, controller: true}]}
  spec: {minMember: 3, queue: sub}
- apiVersion: v1
  kind: Pod
  metadata: {name: vc-worker-0, namespace: odd, ownerReferences: *vc, annotations: {scheduling.k8s.io/group-name: vc, volcano.sh/task-spec: worker}}
  spec: &member {schedulerName: volcano, containers: *small}
- {apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: order, namespace: odd}, action: SyncJob, target: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: vc, uid: $vc}}
- apiVersion: kubeflow.org/v2beta1
  kind: MPIJob
  metadata: {name: mpi, namespace: odd}
  spec:
    launcherCreationPolicy: WaitForWorkersReady
    runPolicy: {schedulingPolicy: {minResources: {cpu: 2}}}
    mpiReplicaSpecs: {Launcher: {template: {spec: {<<: *picky, containers: *small}}}, Worker: {replicas: 1, template: {spec: *member}}}
  status: &started {startTime: "2030-01-01T00:00:00Z", conditions: [{type: Running, status: "True", lastTransitionTime: "2030-01-01T00:00:00Z"}]}
- apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  metadata: {name: mpi, namespace: odd, ownerReferences: &mpi [{apiVersion: kubeflow.org/v2beta1, kind: MPIJob, name: mpi, uid: $mpi, controller: true}]}
  spec: {minMember: 2, queue: sub}
- {apiVersion: v1, kind: Pod, metadata: {name: mpi-worker-0, namespace: odd, ownerReferences: *mpi, annotations: {scheduling.k8s.io/group-name: mpi}}, spec: *member, status: *running}
- {apiVersion: batch/v1, kind: Job, metadata: {name: mpi-launcher, namespace: odd, ownerReferences: *mpi}, spec: {suspend: true}}
- apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  metadata: {name: torch, namespace: odd}
  spec:
    runPolicy: &policy {activeDeadlineSeconds: 600, ttlSecondsAfterFinished: 60, backoffLimit: 1}
    elasticPolicy: {minReplicas: 1, maxReplicas: 2}
    pytorchReplicaSpecs: {Worker: {replicas: 2, template: {spec: {containers: [{name: pytorch}]}}}}
  status: *started
- apiVersion: v1
  kind: Pod
  metadata: {name: torch-worker-0, namespace: odd, ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: torch, uid: $torch, controller: true}]}
  spec: {nodeName: a, containers: *small}
  status: *running
- apiVersion: kubeflow.org/v1
  kind: TFJob
  metadata: {name: tf, namespace: odd}
  spec: {runPolicy: *policy, tfReplicaSpecs: {Chief: &tf {template: {spec: {containers: [{name: tensorflow}]}}}, Worker: *tf}}
  status: *started
- apiVersion: kubeflow.org/v1
  kind: PaddleJob
  metadata: {name: paddle, namespace: odd}
  spec: {runPolicy: *policy, paddleReplicaSpecs: {Master: &paddle {template: {spec: {containers: [{name: paddle}]}}}, Worker: *paddle}}
