# PyTorch on two nodes, after an initializer has fetched the data set. It needs Kubeflow Trainer and the JobSet controller.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainingRuntime
metadata:
  name: torch-gang
  labels:
    trainer.kubeflow.org/framework: torch
spec:
  mlPolicy:
    torch: {}
  podGroupPolicy:
    volcano: {}
  template:
    metadata:
      annotations:
        scheduling.volcano.sh/queue-name: default
    spec:
      replicatedJobs:
      - name: dataset-initializer
        template:
          metadata:
            labels:
              trainer.kubeflow.org/trainjob-ancestor-step: dataset-initializer
          spec:
            template:
              spec:
                schedulerName: volcano # Trainer does not set it
                containers:
                - name: dataset-initializer
                  image: fetch # your image
                  resources:
                    limits: {cpu: 2, memory: 8Gi}
      - name: node
        dependsOn: [{name: dataset-initializer, status: Complete}]
        template:
          metadata:
            labels:
              trainer.kubeflow.org/trainjob-ancestor-step: trainer
          spec:
            template:
              spec:
                schedulerName: volcano
                containers:
                - name: node
                  image: train # your image, with PyTorch
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: finetune
spec:
  runtimeRef: {kind: TrainingRuntime, name: torch-gang}
  trainer:
    numNodes: 2
    command: [torchrun, train.py]
    resourcesPerNode:
      limits: {cpu: 16, memory: 64Gi, nvidia.com/gpu: 8}
