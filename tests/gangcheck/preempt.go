package gangcheck

import (
	"context"
	"fmt"
	"log"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	urgentClass = "urgent"
	timedPrefix = "g" // of the names of the gangs that are timed
)

func (t *trial) addUrgentClass(ctx context.Context) error {
	_, err := t.kube.SchedulingV1().PriorityClasses().Create(ctx, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: urgentClass}, Value: 1000}, metav1.CreateOptions{})
	return err
}

// rank gives a timed gang its priority. Every pod goes as soon as it is deleted, so that no kubelet's time counts.
func rank(g *gang) {
	spec := &g.Roles[0].Spec
	spec.TerminationGracePeriodSeconds = new(int64(0))
	if strings.HasPrefix(g.Name, timedPrefix) {
		g.Spec["priorityClassName"], spec.PriorityClassName = urgentClass, urgentClass
	}
}

// refill takes the room that a scheduler has freed beyond need, or the next gang would not have to preempt. It returns how many gangs that took.
func (t *trial) refill(ctx context.Context, before int) (gangs int, err error) {
	pods, err := t.pods(ctx, "")
	for ; err == nil && len(pods)+(gangs+1)*t.Size <= t.Nodes*8; gangs++ {
		_, err = t.timeOne(ctx, fmt.Sprint("refill-", before, "-", gangs))
	}
	return gangs, err
}

// checkVictims fails if the timed pods were bound beside the others, and not in their place.
func (t *trial) checkVictims(ctx context.Context) error {
	pods, err := t.pods(ctx, "")
	if want := t.Nodes * 8; err == nil && len(pods) > want {
		return fmt.Errorf("%d pods are left, where the nodes hold %d", len(pods), want)
	}
	return err
}

// preempt deletes the next filler's pods, all at once, and binds one of these in the place of each as soon as it has gone.
func (f *floor) preempt(ctx context.Context, pods []string) {
	victims := f.placed[fmt.Sprint(fillerPrefix, f.preempted)]
	f.preempted++
	for i, victim := range victims {
		go func() {
			if err := f.kube.CoreV1().Pods(f.namespace).Delete(ctx, victim.Name, metav1.DeleteOptions{}); err != nil {
				log.Print(err)
			}
			f.bind(ctx, &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pods[i]}, Target: victim.Target})
		}()
	}
}
