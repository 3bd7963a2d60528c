package kubelet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// life is what is known of an admitted pod. Its status cannot hold this: times there are rounded to the second.
type life struct {
	pod     types.UID
	started time.Time
	ending  *ending // once it has been told to stop
}

// visit is one look at a pod on a node that is not dead.
type visit struct {
	pod    *corev1.Pod
	node   *corev1.Node
	state  string // the node's
	script script
}

func (k *kubelet) syncPod(ctx context.Context, name cache.ObjectName) error {
	pod, err := k.pods.Pods(name.Namespace).Get(name.Name)
	if err != nil {
		k.forget(name)
		return err
	}
	if hasEnded(pod.Status) && pod.DeletionTimestamp == nil {
		return nil
	}
	node, err := k.nodes.Get(pod.Spec.NodeName)
	// A script that changes a node and then a pod must see them take effect in that order, which two watches do not keep.
	if err == nil && (!k.isAdmitted(pod) || pod.DeletionTimestamp != nil) {
		node, err = k.client.CoreV1().Nodes().Get(ctx, node.Name, metav1.GetOptions{})
	}
	if err != nil {
		return err
	}
	state, _ := stateOf(node) // the node's own status tells of a malformed one
	pods := k.client.CoreV1().Pods(pod.Namespace)
	switch {
	case state == Dead:
		return nil
	case hasEnded(pod.Status):
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	}
	updated := pod.DeepCopy()
	if updated.Status = k.advance(ctx, visit{pod: pod, node: node, state: state}); equality.Semantic.DeepEqual(pod.Status, updated.Status) {
		return nil
	}
	_, err = pods.UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	return err
}

// advance returns the status that a pod's script has reached, and comes back for the next one.
func (k *kubelet) advance(ctx context.Context, v visit) corev1.PodStatus {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	var err error
	if v.script, err = readScript(v.pod, v.node); err != nil && v.pod.DeletionTimestamp == nil {
		status := *v.pod.Status.DeepCopy()
		status.Message = err.Error()
		return status
	}
	name, l := cache.MetaObjectToName(v.pod), k.lifeOf(v.pod)
	if l == nil {
		if reason, message := k.admit(ctx, v); reason != "" {
			k.events.Event(v.pod, corev1.EventTypeWarning, reason, message)
			return refusedStatus(v.pod, reason, message)
		}
		l = &life{pod: v.pod.UID, started: time.Now()}
		k.lives[name] = l
	}
	started := metav1.NewTime(l.started).Rfc3339Copy()
	if l.ending == nil {
		l.ending = endingOf(v)
	}
	if l.ending != nil {
		length, exitCode := l.ending.lasts(v)
		if time.Since(l.ending.began) >= length {
			return stoppedStatus(v.pod, l.ending, exitCode, started)
		}
		k.comeBack(name, l.ending.began, length)
	}
	current, until := v.script.at(time.Since(l.started))
	k.comeBack(name, l.started, until)
	status := statusAt(v.pod, current, started)
	reportUnhealthy(&status, v.pod, v.script.unhealthy)
	return status
}

func (k *kubelet) comeBack(pod cache.ObjectName, since time.Time, after time.Duration) {
	if after != never {
		k.podQueue.AddAfter(pod, after-time.Since(since))
	}
}

func (k *kubelet) forget(pod cache.ObjectName) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	delete(k.lives, pod)
}

func (k *kubelet) isAdmitted(pod *corev1.Pod) bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.lifeOf(pod) != nil
}

// lifeOf returns nil for a pod that has not been admitted. The caller holds the mutex.
func (k *kubelet) lifeOf(pod *corev1.Pod) *life {
	name := cache.MetaObjectToName(pod)
	if l := k.lives[name]; l != nil && l.pod == pod.UID {
		return l
	}
	if pod.Status.StartTime == nil {
		return nil
	}
	k.lives[name] = &life{pod: pod.UID, started: pod.Status.StartTime.Time} // started before this process was
	return k.lives[name]
}

// admittedTo returns the pods that take up room on a node.
func (k *kubelet) admittedTo(node *corev1.Node) (admitted []*corev1.Pod) {
	for _, pod := range k.podsOn(node.Name) {
		if !hasEnded(pod.Status) && k.lifeOf(pod) != nil {
			admitted = append(admitted, pod)
		}
	}
	return admitted
}
