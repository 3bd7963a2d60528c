package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Fate is the worst that a drain does to a gang.
type Fate string

// The fates.
const (
	Replaced     Fate = "replaced"     // the evicted pods are made again, and the others run on
	RestartsPart Fate = "restartsPart" // a policy restarts a task or a partition
	LosesHead    Fate = "losesHead"
	Restarts     Fate = "restarts"
	Shrinks      Fate = "shrinks" // it loses pods that nothing makes again
	Completes    Fate = "completes"
	Aborts       Fate = "aborts"
	Terminates   Fate = "terminates"
	Fails        Fate = "fails"
)

func (f Fate) rank() int {
	return slices.Index([]Fate{Replaced, RestartsPart, LosesHead, Restarts, Shrinks, Completes, Aborts, Terminates, Fails}, f)
}

func (f Fate) ends() bool { return f.rank() >= Completes.rank() }

// loss is what a drain has done to one gang, which may have gone.
type loss struct {
	job    ref.Ref
	fate   Fate
	causes []string
	// followed is set once its job is among the drain's.
	followed bool
}

func (l *loss) suffer(fate Fate) {
	if fate.rank() > l.fate.rank() {
		l.fate = fate
	}
}

func (l *loss) tell(format string, args ...any) {
	if cause := fmt.Sprintf(format, args...); !slices.Contains(l.causes, cause) {
		l.causes = append(l.causes, cause)
	}
}

func (d *drain) lossOf(key types.NamespacedName) *loss {
	if d.losses[key] == nil {
		d.losses[key] = &loss{job: d.NameOf(key), fate: Replaced}
		d.order = append(d.order, key)
	}
	return d.losses[key]
}

// noteEviction looks at a member before its gang has lost any of the wave.
func (d *drain) noteEviction(pod *cluster.Pod) {
	gang, l := pod.Gang, d.lossOf(pod.Gang.Key)
	if pod.Stage == cluster.Bound && l.fate != LosesHead && isHead(pod) {
		l.suffer(LosesHead)
		l.tell("The rest are of no use without %s.", pod.Name)
	}
	if job := d.jobOf(pod.Pod); job != nil {
		d.follow(job, l)
	} else if pod.Upkeep != events.Bare && gang.Group != nil && gang.Group.Owner.Ends() && (gang.Job == nil || gang.Job.Run == nil) {
		l.tell("Muster does not run it. Its controller is taken to make the pods again, but may count a failure, and restart or end it.")
	}
}

func (d *drain) lose(pod *events.Pod, why string) {
	d.lost = append(d.lost, DrainedPod{Namespace: pod.Namespace, Name: pod.Name, Node: pod.Node, Why: why})
	if pod.Group != "" {
		d.lossOf(gangOf(pod)).suffer(Shrinks)
	}
}

// isHead leaves out a PyTorchJob's first worker if there is a master. The watcher cannot tell that from the pod alone.
func isHead(pod *cluster.Pod) bool {
	_, hasMaster := pod.Gang.Roles["master"]
	return len(pod.Gang.Pods) > 1 && pod.IsHead() && (!hasMaster || pod.Role != events.WorkerRole)
}
