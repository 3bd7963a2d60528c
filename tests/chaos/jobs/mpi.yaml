- apiVersion: kubeflow.org/v2beta1
  kind: MPIJob
  metadata: {name: {{.Name}}}
  spec:
    launcherCreationPolicy: WaitForWorkersReady
    runPolicy: {suspend: true}
    mpiReplicaSpecs:
      Launcher:
        replicas: 1
        template:
          metadata: {labels: { {{template "labels" .}}, chaos/launcher: "true"}}
          spec: {containers: [{name: launcher, image: example.test/train, resources: {limits: {cpu: 1}}}]}
      Worker: {replicas: {{.Workers}}, template: {{template "template" .}}}
