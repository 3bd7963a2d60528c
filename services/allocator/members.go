package allocator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// members is a batch and the pods that it stands for. A promised member has none.
type members struct {
	placement.Batch
	shape cluster.Shape
	pods  []*cluster.Pod
}

// batchesOf groups like pods, highest priority first.
func batchesOf(pods []*cluster.Pod) []members {
	slices.SortFunc(pods, func(a, b *cluster.Pod) int { return cmp.Or(cmp.Compare(b.Priority, a.Priority), byName(a, b)) })
	type likeness struct {
		role     string
		shape    cluster.Shape
		priority int32
	}
	var batches []members
	indexOf := map[likeness]int{}
	for _, pod := range pods {
		like := likeness{pod.Role, pod.Shape, pod.Priority}
		i, known := indexOf[like]
		if !known {
			i, indexOf[like] = len(batches), len(batches)
			batches = append(batches, members{Batch: placement.Batch{Role: pod.Role, Needs: &pod.Needs, Priority: pod.Priority}, shape: pod.Shape})
		}
		batches[i].pods = append(batches[i].pods, pod)
		batches[i].Count++
	}
	return batches
}

// byName puts worker-2 before worker-10, so that neighbouring ranks share nodes and low ranks start first.
func byName(a, b *cluster.Pod) int {
	if len(a.Name) != len(b.Name) {
		return len(a.Name) - len(b.Name)
	}
	if order := strings.Compare(a.Name, b.Name); order != 0 {
		return order
	}
	return cmp.Compare(a.UID, b.UID)
}

// promisedLauncher returns the batch of a launcher that has no pod yet.
func promisedLauncher(needs *events.Needs) members {
	return members{Batch: placement.Batch{Role: events.LauncherRole, Needs: needs, Count: 1, Required: true}, shape: cluster.ShapeOf(needs)}
}
