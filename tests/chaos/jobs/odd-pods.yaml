- {apiVersion: v1, kind: Namespace, metadata: {name: odd}}
{{- range $pod := 5}}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: odd, name: resources-{{$pod}}}
  spec:
    schedulerName: volcano
    # In another domain, each name would get a toleration, at a cost of seconds and gigabytes to the API server.
    containers: [{name: main, image: example.test/train, resources: {limits: { {{range $name := 6000}}kubernetes.io/{{$pod}}-{{$name}}: 1, {{end}} }}}]
{{- end}}
