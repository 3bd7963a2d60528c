package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// subject is what the user has named. A job that is stopped, and a pod of another scheduler, have no gang.
type subject struct {
	ref       ref.Ref
	namespace string
	gang      *cluster.Gang
	pod       *cluster.Pod
	job       *cluster.Job
}

// find looks in one namespace, or in all if that is empty.
func find(state *cluster.State, namespace string, target ref.Ref) (subject, error) {
	found := named(state, target)
	var here, elsewhere []string
	var match subject
	for _, s := range found {
		if namespace == "" || s.namespace == namespace {
			here = append(here, fmt.Sprintf("%s in namespace %s", s.ref, s.namespace))
			match = s
		} else {
			elsewhere = append(elsewhere, s.namespace)
		}
	}
	slices.Sort(here)
	slices.Sort(elsewhere)
	switch {
	case len(here) == 1:
		return match, nil
	case len(here) > 1:
		return subject{}, fmt.Errorf("%s could be %s; give its kind, and its namespace after -n", target, screen.Some(here))
	case len(elsewhere) > 0:
		return subject{}, fmt.Errorf("%s is not in namespace %s, but in %s", target, namespace, screen.Some(slices.Compact(elsewhere)))
	}
	return subject{}, fmt.Errorf("the log has no %s at sequence %d; it may be gone (try --at), or its pods may not name the scheduler volcano", target, state.Sequence)
}

// named looks among pods only if the kind says so, or if nothing else has the name.
func named(state *cluster.State, target ref.Ref) []subject {
	found := map[types.UID]subject{}
	for key, gang := range state.Gangs {
		if job := ref.Of(gang); target.Kind != ref.Pod && (target.Covers(job) || target.Covers(ref.Ref{Kind: ref.PodGroup, Name: key.Name})) {
			found[types.UID(key.String())] = subject{ref: job, namespace: key.Namespace, gang: gang}
		}
	}
	for uid, job := range state.Jobs {
		if job.Job != nil && job.Gang == nil && target.Covers(ref.OfJob(job.Job)) {
			found[uid] = subject{ref: ref.OfJob(job.Job), namespace: job.Namespace, job: job}
		}
	}
	dropLeftovers(found)
	if len(found) == 0 {
		for uid, pod := range state.Pods {
			if own := (ref.Ref{Kind: ref.Pod, Name: pod.Name}); target.Covers(own) {
				gang := cmp.Or(pod.Gang, state.Gangs[types.NamespacedName{Namespace: pod.Namespace, Name: pod.StandInFor}])
				found[uid] = subject{ref: own, namespace: pod.Namespace, gang: gang, pod: pod}
			}
		}
	}
	return slices.Collect(maps.Values(found))
}

// dropLeftovers prefers a job to the pods that still name its PodGroup when that does not exist.
func dropLeftovers(found map[types.UID]subject) {
	var hasJob cluster.Set[string]
	for _, s := range found {
		if s.ref.Kind != ref.PodGroup {
			hasJob.Add(s.namespace)
		}
	}
	maps.DeleteFunc(found, func(_ types.UID, s subject) bool {
		return s.ref.Kind == ref.PodGroup && s.gang.Group == nil && hasJob.Has(s.namespace)
	})
}
