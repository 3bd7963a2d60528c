apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$dir/containerd.sock
clusterDNS: [10.88.0.1]
clusterDomain: cluster.local
resolvConf: ""
# Nothing outside the test's network namespace can call it.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
# It shares the machine, and so manages none of it.
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
# How soon a changed Secret reaches a pod.
syncFrequency: 10s
