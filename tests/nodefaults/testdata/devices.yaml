apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: {{.Pool}}}
spec: {}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: nic}
spec: {spec: {devices: {requests: [{name: nic, exactly: {deviceClassName: {{.Pool}}}}]}}}
{{- range .Nodes}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: {{$.Pool}}-{{.}}}
spec:
  driver: nic.example.test
  nodeName: {{$.Pool}}-{{.}}
  pool: {name: {{$.Pool}}-{{.}}, generation: 1, resourceSliceCount: 1}
  devices: [{name: nic-0}]
{{- end}}
