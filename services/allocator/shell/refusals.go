package shell

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// refusals are the binds that a shell has reported as refused. The core gives their room to others, so when the
// shell starts over, as after a checkpoint, it must report them again and not try them again.
type refusals struct {
	mu    sync.Mutex
	byPod map[types.UID]*events.Refusal
}

func (r *refusals) add(refusal *events.Refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byPod == nil {
		r.byPod = map[types.UID]*events.Refusal{}
	}
	r.byPod[refusal.Pod] = refusal
}

func (r *refusals) of(assignment events.Assignment) *events.Refusal {
	r.mu.Lock()
	defer r.mu.Unlock()
	if refusal := r.byPod[assignment.Pod]; refusal != nil && refusal.Assignment == assignment {
		return refusal
	}
	return nil
}

// forget drops those of pods that have gone, or whose assignment has.
func (r *refusals) forget(changes *cluster.Changes) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.byPod) == 0 {
		return
	}
	for _, pods := range []cluster.Set[*cluster.Pod]{changes.Pods, changes.Assigned} {
		for pod := range pods {
			if refusal := r.byPod[pod.UID]; refusal != nil && (pod.Stage == cluster.Gone || pod.Assignment != refusal.Assignment) {
				delete(r.byPod, pod.UID)
			}
		}
	}
}
