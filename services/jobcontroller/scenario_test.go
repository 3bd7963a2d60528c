package jobcontroller

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	jsonpatch "github.com/evanphx/json-patch/v5"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/jobkind"
)

// TestScenarios plays the transcripts in testdata: each command, then the pods that it made
// Muster delete and create, and the job's status. Run it with -rewrite, and review the difference.
//
//	job KIND                  a new cluster. The spec follows, with POD for a pod template.
//	namespace                 a new cluster for several jobs. See namespace for what follows.
//	edit                      a merge patch of the spec follows
//	run|succeed|delete|terminate|drain POD...      fail POD... [code=N] [reason=R]      crash POD... (its container)
//	run POD... on=NODE      refuse POD...      shut-down POD... [code=0]      unready POD...
//	reboot POD... (its node has)      squeeze POD... (it is evicted for pressure on its node)
//	back-off DURATION         the allocator's, after a refusal
//	node up|dead|unreachable|not-ready|gone|CONDITION NODE...
//	launcher start|Complete|Failed|gone       command ACTION      advance DURATION
//	die-after WRITES          lose-log
//	victims POD...            the allocator's plan for another gang; with no pods, it is called off
//	checkpoint                new cores, on a state that is folded from a snapshot
//	relist POD...             a new watcher finds that the pods have gone
func TestScenarios(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		t.Helper()
		var w interface {
			play(verb string, words []string, input string)
			settle()
			describe() string
		}
		datadriven.RunTest(t, path, func(t *testing.T, data *datadriven.TestData) string {
			t.Helper()
			var words []string
			for _, arg := range data.CmdArgs {
				words = append(words, arg.String())
			}
			switch data.Cmd {
			case "job":
				w = newWorld(t, parseJob(t, events.JobKind(words[0]), data.Input))
			case "namespace":
				w = newNamespace(t, data.Input)
			default:
				w.play(data.Cmd, words, data.Input)
			}
			w.settle()
			return w.describe()
		})
	})
}

func toJSON(tb testing.TB, text string) []byte {
	tb.Helper()
	const template = "{spec: {containers: [{name: pytorch, image: i}, {name: tensorflow, image: i}, {name: paddle, image: i}]}}"
	converted, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "POD", template)))
	if err != nil {
		tb.Fatal(err)
	}
	return converted
}

func parseJob(tb testing.TB, kind events.JobKind, spec string) *unstructured.Unstructured {
	tb.Helper()
	job, of := &unstructured.Unstructured{}, jobkind.Named(kind).Type
	if err := job.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": %q, "kind": %q, "spec": %s}`, of.GroupVersion(), of.Kind, toJSON(tb, spec))); err != nil {
		tb.Fatal(err)
	}
	return job
}

func (w *world) play(verb string, words []string, input string) {
	switch verb {
	case "edit":
		edited, err := jsonpatch.MergePatch(events.JSON(w.job), fmt.Appendf(nil, `{"spec": %s}`, toJSON(w.tb, input)))
		w.must(err)
		w.must(w.job.UnmarshalJSON(edited))
		w.job.SetGeneration(w.job.GetGeneration() + 1)
		w.reportJob()
	case "command":
		target := &metav1.OwnerReference{APIVersion: batch.SchemeGroupVersion.String(), Kind: "Job", Name: "j", UID: jobUID}
		w.create(&bus.Command{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("command", w.uids)}, Action: words[0], TargetObject: target})
	case "launcher":
		if launcher := w.objects["j-launcher"].(*batchv1.Job); words[0] == "start" {
			w.startLauncherPod("j-launcher-pod")
		} else if words[0] == "gone" {
			w.remove(launcher.Name)
		} else {
			launcher.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobConditionType(words[0]), Status: corev1.ConditionTrue}}
			w.must(yaml.UnmarshalStrict([]byte(input), &launcher.Status.Conditions[0]))
			w.report(launcher)
		}
	case "node":
		w.editNodes(words[0], words[1:]...)
	case "advance":
		by, err := time.ParseDuration(words[0])
		w.must(err)
		w.advance(by)
	case "die-after":
		var err error
		w.writesLeft, err = strconv.Atoi(words[0])
		w.must(err)
	case "lose-log":
		w.startLog()
	case "victims":
		plan := &events.Placement{Group: events.Object{UID: "preemptor", Namespace: "default", Name: "preemptor"}}
		for _, name := range words {
			plan.Victims = append(plan.Victims, events.Victim{Pods: []types.UID{w.objects["j-"+name].GetUID()}, Grounds: events.Preempted})
		}
		w.append(0, &events.Lead{Service: events.Allocator})
		w.plans[uint64(len(w.log))] = []events.Event{plan}
	case "back-off":
		pause, err := time.ParseDuration(words[0])
		w.must(err)
		w.append(0, &events.Lead{Service: events.Allocator})
		w.plans[uint64(len(w.log))] = []events.Event{&events.Restraint{Group: w.entry().Gang.Group.Object, Refused: events.Refused{Until: w.now.Add(pause)}}}
	case "checkpoint":
		snapshot := w.state.Snapshot()
		w.state, w.drivers = cluster.New(), map[events.Service]*core.Driver{}
		w.state.Fold(events.Message{Events: snapshot})
		w.append(0, &events.Lead{Service: events.Admission, Settings: events.DefaultSettings()})
		w.newLeader()
	case "relist":
		w.append(0, &events.Lead{Service: events.Watcher})
		w.editPods("delete", words)
		w.append(0, &events.Synced{})
	default:
		w.editPods(verb, words)
	}
}

