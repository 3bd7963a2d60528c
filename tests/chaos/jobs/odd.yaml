- {apiVersion: v1, kind: Namespace, metadata: {name: odd}}
- {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: odd-quantity}, spec: {weight: 1, capability: {memory: "1e9.5"}}}
- {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {namespace: odd, name: quantity}, spec: {minMember: 1, minResources: {memory: "1e9.5"}}}
{{- range $name, $time := .}}
- apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  metadata: {namespace: odd, name: time-{{$name}}}
  spec: {minMember: 1}
  status: {conditions: [{type: Note, status: "True", lastTransitionTime: "{{$time}}"}]}
- apiVersion: kubeflow.org/v2beta1
  kind: MPIJob
  metadata: {namespace: odd, name: time-{{$name}}}
  spec: {mpiReplicaSpecs: {Launcher: {replicas: 1, template: {spec: {containers: [{name: main, image: example.test/train}]}}}}}
  status: {startTime: "{{$time}}"}
- apiVersion: batch.volcano.sh/v1alpha1
  kind: Job
  metadata: {namespace: odd, name: time-{{$name}}}
  spec: {tasks: [{name: worker, replicas: 1, template: {spec: {containers: [{name: main, image: example.test/train}]}}}]}
  status: {state: {lastTransitionTime: "{{$time}}"}}
{{- end}}
- apiVersion: kubeflow.org/v2beta1
  kind: MPIJob
  metadata: {namespace: odd, name: port}
  spec:
    launcherCreationPolicy: WaitForWorkersReady
    mpiReplicaSpecs:
      Launcher: {replicas: 1, template: {spec: {containers: [{name: main, image: example.test/train, readinessProbe: {tcpSocket: {port: 22222222222}}}]}}}
- apiVersion: kubeflow.org/v1
  kind: TFJob
  metadata: {namespace: odd, name: quantity}
  spec:
    tfReplicaSpecs:
      Worker: {replicas: 1, template: {spec: {containers: [{name: tensorflow, image: example.test/train, resources: {limits: {memory: "1e9.5"}}}]}}}
