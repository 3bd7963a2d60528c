package storm

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/shared/kube"
)

const (
	driverRole = "driver"
	// maxWorkers of the largest pods fit the team's queue.
	maxWorkers = 4
)

// runDriver makes one write for an application whose workers belong to its driver, and come once that runs.
func (w *world) runDriver(j *workload) bool {
	name := j.name + "-" + driverRole
	driver := get[*corev1.Pod](w.api, name)
	if driver != nil {
		return driver.DeletionTimestamp == nil && kube.IsReady(driver) && w.ensureWorkers(j, *metav1.NewControllerRef(driver, corev1.SchemeGroupVersion.WithKind("Pod")))
	}
	for _, pod := range w.pods {
		if w.workloadOf(pod) == j {
			w.remove(pod)
			return true
		}
	}
	return w.ensurePod(j, name, driverRole)
}

// scaleUp adds a replica to a service, or a member to a plain gang and to its minimum.
func (w *world) scaleUp() {
	if len(w.workloads) == 0 {
		return
	}
	j := pick(w, w.workloads)
	group := get[*scheduling.PodGroup](w.api, j.name)
	if group == nil || j.workers == maxWorkers || (j.kind != plainGang && j.kind != lastingService) {
		return
	}
	if j.workers++; j.kind == lastingService {
		return
	}
	j.minimum, j.evictedFor = j.minimum+1, nil
	if !j.begun {
		j.floor = j.minimum
	}
	group = group.DeepCopy()
	group.Spec.MinMember, group.Spec.MinResources = int32(j.minimum), j.minResources()
	w.put(group)
}

// canEnd reports whether a workload has what it takes to finish. A driver alone gets nothing done.
func (w *world) canEnd(j *workload) bool {
	return w.bound(j) >= j.floor && (j.kind != driverFirst || j.staffed || (w.bound(j) > 1 && w.isAnyGangBroken()))
}

// isAnyGangBroken is the one case in which an application must make do with some of its workers. They may
// have taken what a gang lost, which then keeps the rest from them, and neither gives way if it cannot be evicted.
// A driver whose PodGroup was away has lost its place in the same way.
func (w *world) isAnyGangBroken() bool {
	return slices.ContainsFunc(w.workloads, func(j *workload) bool {
		return (!w.settings.Evict || j.tricked || j.protected) && j.disturbed && w.bound(j) > 0 && w.bound(j) < j.whole()
	})
}
