package storm

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/internal/sim"
)

const (
	// ownerQueue is guaranteed one node's worth, which leaves room for the largest workload of any other.
	ownerQueue = "owner"
	ownerGPUs  = gpusPerNode
)

// trick is what a tenant has done to a workload's PodGroup.
type trick int

const (
	honest trick = iota
	groupDeleted
	queueMissing
	tricks
)

// addTenants gives the cluster a guarantee, and nodes that no pod can use.
func (w *world) addTenants() {
	owner, cordoned, tainted := sim.Queue(ownerQueue), sim.Node("cordoned", "gpu=4"), sim.Node("tainted", "gpu=8")
	owner.Spec.Guarantee.Resource = sim.Resources(fmt.Sprint("gpu=", ownerGPUs))
	cordoned.Spec.Unschedulable, tainted.Spec.Taints = true, []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
	w.put(owner, cordoned, tainted)
}

// assignTenant puts some new workloads in the owner's queue, and protects some from eviction.
func (w *world) assignTenant(j *workload) {
	if w.random.IntN(4) == 0 {
		j.queue = ownerQueue
	}
	j.protected = w.random.IntN(4) == 0
}

// tryTrick has a tenant edit a workload whose PodGroup is its own, or undo that.
func (w *world) tryTrick() {
	if len(w.workloads) == 0 {
		return
	}
	j := pick(w, w.workloads)
	if j.kind == volcanoJob || j.kind == gatedMPIJob {
		return
	}
	if j.tricked = true; w.chance(250) {
		w.protectLate(j)
	} else {
		w.playTrick(j, trick(w.random.IntN(int(tricks))))
	}
}

func (w *world) playTrick(j *workload, next trick) {
	j.trick, j.disturbed, j.evictedFor = next, true, nil // binds that are under way may be called off
	switch group := get[*scheduling.PodGroup](w.api, j.name); {
	case group == nil:
	case next == groupDeleted:
		w.remove(group)
	default:
		group = group.DeepCopy()
		group.Spec.Queue = j.namedQueue()
		w.put(group)
	}
}

func (j *workload) namedQueue() string {
	if j.trick == queueMissing {
		return "missing"
	}
	return j.queue
}

// protectLate marks the pods that run, and may have been lent the guarantee.
func (w *world) protectLate(j *workload) {
	for _, pod := range slices.Clone(w.pods) {
		if w.workloadOf(pod) == j && pod.Spec.NodeName != "" {
			pod = pod.DeepCopy()
			protect(pod)
			w.put(pod)
		}
	}
	for _, other := range w.workloads {
		other.evictedFor = nil // the rest of a plan may now be refused
	}
}

func protect(pod *corev1.Pod) {
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, scheduling.PodPreemptable, "false")
}

// undoTrick reports whether there was one.
func (w *world) undoTrick() bool {
	at := slices.IndexFunc(w.workloads, func(j *workload) bool { return j.trick != honest })
	if at >= 0 {
		w.playTrick(w.workloads[at], honest)
	}
	return at >= 0
}

// keptFromOwner counts, by node, the GPUs that the owner cannot take back. A pod that is being deleted has no protection left.
func (w *world) keptFromOwner() (gpus map[string]int, byOthers int) {
	gpus = map[string]int{}
	for _, pod := range w.pods {
		j := w.workloadOf(pod)
		if protected := j.protected && pod.DeletionTimestamp == nil; takesRoom(pod) && (j.queue == ownerQueue || protected || !w.settings.Evict) {
			if gpus[pod.Spec.NodeName] += j.gpus; j.queue != ownerQueue {
				byOthers += j.gpus
			}
		}
	}
	return gpus, byOthers
}

func (w *world) checkGuaranteeIsNotLost() {
	if _, byOthers := w.keptFromOwner(); byOthers > nodes*gpusPerNode-ownerGPUs {
		for _, pod := range w.pods {
			j := w.workloadOf(pod)
			w.t.Logf("%s is on %q: queue %s, %d GPUs, protected %t", pod.UID, pod.Spec.NodeName, j.queue, j.gpus, j.protected)
		}
		w.t.Fatalf("other queues have %d GPUs that cannot be taken back", byOthers)
	}
}

// checkOwnerHasItsGuarantee is for a cluster at rest. If each of the owner's waiting workloads is within the guarantee and
// the nodes could take it, then one of them should have started. The second scheduler knows of no guarantee.
func (w *world) checkOwnerHasItsGuarantee() {
	var waiting []*workload
	left := ownerGPUs
	for _, j := range w.workloads {
		switch bound := w.bound(j); {
		case j.queue != ownerQueue || j.unsupported:
		case bound > 0:
			left -= max(bound, j.whole()) * j.gpus
		case j.trick == honest && !w.waitsForSilentNode(j):
			waiting = append(waiting, j)
		}
	}
	kept, _ := w.keptFromOwner()
	isOwed := func(j *workload) bool {
		room := 0
		for i := range nodes {
			if node := fmt.Sprint("node-", i); w.isUsable(node) {
				room += (gpusPerNode - kept[node]) / j.gpus
			}
		}
		return j.whole()*j.gpus <= left && j.whole() <= room
	}
	if len(waiting) > 0 && len(w.neighbourPods) == 0 && !slices.ContainsFunc(waiting, func(j *workload) bool { return !isOwed(j) }) {
		w.t.Fatalf("%s lacks its queue's guarantee: %+v", waiting[0].name, w.latest.Why(w.gangOf(waiting[0])))
	}
}
