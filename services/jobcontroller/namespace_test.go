package jobcontroller

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
	"github.com/muster-scheduler/muster/shared/resourcequota"
)

// namespace is a world with several jobs, which take turns at writing, and with ResourceQuotas that are enforced.
//
//	namespace, quotas       the specs of the quotas follow, by name
//	submit                  jobs follow, oldest first, as NAME: KIND: SPEC. CPU(N) is a template that asks for N.
//	inject                  the resources of a container that admission adds follow
//	forbid [TASK]           admission refuses the pods of this task
//	other NAME              the spec of a pod of no job follows
//	run|succeed|fail|delete PREFIX...     all the pods whose names begin so
//	shrink PREFIX...        these pods cost less than was quoted: they have no sidecar
//	miscount QUOTA          its use is reported as none, until it next changes
//	release JOB             the gate starts its launcher
//	stall JOB               the allocator finds that its pods suit no node
//	node NAME               one with 8 CPUs joins
//	pause, resume           the shell makes no write in between
//	ticks                   how often the core has asked for the time, since this was last asked
//	advance, checkpoint, lose-log
type namespace struct {
	*world
	jobs      []*unstructured.Unstructured
	quotas    map[string]*corev1.ResourceQuota
	sidecar   *corev1.Container
	forbidden string
	refused   int
	turn      int
	paused    bool
	ticks     int
	remark    string
	// said is what was last true of each job. Only news is printed.
	said map[string]string
}

func newNamespace(tb testing.TB, quotas string) *namespace {
	tb.Helper()
	n := &namespace{world: newWorld(tb, nil), quotas: map[string]*corev1.ResourceQuota{}, said: map[string]string{}}
	n.shell = n.write
	n.editNodes("up", "node")
	n.play("quotas", nil, quotas)
	return n
}

var cpuTemplate = regexp.MustCompile(`CPU\((\d+)\)`)

func (n *namespace) play(verb string, words []string, input string) {
	input = cpuTemplate.ReplaceAllString(input, "{spec: {containers: [{name: pytorch, image: i, resources: {requests: {cpu: $1}, limits: {cpu: $1}}}]}}")
	switch verb {
	case "quotas":
		n.setQuotas(input)
	case "submit":
		for line := range strings.Lines(input) {
			parts := strings.SplitN(line, ": ", 3)
			n.job = parseJob(n.tb, events.JobKind(parts[1]), parts[2])
			n.identify(n.job, parts[0], types.UID(parts[0]))
			n.jobs = append(n.jobs, n.job)
			n.reportJob()
		}
	case "inject":
		n.sidecar = &corev1.Container{Name: "sidecar"}
		n.must(yaml.UnmarshalStrict([]byte(input), &n.sidecar.Resources))
	case "forbid":
		n.forbidden = strings.Join(words, "")
	case "other":
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: words[0]}}
		n.must(yaml.UnmarshalStrict([]byte(input), pod))
		pod.Spec.NodeName = "node"
		n.create(pod)
	case "stall":
		why := &events.Reason{Cause: events.NoRoom, Obstacles: []events.Obstacle{{Constraint: events.Cordoned, Nodes: 1}}}
		n.append(0, &events.Lead{Service: events.Allocator})
		n.plans[uint64(len(n.log))] = []events.Event{&events.Wait{Group: n.state.Jobs[types.UID(words[0])].Gang.Group.Object, Why: why, Since: n.now}}
	case "node":
		n.append(0, &events.Node{Object: events.Object{UID: types.UID(words[0]), Name: words[0]}, Allocatable: events.ResourcesOf(corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("8")}, 1<<40)})
	case "miscount":
		n.report(&corev1.ResourceQuota{ObjectMeta: n.quotas[words[0]].ObjectMeta, Spec: n.quotas[words[0]].Spec})
	case "pause", "resume":
		n.paused = verb == "pause"
	case "ticks":
		all := len(cluster.Where(slices.Values(n.log), func(r events.Record) bool { return r.Subject == (&events.Tick{Service: events.Jobs}).Subject() }))
		n.remark, n.ticks = fmt.Sprintln(all-n.ticks), all
	case "release":
		launcher := n.objects[words[0]+"-launcher"].(*batchv1.Job)
		launcher.Spec.Suspend = new(false)
		n.report(launcher)
	case "run", "succeed", "fail", "delete", "shrink":
		n.editAll(verb, words)
	case "lose-log":
		n.job = nil
		n.startLog()
		for _, name := range slices.Sorted(maps.Keys(n.quotas)) {
			n.report(n.quotas[name])
		}
		for _, n.job = range n.jobs {
			n.reportJob()
		}
	default:
		n.world.play(verb, words, input)
	}
	n.count()
}

