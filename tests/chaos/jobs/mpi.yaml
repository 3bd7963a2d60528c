- apiVersion: kubeflow.org/v2beta1
  kind: MPIJob
  metadata: {name: {{.Name}}}
  spec:
    launcherCreationPolicy: {{if .Gated}}WaitForWorkersReady{{else}}AtStartup{{end}}
    runPolicy: {suspend: true}
    mpiReplicaSpecs:
      Launcher:
        replicas: 1
        template:
          metadata: {labels: { {{template "labels" .}}{{if .Gated}}, chaos/launcher: "true"{{end}} }}
          spec: {containers: [{name: launcher, image: example.test/train, resources: {limits: {cpu: 1}}}]}
      Worker: {replicas: {{if .Gated}}{{.Workers}}{{else}}{{dec .Workers}}{{end}}, template: {{template "template" .}}}
