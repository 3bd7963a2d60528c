package blueprint

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/jobkind"
)

// TestVolcanoJobs draws the jobs in testdata. Kubeflow's kinds are compared with their operators in tests/.
//
//	job (a manifest follows)      group      companions      pod|containers task=NAME index=N
func TestVolcanoJobs(t *testing.T) {
	var b *Blueprint
	datadriven.RunTest(t, "testdata/volcano", func(t *testing.T, data *datadriven.TestData) string {
		t.Helper()
		switch data.Cmd {
		case "job":
			b = draw(t, data.Input)
			return ""
		case "group":
			return show(t, b.Group)
		case "companions":
			return show(t, b.Companions())
		}
		var slot events.Slot
		data.ScanArgs(t, "task", &slot.Task)
		data.ScanArgs(t, "index", &slot.Index)
		if data.Cmd == "containers" {
			return show(t, b.Pod(slot).Spec.Containers)
		}
		return show(t, b.Pod(slot))
	})
}

func draw(t *testing.T, manifest string) *Blueprint {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("apiVersion: batch.volcano.sh/v1alpha1\nkind: Job\n"+manifest), object); err != nil {
		t.Fatal(err)
	}
	object.SetNamespace("ns")
	object.SetName("j")
	object.SetUID("uid")
	job, err := jobkind.Named(events.KindVolcano).Decode(object)
	if err != nil {
		t.Fatal(err)
	}
	return New(job, watcher.Project(object).(*events.Job), Progress{Version: 2, Retries: 1})
}

func show[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := yaml.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestKeysMakeAPair(t *testing.T) {
	for _, generate := range []func() (keyPair, error){newRSAKeys, newECDSAKeys} {
		keys, err := generate()
		if err != nil {
			t.Fatal(err)
		}
		signer, err := ssh.ParsePrivateKey(keys.private)
		if err != nil || !strings.HasPrefix(string(keys.public), string(ssh.MarshalAuthorizedKey(signer.PublicKey()))) {
			t.Errorf("%s is not the public half of the private key (%v)", keys.public, err)
		}
	}
}

func TestCheapestMinimumAgreesWithTryingEverySet(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		job, pods := &events.Job{}, 0
		for i := range 1 + dice.IntN(3) {
			task := events.Task{Name: fmt.Sprint(i), Replicas: dice.IntN(4)}
			task.Minimum = dice.IntN(task.Replicas + 1)
			task.Template.Needs.Requests = events.Resources{{Name: "cpu", Value: dice.Int64N(4)}, {Name: "gpu", Value: dice.Int64N(4)}}
			job.Tasks, pods = append(job.Tasks, task), pods+task.Replicas
		}
		job.Minimum = dice.IntN(pods + 1)
		for _, name := range []corev1.ResourceName{"cpu", "gpu"} {
			if got, want := cheapestMinimum(job).Get(name), leastOf(name, job.Tasks, job.Minimum, job.TaskMinimumsApply()); got != want {
				t.Fatalf("the least %s is %d, want %d, for %s", name, got, want, events.JSON(job))
			}
		}
	}
}

func leastOf(name corev1.ResourceName, tasks []events.Task, lacking int, ownMinimums bool) int64 {
	least := int64(1 << 40)
	if len(tasks) == 0 && lacking <= 0 {
		return 0
	}
	for count := 0; len(tasks) > 0 && count <= tasks[0].Replicas; count++ {
		if !ownMinimums || count >= tasks[0].Minimum {
			least = min(least, int64(count)*tasks[0].Template.Needs.Requests.Get(name)+leastOf(name, tasks[1:], lacking-count, ownMinimums))
		}
	}
	return least
}
