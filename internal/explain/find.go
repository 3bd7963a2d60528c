package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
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
	jobSet    *events.JobSet
	others    []Sibling
}

// find looks in one namespace, or in all if that is empty.
func find(state *cluster.State, namespace string, target ref.Ref) (subject, error) {
	found := byWorkload(state, named(state, target))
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
		if names := ref.NamesOf(gang); target.Kind != ref.Pod && names.Include(target) {
			found[types.UID(key.String())] = subject{ref: names[0], namespace: key.Namespace, gang: gang}
		}
	}
	for uid, job := range state.Jobs {
		if job.Job != nil && job.Gang == nil && target.Covers(ref.OfJob(job.Job)) {
			found[uid] = subject{ref: ref.OfJob(job.Job), namespace: job.Namespace, job: job}
		}
	}
	for set := range cluster.All[*events.JobSet](state) {
		if names := ref.OfJobSet(set); names.Include(target) {
			s := subject{ref: names[0], namespace: set.Namespace, jobSet: set}
			key := types.NamespacedName{Namespace: set.Namespace, Name: set.Group}
			s.gang = state.Gangs[key] // which several may share
			found[types.UID(key.String())] = s
		}
	}
	for key := range state.Gangs { // no longer kind could single out Volcano's PodGroup from a namesake
		if target == (ref.Ref{Kind: ref.PodGroup, Name: key.Name}) {
			delete(found, types.UID(key.Namespace+"/"+events.NativeGroupName(key.Name)))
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

// byWorkload lets one gang stand for a workload that has several: the first that waits, or else the first that has not stopped.
func byWorkload(state *cluster.State, found []subject) (merged []subject) {
	type workload struct {
		namespace string
		ref.Ref
	}
	gangs, stages := map[workload][]subject{}, map[*cluster.Gang]Stage{}
	for _, s := range found {
		if s.gang == nil || s.pod != nil {
			merged = append(merged, s)
			continue
		}
		key := workload{s.namespace, s.ref.Whole()}
		gangs[key], stages[s.gang] = append(gangs[key], s), StandingOf(state, s.gang).Stage
	}
	rank := func(s subject) int { return slices.Index([]Stage{Starting, Running, Stopped}, stages[s.gang]) }
	for _, all := range gangs {
		slices.SortFunc(all, func(a, b subject) int {
			return cmp.Or(rank(a)-rank(b), screen.CompareNames(a.ref.Name, b.ref.Name), cluster.ByArrival(a.gang, b.gang))
		})
		for _, other := range all[1:] {
			all[0].others = append(all[0].others, Sibling{other.ref, other.gang.Key.Name, stages[other.gang]})
		}
		merged = append(merged, all[0])
	}
	return merged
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
