# One job of each kind: 10 pods.
apiVersion: v1
kind: List
items:
- apiVersion: batch.volcano.sh/v1alpha1
  kind: Job
  metadata: {name: volcano}
  spec:
    plugins: {svc: [], ssh: [], env: []}
    tasks:
    - name: worker
      replicas: 2
      template: &template
        spec:
          terminationGracePeriodSeconds: 0
          containers: [&container {name: main, image: "muster-sleeper:node-test", command: [/busybox, sleep, inf]}]
- apiVersion: kubeflow.org/v2beta1
  kind: MPIJob
  metadata: {name: mpi}
  spec:
    launcherCreationPolicy: WaitForWorkersReady
    mpiReplicaSpecs:
      Launcher: {replicas: 1, template: *template}
      Worker: {replicas: 2, template: *template}
- apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  metadata: {name: pytorch}
  spec:
    pytorchReplicaSpecs:
      Master: {replicas: 1, template: {spec: {containers: [{<<: *container, name: pytorch}]}}}
- apiVersion: kubeflow.org/v1
  kind: TFJob
  metadata: {name: tf}
  spec:
    tfReplicaSpecs:
      Worker: {replicas: 2, template: {spec: {containers: [{<<: *container, name: tensorflow}]}}}
- apiVersion: kubeflow.org/v1
  kind: PaddleJob
  metadata: {name: paddle}
  spec:
    paddleReplicaSpecs:
      Worker: {replicas: 2, template: {spec: {containers: [{<<: *container, name: paddle}]}}}
