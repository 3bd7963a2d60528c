package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/internal/sim"
)

var saveLogs = flag.String("save-logs", "", "`directory` that keeps the benchmarks' logs, to time the binary with")

// fullCluster has nodes of 8 GPUs with 20 pods each: a gang of 8 that takes all the GPUs, and 12 of other schedulers.
// A gang waits for every 50 nodes, and the last of them is called "last".
func fullCluster(nodes int) *sim.Sim {
	s := sim.New(sim.Settings("rack"))
	var objects []metav1.Object
	var pods []metav1.Object
	for i := range nodes {
		node, gang := sim.Node(fmt.Sprint("node-", i), "gpu=8"), fmt.Sprint("running-", i)
		node.Labels["rack"] = fmt.Sprint(i / 20)
		objects = append(objects, node)
		pods = append(pods, sim.PodGroup(gang, 8))
		for j := range 20 {
			pod := sim.Pod(fmt.Sprint(gang, "-", j), gang, "worker", fmt.Sprint("cpu=", 100+(i*j)%2000, "m"), "memory=4Gi", fmt.Sprint("gpu=", 1-min(1, j/8)))
			if pod.Spec.NodeName, pod.Status.Phase = node.Name, corev1.PodRunning; j >= 8 {
				pod.Annotations, pod.Spec.SchedulerName = nil, corev1.DefaultSchedulerName
			}
			pods = append(pods, pod)
		}
	}
	s.Apply(objects...)
	s.Apply(byKind(pods)...)
	for i := range nodes / 50 {
		s.Apply(gangOf(fmt.Sprint("waiting-", i), "gpu=4")...)
	}
	s.Advance(time.Second)
	s.Apply(gangOf("last", "gpu=8")...)
	return s
}

// byKind puts pods before PodGroups, so that they share messages as they do in a checkpoint.
func byKind(objects []metav1.Object) (sorted []metav1.Object) {
	for _, wantPods := range []bool{true, false} {
		for _, object := range objects {
			if _, isPod := object.(*corev1.Pod); isPod == wantPods {
				sorted = append(sorted, object)
			}
		}
	}
	return sorted
}

func gangOf(name, gpus string) []metav1.Object {
	objects := []metav1.Object{sim.PodGroup(name, 8)}
	for i := range 8 {
		objects = append(objects, sim.Pod(fmt.Sprint(name, "-", i), name, "worker", "cpu=4", "memory=16Gi", gpus))
	}
	return objects
}

func saved(b *testing.B, s *sim.Sim, name string) string {
	b.Helper()
	path := exportOf(b, s.Log)
	if *saveLogs != "" {
		text, err := os.ReadFile(path)
		must(b, err)
		must(b, os.WriteFile(filepath.Join(*saveLogs, name), text, 0o600))
	}
	return path
}

func timeCommand(b *testing.B, want string, args ...string) {
	b.Helper()
	for b.Loop() {
		if output, _ := muster(b, nil, args...); !strings.Contains(output, want) {
			b.Fatalf("the answer lacks %q:\n%s", want, output)
		}
	}
}

// BenchmarkAnswers times whole commands, from opening an export to the answer.
func BenchmarkAnswers(b *testing.B) {
	for _, nodes := range []int{50, 5000} {
		log := saved(b, fullCluster(nodes), fmt.Sprint("full-", nodes, ".jsonl"))
		for _, command := range []struct{ name, want, args string }{
			{"explain", "Add ", "explain last"},
			{"plan-starts", "would start now", "plan -f ../../deploy/examples/mpijob.yaml --add-nodes 1000:node-0"},
			{"plan-waits", "Add ", "plan -f ../../deploy/examples/mpijob.yaml"},
			{"drain", "lost for good", "plan --drain node-0,node-1,node-2"},
			{"status", "OWED", "status"},
		} {
			b.Run(fmt.Sprint("nodes=", nodes, "/", command.name), func(b *testing.B) {
				timeCommand(b, command.want, append(strings.Fields(command.args), "--log", log)...)
			})
		}
	}
}

// BenchmarkSuspects is BenchmarkAnswers for 5,000 nodes that have all fallen silent.
func BenchmarkSuspects(b *testing.B) {
	s := fullCluster(5000)
	var nodes []metav1.Object
	for name := range s.State.Nodes {
		node := sim.Get(s, sim.Node(name)).DeepCopy()
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
		nodes = append(nodes, node)
	}
	s.Apply(nodes...)
	log := saved(b, s, "silent.jsonl")
	for _, command := range []string{"status", "explain last", "explain running-0"} {
		b.Run(command, func(b *testing.B) {
			timeCommand(b, "5000 nodes fell silent", append(strings.Fields(command), "--log", log)...)
		})
	}
}

// BenchmarkReplay reads the lives of 10,000 gangs of 8 pods, of which 500 run at a time.
func BenchmarkReplay(b *testing.B) {
	s := sim.New(sim.Settings())
	for i := range 500 {
		s.Apply(sim.Node(fmt.Sprint("node-", i), "gpu=8"))
	}
	for i := range 10_500 {
		if i >= 500 {
			s.Delete(gangOf(fmt.Sprint("gang-", i-500), "gpu=1")...)
		}
		if i < 10_000 {
			s.Apply(gangOf(fmt.Sprint("gang-", i), "gpu=1")...)
		}
	}
	log, count := saved(b, s, "churn.jsonl"), 0
	for _, record := range s.Log {
		message, err := record.Decode()
		must(b, err)
		count += len(message.Events)
	}
	for _, command := range []struct{ name, want, flag string }{{"timeline", "gang-9999", "--all-namespaces"}, {"verify", "verified", "--verify"}} {
		b.Run(command.name, func(b *testing.B) {
			timeCommand(b, command.want, "replay", command.flag, log)
			b.ReportMetric(float64(count*b.N)/b.Elapsed().Seconds(), "events/s")
		})
	}
}
