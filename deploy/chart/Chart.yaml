apiVersion: v2
name: muster
description: An event-driven gang scheduler for distributed training, under Volcano's APIs
type: application
# `make dist` and `make image` take their VERSION from here.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [scheduler, gang-scheduling, volcano, kubeflow, mpi, gpu]
annotations:
  licenses: Apache-2.0
