package chaos

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"math/rand/v2"
	"strings"
	"text/template"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

//go:embed jobs
var manifestFiles embed.FS

var manifests = template.Must(template.New("").Funcs(template.FuncMap{"dec": func(n int) int { return n - 1 }}).ParseFS(manifestFiles, "jobs/*"))

// kind is a way in which users submit work.
type kind struct {
	manifest string
	// done is a JSONPath into the manifest's first object, which finds something once the job has succeeded.
	done string
	// resumed jobs have a launcher. They are created suspended and then resumed, as Kueue does.
	resumed bool
	// Gated is set if that launcher comes on top of the workers, and waits for them.
	Gated bool
	// restartsWhole is set if its policy replaces all pods when one is lost.
	restartsWhole bool
}

const kubeflowDone = `{.status.conditions[?(@.type=="Succeeded")].type}`

var (
	volcanoJob  = kind{manifest: "volcano.yaml", done: `{.status.conditions[?(@.status=="Completed")].status}`, restartsWhole: true}
	pyTorchJob  = kind{manifest: "pytorch.yaml", done: kubeflowDone}
	mpiJob      = kind{manifest: "mpi.yaml", done: kubeflowDone, resumed: true, Gated: true}
	eagerMPIJob = kind{manifest: "mpi.yaml", done: kubeflowDone, resumed: true}
	barePods    = kind{manifest: "pods.yaml", done: `{.status.succeeded}`}
	kinds       = []kind{volcanoJob, mpiJob, pyTorchJob, barePods}

	kindsThatMusterRuns = []kind{volcanoJob, pyTorchJob}
)

// job is one of the workload's. Its exported fields go into the manifest.
type job struct {
	kind
	Name          string
	Workers, GPUs int
	// ReadyAfter is how long a pod takes to turn Ready, and trains how long the whole gang then runs.
	ReadyAfter, trains time.Duration
	// Exposed jobs have nodes of their own, and prefer the one that is to break.
	Exposed bool
}

// FaultyNode is that of an exposed job.
func (j job) FaultyNode() string { return j.Name + "-node-0" }

// wide is enough workers for a job to be struck while it is being bound.
const wide = 32

func randomJob(dice *rand.Rand, number int) job {
	milliseconds := func(most int) time.Duration { return time.Duration(dice.IntN(most)) * time.Millisecond }
	j := job{kind: pick(dice, kinds), Name: fmt.Sprint("job-", number), ReadyAfter: milliseconds(1000), trains: milliseconds(4000)}
	j.Workers, j.GPUs = 2+dice.IntN(4), pick(dice, []int{1, 2, 3, 4, 8})
	if dice.IntN(20) == 0 {
		j.Workers, j.GPUs = wide, 1
	}
	return j
}

// briefJob has two workers, which end as soon as they run. Most are bare pods, which cost the API server the least.
func briefJob(dice *rand.Rand, number int) job {
	return job{kind: pick(dice, []kind{barePods, pick(dice, kinds)}), Name: fmt.Sprint("job-", number), Workers: 2, GPUs: 1 + dice.IntN(4)}
}

// probeFor returns a job that needs no room, and cannot run without the service that was struck.
func probeFor(f fault, t target, number int) job {
	probe := job{kind: volcanoJob, Name: fmt.Sprint("probe-", number), Workers: 2}
	if strings.HasPrefix(t.String(), "launcher-gate") {
		probe.kind = mpiJob
	}
	probe.kind = cmp.Or(f.probe, probe.kind)
	return probe
}

func (j job) objects() ([]*unstructured.Unstructured, error) { return render(j.manifest, j) }

func render(manifest string, data any) (objects []*unstructured.Unstructured, err error) {
	var text bytes.Buffer
	if err := manifests.ExecuteTemplate(&text, manifest, data); err != nil {
		return nil, err
	}
	err = yaml.Unmarshal(text.Bytes(), &objects)
	return objects, err
}
