# A driver, and four executors that it creates once it runs.
# It needs spark-operator with controller.batchScheduler.enable, and a service account that may create pods.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: features
spec:
  batchScheduler: volcano
  batchSchedulerOptions:
    queue: default
  type: Python
  mode: cluster
  sparkVersion: 4.0.0
  image: features # your image, with Spark
  mainApplicationFile: local:///app/features.py
  driver:
    serviceAccount: spark-operator-spark
    cores: 2
    memory: 4g
  executor:
    instances: 4
    cores: 8
    memory: 32g
