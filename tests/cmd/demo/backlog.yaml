# More work than the demo's 32 GPUs can take at once, for the page to show.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: language}
spec: {weight: 3}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: vision}
spec: {weight: 1, capability: {nvidia.com/gpu: 12}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: pretrain}
spec:
  queue: language
  tasks:
  - name: worker
    replicas: 2
    template:
      metadata: {annotations: {muster-sandbox/ready-after: 10s, muster-sandbox/succeed-after: 2m}}
      spec: {restartPolicy: Never, containers: [{name: main, image: train, resources: {limits: {nvidia.com/gpu: 8}}}]}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: detector}
spec:
  queue: vision
  tasks:
  - name: worker
    replicas: 3
    template:
      metadata: {annotations: {muster-sandbox/ready-after: 5s, muster-sandbox/succeed-after: 1m}}
      spec: {restartPolicy: Never, containers: [{name: main, image: train, resources: {limits: {nvidia.com/gpu: 4}}}]}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: finetune}
spec:
  queue: language
  tasks:
  - name: worker
    replicas: 2
    template:
      metadata: {annotations: {muster-sandbox/ready-after: 10s, muster-sandbox/succeed-after: 10m}}
      spec: {restartPolicy: Never, containers: [{name: main, image: train, resources: {limits: {nvidia.com/gpu: 8}}}]}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: segment}
spec:
  queue: vision
  tasks:
  - name: worker
    replicas: 2
    template:
      metadata: {annotations: {muster-sandbox/ready-after: 5s, muster-sandbox/succeed-after: 10m}}
      spec: {restartPolicy: Never, containers: [{name: main, image: train, resources: {limits: {nvidia.com/gpu: 4}}}]}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: too-large}
spec:
  queue: language
  tasks:
  - name: worker
    replicas: 6
    template:
      metadata: {annotations: {muster-sandbox/ready-after: 10s, muster-sandbox/succeed-after: 10m}}
      spec: {restartPolicy: Never, containers: [{name: main, image: train, resources: {limits: {nvidia.com/gpu: 8}}}]}
