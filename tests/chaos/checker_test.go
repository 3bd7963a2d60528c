package chaos

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func cpus(n int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(n, resource.DecimalSI)}
}

// pod has one CPU on the node "n". Its name is JOB-INDEX, and its traits any of ready, done and launcher.
func pod(name string, traits ...string) *corev1.Pod {
	job, _, _ := strings.Cut(name, "-")
	p := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{jobLabel: job}},
		Spec:       corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cpus(1)}}}},
	}
	for _, trait := range traits {
		switch trait {
		case "ready":
			p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		case "done":
			p.Status.Phase = corev1.PodSucceeded
		case "launcher":
			p.Labels[launcherLabel] = "true"
		}
	}
	return p
}

func TestCheckerExcusesOnlyWhatANodeHasCost(t *testing.T) {
	on := func(node, name string) *corev1.Pod {
		p := pod(name)
		p.Spec.NodeName, p.Spec.Containers = node, nil
		return p
	}
	for _, restartsWhole := range []bool{false, true} {
		c := checkerOf()
		c.expect("a", 2, false)
		_, _ = c.Add(on("faulty", "a-0")), c.Add(on("n", "a-1"))
		whole := c.strike("a", "faulty", restartsWhole)
		if _ = c.Delete(on("faulty", "a-0")); len(c.broken) > 0 {
			t.Fatal(<-c.broken)
		}
		if _ = c.Delete(on("n", "a-1")); (len(c.broken) == 0) != restartsWhole {
			t.Errorf("with restartsWhole %t, the deletion of a sound pod breaks %d promises", restartsWhole, len(c.broken))
		}
		if _ = c.Add(on("spare", "a-2")); len(whole) > 0 {
			t.Error("the gang is whole with one pod of two")
		}
		if _ = c.Add(on("n", "a-3")); len(whole) == 0 {
			t.Error("the gang is not whole with both pods")
		}
	}
}

// A checker that sees nothing would pass every run, so each promise is broken here by hand.
func TestChecker(t *testing.T) {
	type pods = []*corev1.Pod
	for name, test := range map[string]struct {
		seen, deleted pods
		relisted      []any
		want          string
	}{
		"a whole gang and its launcher":   {seen: pods{pod("a-0", "ready"), pod("a-1", "ready"), pod("a-l", "launcher")}},
		"room that a finished pod left":   {seen: pods{pod("x-0", "done"), pod("x-1"), pod("a-0"), pod("a-1")}},
		"a rollback":                      {seen: pods{pod("a-0")}, deleted: pods{pod("a-0")}},
		"room that went during a gap":     {seen: pods{pod("x-0"), pod("x-1")}, relisted: []any{pod("a-0"), pod("a-1")}},
		"overcommit":                      {seen: pods{pod("x-0"), pod("x-1"), pod("a-0"), pod("a-1")}, want: "overcommitted in [cpu]"},
		"a lasting partial gang":          {seen: pods{pod("a-0")}, want: "partly bound"},
		"an early launcher":               {seen: pods{pod("a-0", "ready"), pod("a-1"), pod("a-l", "launcher")}, want: "only 1 of 2 workers"},
		"a stalled launcher":              {seen: pods{pod("a-0", "ready"), pod("a-1", "ready")}, want: "has no launcher"},
		"a deleted member":                {seen: pods{pod("a-0"), pod("a-1")}, deleted: pods{pod("a-1")}, want: "a-1 was deleted"},
		"a member that went during a gap": {seen: pods{pod("a-0"), pod("a-1")}, relisted: []any{pod("a-0")}, want: "a-1 was deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			c := checkerOf(corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n"}, Status: corev1.NodeStatus{Allocatable: cpus(3)}})
			c.expect("a", 2, true)
			for _, p := range test.seen {
				_ = c.Update(p)
			}
			for _, p := range test.deleted {
				_ = c.Delete(p)
			}
			if test.relisted != nil {
				_ = c.Replace(test.relisted, "")
			}
			c.checkWaits(time.Now().Add(2 * maxHeld))
			var got string
			if len(c.broken) > 0 {
				got = (<-c.broken).Error()
			}
			if (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
				t.Errorf("the verdict is %q, want %q", got, test.want)
			}
		})
	}
}
