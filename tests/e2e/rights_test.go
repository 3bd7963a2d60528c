package e2e_test

import (
	"bytes"
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/muster-scheduler/muster/tests/sandbox"
)

const confidential = "hunter2-is-confidential"

// workloadsWithSecrets has the word wherever people put passwords, kubectl's copy of the manifest included.
const workloadsWithSecrets = `
- create: {apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: WORD}}
- create:
    apiVersion: v1
    kind: Pod
    metadata:
      name: plain
      labels: {app: plain}
      annotations: &copy {kubectl.kubernetes.io/last-applied-configuration: '{"env": "WORD"}'}
    spec: &spec
      schedulerName: volcano
      volumes: [{name: token, secret: {secretName: token}}]
      initContainers: [{name: fetch, image: example.test/fetch, env: [{name: TOKEN, value: WORD}]}]
      containers:
      - name: main
        image: example.test/main
        command: [train, WORD]
        args: [--token=WORD]
        env: [{name: TOKEN, value: WORD}, {name: OTHER, valueFrom: {secretKeyRef: {name: token, key: token}}}]
        livenessProbe: {exec: {command: [check, WORD]}}
- create:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    metadata: {name: mpi, annotations: *copy}
    spec:
      mpiReplicaSpecs:
        Launcher: {replicas: 1, template: &template {metadata: {labels: {app: mpi}}, spec: *spec}}
        Worker: {replicas: 1, template: *template}
- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: batch, annotations: *copy}
    spec: {tasks: [{name: worker, replicas: 1, template: {spec: *spec}}]}
- expect: [{pods: app=plain, running: 1}, {pods: app=mpi, running: 2}]
`

func TestLogKeepsSecrets(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.play(oneNode + strings.ReplaceAll(workloadsWithSecrets, "WORD", confidential))
	log := c.export()
	if !bytes.Contains(log, []byte("mpi-worker-0")) {
		t.Fatal("the log does not have the pods")
	}
	for _, form := range []string{confidential, base64.StdEncoding.EncodeToString([]byte(confidential)), "PRIVATE KEY"} {
		if bytes.Contains(log, []byte(form)) {
			t.Errorf("the log has %q", form)
		}
	}

	config, err := sandbox.LoadKubeconfig(c.KubeconfigOf("watcher"))
	c.must(err)
	if _, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("the watcher's list of Secrets ended with %v, want it forbidden", err)
	}

	stranger := c.Command(t.Context(), "muster", "export")
	server, _, _ := strings.Cut(c.NATSURL, "?")
	stranger.Env = append(stranger.Env, "MUSTER_NATS_URL="+server+"?ca="+filepath.Join(c.Certificates().Of("reader"), "ca.crt"))
	output, err := stranger.CombinedOutput()
	c.expectComplaint(string(output), err, "connecting to NATS")
}
