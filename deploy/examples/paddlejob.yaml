# Collective training on two workers. It gets no pod until the PodGroup is admitted.
# The muster-sandbox/ annotation scripts the sandbox's stand-in kubelet; a real cluster ignores it.
apiVersion: kubeflow.org/v1
kind: PaddleJob
metadata:
  name: resnet
spec:
  paddleReplicaSpecs:
    Worker:
      replicas: 2
      restartPolicy: OnFailure
      template:
        metadata:
          annotations:
            muster-sandbox/succeed-after: 4s
        spec:
          containers:
          - name: paddle
            image: resnet # your image, with PaddlePaddle
            command: [python, -m, paddle.distributed.launch, train.py]
            resources:
              limits: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 4}
