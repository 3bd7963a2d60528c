package jobspec_test

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/shared/jobspec"
)

// TestRules reads transcripts. The command is a kind, or "defaults" or "plugins" for a Volcano Job, and the input is
// a spec, in which $NAME stands for a template with one container of that name. -rewrite updates the answers.
func TestRules(t *testing.T) {
	commands := map[string]func(*testing.T, string) string{
		"Job":        validating(jobspec.ValidateVolcanoJob),
		"MPIJob":     validating(jobspec.ValidateMPIJob),
		"PyTorchJob": validating(jobspec.ValidatePyTorchJob),
		"TFJob":      validating(jobspec.ValidateTFJob),
		"PaddleJob":  validating(jobspec.ValidatePaddleJob),
		"defaults":   defaults,
		"plugins":    plugins,
	}
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		t.Helper()
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			t.Helper()
			name, spec := "job", d.Input
			d.MaybeScanArgs(t, "name", &name)
			for _, container := range []string{"main", "pytorch", "tensorflow", "paddle"} {
				spec = strings.ReplaceAll(spec, "$"+container, "template: {spec: {containers: [{name: "+container+"}]}}")
			}
			return commands[d.Cmd](t, fmt.Sprintf("metadata: {name: %s}\nspec:\n  %s", name, strings.ReplaceAll(spec, "\n", "\n  ")))
		})
	})
}

func parse[Job any](t *testing.T, manifest string) *Job {
	t.Helper()
	job := new(Job)
	if err := yaml.UnmarshalStrict([]byte(manifest), job); err != nil {
		t.Fatal(err)
	}
	return job
}

func validating[Job any](validate func(*Job) field.ErrorList) func(*testing.T, string) string {
	return func(t *testing.T, manifest string) string {
		t.Helper()
		job, lines := parse[Job](t, manifest), ""
		for _, err := range validate(job) {
			lines += err.Error() + "\n"
		}
		if !reflect.DeepEqual(job, parse[Job](t, manifest)) {
			t.Error("validation changed the job")
		}
		return cmp.Or(lines, "ok")
	}
}

func defaults(t *testing.T, manifest string) string {
	t.Helper()
	job := parse[batch.Job](t, manifest)
	jobspec.DefaultVolcanoJob(job)
	once := job.DeepCopy()
	if jobspec.DefaultVolcanoJob(job); !reflect.DeepEqual(job, once) {
		t.Error("a second call changed the job")
	}
	spec := job.Spec
	text := fmt.Sprintf("queue=%s scheduler=%s maxRetry=%d minAvailable=%d plugins=%v\n", spec.Queue, spec.SchedulerName, spec.MaxRetry, spec.MinAvailable, spec.Plugins)
	for _, task := range spec.Tasks {
		text += fmt.Sprintf("task %s: minAvailable=%d maxRetry=%d dnsPolicy=%s\n", task.Name, *task.MinAvailable, task.MaxRetry, task.Template.Spec.DNSPolicy)
	}
	return text
}

func plugins(t *testing.T, manifest string) string {
	t.Helper()
	p, warnings := jobspec.ParsePlugins(parse[batch.Job](t, manifest).Spec.Plugins)
	return fmt.Sprintf("env %v\nsvc %+v\nssh %+v\nmpi %+v\npytorch %+v\ntensorflow %+v\nray %+v\n%s",
		p.Env, p.SVC, p.SSH, p.MPI, p.PyTorch, p.TensorFlow, p.Ray, strings.Join(warnings, "\n"))
}