func (w *world) editPods(verb string, words []string) {
	options := map[string]string{"code": "1"}
	names := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		key, value, isOption := strings.Cut(word, "=")
		options[key] = value
		return isOption
	})
	for _, name := range names {
		pod, exists := w.objects["j-"+name].(*corev1.Pod)
		if !exists {
			w.tb.Fatalf("there is no pod %s", name)
		}
		status := &pod.Status
		switch verb {
		case "run":
			status.Phase, status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			if node := options["on"]; node != "" {
				pod.Spec.NodeName, status.ContainerStatuses = node, []corev1.ContainerStatus{{ContainerID: "c"}}
			}
		case "unready":
			status.Conditions = nil
		case "succeed":
			status.Phase = corev1.PodSucceeded
		case "fail":
			code, err := strconv.Atoi(options["code"])
			w.must(err)
			status.Phase, status.Reason, status.ContainerStatuses = corev1.PodFailed, options["reason"], nil
			for _, container := range pod.Spec.Containers {
				ended := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: int32(code), FinishedAt: metav1.NewTime(w.now)}}
				status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{Name: container.Name, State: ended})
			}
		case "crash":
			status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{RestartCount: 1})
		case "drain": // it stays until it is deleted
			status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "EvictionByEvictionAPI"}}
			pod.DeletionTimestamp = &metav1.Time{Time: w.now}
		case "terminate":
			pod.DeletionTimestamp = &metav1.Time{Time: w.now}
		case "delete":
			w.remove(pod.Name)
			continue
		default:
			w.strike(verb, pod, options["code"])
		}
		w.report(pod)
	}
}

func (w *world) describe() string {
	var text strings.Builder
	for i, names := range [][]string{w.gone, w.made} {
		if len(names) > 0 {
			fmt.Fprintln(&text, []string{"deleted", "created"}[i], strings.ReplaceAll(strings.Join(names, " "), "j-", ""))
		}
	}
	w.gone, w.made = nil, nil
	job := w.entry()
	if status := job.VolcanoStatus; job.Kind == events.KindVolcano {
		fmt.Fprintln(&text, strings.TrimSpace(fmt.Sprintf("%s, retries %d. %s", status.State.Phase, status.RetryCount, status.State.Message)))
	} else {
		conditions := job.KubeflowStatus.Conditions
		for _, condition := range conditions[:len(conditions)-1] {
			if condition.Status != corev1.ConditionTrue {
				text.WriteString("not ")
			}
			fmt.Fprintf(&text, "%s, ", condition.Type)
		}
		fmt.Fprintf(&text, "%s: %s\n", conditions[len(conditions)-1].Reason, conditions[len(conditions)-1].Message)
	}
	if setback := job.Run.Setback; setback != nil && describeSetback(setback) != w.told {
		w.told = describeSetback(setback)
		fmt.Fprintln(&text, "Event:", w.told)
	}
	if job.Run.Expired {
		fmt.Fprintln(&text, "expired")
	}
	return text.String()
}