func (n *namespace) setQuotas(input string) {
	var specs map[string]corev1.ResourceQuotaSpec
	n.must(yaml.UnmarshalStrict([]byte(input), &specs))
	for _, name := range slices.Sorted(maps.Keys(n.quotas)) {
		if _, stays := specs[name]; !stays {
			n.append(0, &events.Gone{UID: n.quotas[name].UID})
		}
	}
	clear(n.quotas)
	for name, spec := range specs {
		n.quotas[name] = &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, UID: types.UID("quota-" + name)}, Spec: spec}
	}
}

func (n *namespace) pods() (pods []*corev1.Pod) {
	for _, name := range slices.Sorted(maps.Keys(n.objects)) {
		if pod, is := n.objects[name].(*corev1.Pod); is {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (n *namespace) editAll(verb string, prefixes []string) {
	phases := map[string]corev1.PodPhase{"run": corev1.PodRunning, "succeed": corev1.PodSucceeded, "fail": corev1.PodFailed}
	for _, pod := range n.pods() {
		switch {
		case !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(pod.Name, prefix) }):
		case verb == "delete":
			n.remove(pod.Name)
		case verb == "shrink":
			pod.Spec.Containers = pod.Spec.Containers[:1]
		default:
			pod.Spec.NodeName, pod.Status.Phase = "node", phases[verb]
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			n.report(pod)
		}
	}
}

// count does the part of the quota controller, and reports whether it changed anything.
func (n *namespace) count() (changed bool) {
	for _, name := range slices.Sorted(maps.Keys(n.quotas)) {
		quota := n.quotas[name]
		var used events.Resources
		for _, pod := range n.pods() {
			if fact := resourcequota.Project(quota); resourcequota.Describe(pod).Matches(fact) && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
				used = used.Plus(resourcequota.Describe(pod).Cost(fact), 1)
			}
		}
		if status := (corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: used.List()}); !events.Same(status, quota.Status) {
			quota.Status, changed = status, true
			n.report(quota)
		}
	}
	return changed
}

// admit answers as the API server does.
func (n *namespace) admit(written *corev1.Pod) (*corev1.Pod, error) {
	pod := written.DeepCopy()
	if pod.Status.Phase = corev1.PodPending; n.sidecar != nil {
		pod.Spec.Containers = append(pod.Spec.Containers, *n.sidecar)
	}
	if n.forbidden != "" && strings.Contains(pod.Name+pod.GenerateName, "-"+n.forbidden+"-") {
		return written, errors.New("forbidden")
	}
	for _, name := range slices.Sorted(maps.Keys(n.quotas)) {
		var exceeded []string
		quota, described := resourcequota.Project(n.quotas[name]), resourcequota.Describe(pod)
		for _, amount := range described.Cost(quota) {
			if described.Matches(quota) && amount.Value > resourcequota.Left(quota).Get(amount.Name) {
				exceeded = append(exceeded, fmt.Sprint(amount.Name, "=", amount.Quantity()))
			}
		}
		if exceeded != nil {
			return written, fmt.Errorf("exceeded quota: %s, requested: %s, used: the rest", name, strings.Join(exceeded, ","))
		}
	}
	return pod, nil
}

func (n *namespace) write() bool {
	if n.count() {
		return true
	}
	if n.paused {
		return false
	}
	for range n.jobs {
		n.turn++
		n.job = n.jobs[n.turn%len(n.jobs)]
		if job := n.entry(); isCurrent(job) {
			pods := newRoster(job, job.Run)
			if (isRecorded(job) && (n.deleteOne(job, pods) || n.createOne(job, pods))) || n.writeStatus(job, pods) || n.runLauncher() {
				return true
			}
		}
	}
	return false
}

func (n *namespace) createOne(job *cluster.Job, pods *roster) bool {
	t := newTerms(n.state, cluster.NewDefaults(n.state), job)
	switch vacant := toStaff(job, pods, t); {
	case !job.Run.Active():
		return false
	case job.Gang == nil:
		n.create(n.blueprint().Group)
	case t.isOutdated(job.Job):
		answers := map[string]answer{}
		for _, task := range tasksOf(job.Job) {
			pod, err := n.admit(samplePod(n.blueprint(), job.Job, task))
			answers[task] = answer{pod, err}
		}
		n.append(0, t.newQuote(job.Job, answers))
	case len(vacant) > 0:
		return n.createPod(job, t, vacant)
	case job.LauncherJob == nil && startLauncher(job, nil, t) != nil:
		n.create(n.blueprint().Launcher)
	default:
		return false
	}
	return true
}

func (n *namespace) createPod(job *cluster.Job, t terms, vacant []events.Slot) bool {
	if len(dryRuns(job, t)) == 0 { // otherwise all must pass before any is made
		vacant = vacant[:1]
	}
	var first *corev1.Pod
	for _, slot := range slices.Backward(vacant) {
		pod, err := n.admit(n.blueprint().Pod(slot))
		if first = pod; err == nil {
			continue
		}
		quote := t.afterRefusal(ofTask(slot.Task, err))
		if quote != nil {
			n.refused++
			n.append(0, quote)
		}
		return quote != nil
	}
	n.made = append(n.made, first.Name)
	n.create(first)
	n.count() // after the pod's fact, as when the quota's watch lags
	return true
}

// runLauncher does the part of Kubernetes' job controller and garbage collector.
func (n *namespace) runLauncher() bool {
	name := n.job.GetName() + "-launcher-pod"
	launcher, exists := n.objects[n.job.GetName()+"-launcher"].(*batchv1.Job)
	if !exists && n.objects[name] != nil {
		n.remove(name)
		return true
	}
	if !exists || *launcher.Spec.Suspend || n.objects[name] != nil {
		return false
	}
	pod, err := n.admit(&corev1.Pod{ObjectMeta: launcher.Spec.Template.ObjectMeta, Spec: launcher.Spec.Template.Spec})
	if err == nil {
		pod.Namespace, pod.Name = launcher.Namespace, name
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(launcher, batchv1.SchemeGroupVersion.WithKind("Job"))}
		n.made = append(n.made, name)
		n.create(pod)
	}
	return err == nil
}

func (n *namespace) describe() string {
	var text strings.Builder
	for i, names := range [][]string{n.gone, n.made} {
		if len(names) > 0 {
			fmt.Fprintln(&text, []string{"deleted", "created"}[i], strings.Join(names, " "))
		}
	}
	if n.refused > 0 {
		fmt.Fprintln(&text, "refused", n.refused)
	}
	text.WriteString(n.remark)
	n.gone, n.made, n.refused, n.remark = nil, nil, 0, ""
	for _, n.job = range n.jobs {
		job, now := n.entry(), ""
		if job.Run.Retries > 0 {
			now = fmt.Sprintf("Retries: %d. ", job.Run.Retries)
		}
		if job.Gang != nil && n.state.Why(job.Gang) != nil {
			now += reason.Message(n.state.Why(job.Gang))
		}
		if now != n.said[job.Name] && now != "" {
			fmt.Fprintf(&text, "%s: %s\n", job.Name, strings.TrimSpace(now))
		}
		n.said[job.Name] = now
	}
	return text.String()
}
