package shell

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/notices"
)

var (
	ringGroup  = events.Object{UID: "group", Namespace: "lab", Name: "ring"}
	errNoQuota = apierrors.NewForbidden(corev1.Resource("pods"), "dry-run", errors.New("exceeded quota: few"))
)

// ring is a gated MPIJob's gang, and an API server whose admission adds to its launcher's CPU.
type ring struct {
	*testing.T
	previews *previews

	mu       sync.Mutex
	state    *cluster.State
	adds     int64
	takes    time.Duration
	refusal  error
	dryRuns  int
	warning  string
	reported []events.Event
}

func withRing(t *testing.T, play func(*ring)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &ring{T: t, state: cluster.New(), adds: 100}
		r.previews = r.newPreviews()
		r.fold(&events.PodGroup{Object: ringGroup, MinMember: 1, Owner: &events.Owner{APIVersion: "kubeflow.org/v2beta1", Kind: "MPIJob", Name: "ring", UID: "job"}},
			&events.Phase{Group: ringGroup, Phase: scheduling.PodGroupInqueue})
		play(r)
	})
}

func (r *ring) newPreviews() *previews {
	queue := actions.NewQueue(nil)
	go queue.Run(r.Context())
	return newPreviews(r.state, queue, r.admit, func(_ context.Context, all ...events.Event) error {
		r.set(func() { r.reported = append(r.reported, all...) })
		return nil
	}, r)
}

func (r *ring) set(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *ring) admit(ctx context.Context, _ events.Object, written *events.Template) (*events.Template, error) {
	r.mu.Lock()
	r.dryRuns++
	takes, refusal, adds := r.takes, r.refusal, r.adds
	r.mu.Unlock()
	select {
	case <-time.After(takes):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if refusal != nil {
		return nil, refusal
	}
	return new(launcher(written.Needs.Requests.Get(corev1.ResourceCPU) + adds)), nil
}

func (r *ring) Post(n notices.Notice)      { r.set(func() { r.warning = n.Reason }) }
func (r *ring) Withdraw(types.UID, string) { r.set(func() { r.warning = "" }) }

func launcher(cpu int64) events.Template {
	return events.Template{Role: events.LauncherRole, Needs: events.Needs{Requests: events.Resources{{Name: corev1.ResourceCPU, Value: cpu}}}}
}

func limitRange(namespace string) *events.LimitRange {
	return &events.LimitRange{Object: events.Object{UID: types.UID(namespace), Namespace: namespace, Name: "limits"}, Digest: "some"}
}

func (r *ring) fold(all ...events.Event) { r.previews.sync(r.state.Fold(events.Message{Events: all})) }

func (r *ring) submit(generation, cpu int64) {
	job := &events.MPIJob{Object: events.Object{UID: "job", Namespace: "lab", Name: "ring"}, Generation: generation, Gated: true, Active: true, Launcher: launcher(cpu)}
	job.Launcher.Source = &events.TemplateSource{Name: "ring", Digest: strconv.FormatInt(cpu, 10)}
	r.fold(job)
}

func (r *ring) gang() *cluster.Gang { return r.state.Gangs[ringGroup.Key()] }

// after lets time pass, folds what was reported, and checks the launcher's CPU and whether the PodGroup is warned.
func (r *ring) after(wait time.Duration, cpu int64, warning string) {
	r.Helper()
	time.Sleep(wait)
	synctest.Wait()
	var reported []events.Event
	r.set(func() { reported, r.reported = r.reported, nil })
	r.fold(reported...)
	synctest.Wait()
	if got := r.gang().Promised()[0].Needs.Requests.Get(corev1.ResourceCPU); got != cpu || r.warning != warning || r.gang().Unpreviewed() != nil {
		r.Fatalf("the launcher asks for %d, want %d; the warning is %q, want %q; unanswered: %v", got, cpu, r.warning, warning, r.gang().Unpreviewed())
	}
}

func TestOneDryRunServesATemplate(t *testing.T) {
	withRing(t, func(r *ring) {
		r.submit(1, 1000)
		r.after(0, 1100, "")
		snapshot := r.state.Snapshot()
		r.state = cluster.New()
		r.previews = r.newPreviews()
		r.fold(snapshot...)
		r.submit(2, 1000)
		r.fold(&events.Wait{Group: ringGroup, Why: &events.Reason{Cause: events.NoRoom}})
		if r.after(time.Hour, 1100, ""); r.dryRuns != 1 {
			t.Errorf("%d dry runs, through a new leader, an edit of the job and an hour of waiting", r.dryRuns)
		}
	})
}

func TestAnswerFollowsTheLimitRangesOfItsNamespace(t *testing.T) {
	withRing(t, func(r *ring) {
		r.submit(1, 1000)
		r.after(0, 1100, "")
		r.set(func() { r.adds = 7 })
		r.fold(limitRange("other"))
		r.after(time.Hour, 1100, "")
		r.fold(limitRange("lab"))
		r.after(settling, 1007, "")
		r.set(func() { r.adds = 8 })
		r.fold(&events.RuntimeClass{Object: events.Object{UID: "class", Name: "walled"}})
		r.after(settling, 1008, "")
	})
}

func TestRefusedDryRunLeavesTheTemplateAndIsTriedAgain(t *testing.T) {
	withRing(t, func(r *ring) {
		r.refusal = errNoQuota
		r.submit(1, 1000)
		r.after(0, 1000, failedDryRun)
		r.fold(&events.Wait{Group: ringGroup, Why: &events.Reason{Cause: events.NoRoom, Need: 1}})
		if len(wantedStandIns(r.gang())) > 0 {
			t.Error("a stand-in would take the quota")
		}
		r.after(time.Hour, 1000, failedDryRun)
		r.set(func() { r.refusal = nil })
		r.fold(fivePodQuota(0))
		if r.after(soonestRetry, 1100, ""); len(wantedStandIns(r.gang())) != 1 {
			t.Error("the launcher has no stand-in")
		}
	})
}

func fivePodQuota(used int64) *events.ResourceQuota {
	return &events.ResourceQuota{
		Object: events.Object{UID: "quota", Namespace: "lab", Name: "few"},
		Hard:   events.Resources{{Name: corev1.ResourcePods, Value: 5}}, Used: events.Resources{{Name: corev1.ResourcePods, Value: used}},
	}
}

func TestWaitingGangAsksAgainOnlyWhenQuotaIsFreed(t *testing.T) {
	withRing(t, func(r *ring) {
		r.refusal = errNoQuota
		r.fold(fivePodQuota(4))
		r.submit(1, 1000)
		r.fold(&events.Wait{Group: ringGroup, Why: &events.Reason{Cause: events.NoRoom}})
		r.after(retriesEnd+latestRetry, 1000, failedDryRun)
		before := r.dryRuns
		r.fold(fivePodQuota(5))
		if r.after(time.Hour, 1000, failedDryRun); r.dryRuns != before {
			t.Errorf("%d dry runs, though nothing could help", r.dryRuns-before)
		}
		r.fold(fivePodQuota(4))
		r.fold(fivePodQuota(3))
		if r.after(time.Hour, 1000, failedDryRun); r.dryRuns != before+1 {
			t.Errorf("%d dry runs after quota was freed, want 1", r.dryRuns-before)
		}
		r.set(func() { r.refusal = nil })
		r.fold(fivePodQuota(2))
		r.after(soonestRetry, 1100, "")
	})
}

func TestRetriesFollowWhatTheGangWaitsFor(t *testing.T) {
	withRing(t, func(r *ring) {
		r.refusal = errNoQuota
		r.submit(1, 1000)
		r.after(retriesEnd+latestRetry, 1000, failedDryRun)
		before := r.dryRuns
		if r.after(time.Hour, 1000, failedDryRun); r.dryRuns != before {
			t.Errorf("%d dry runs on an idle cluster", r.dryRuns-before)
		}
		r.fold(&events.Wait{Group: ringGroup, Why: &events.Reason{Cause: events.TooFewPods}})
		r.after(time.Hour, 1000, failedDryRun)
		r.set(func() { r.refusal = nil })
		r.fold(&events.Wait{Group: ringGroup})
		r.after(soonestRetry, 1100, "")
	})
}

func TestAnswerOutlivesARefusalButNotAnEditOfItsTemplate(t *testing.T) {
	withRing(t, func(r *ring) {
		r.submit(1, 1000)
		r.after(0, 1100, "")
		r.submit(2, 2000)
		r.after(0, 2100, "")
		r.set(func() { r.refusal = errNoQuota })
		r.fold(limitRange("lab"))
		r.after(settling, 2100, failedDryRun)
		r.submit(4, 4000)
		r.after(0, 4000, failedDryRun)
	})
}

func TestSlowAdmissionDelaysAGangOnlyForItsPatience(t *testing.T) {
	withRing(t, func(r *ring) {
		r.takes = 2 * previewPatience
		r.submit(1, 1000)
		r.after(previewPatience, 1000, failedDryRun)
		r.after(time.Minute, 1100, "")
	})
}

func TestPassingFaultIsWaitedOut(t *testing.T) {
	withRing(t, func(r *ring) {
		r.refusal = apierrors.NewTooManyRequests("busy", 1)
		r.submit(1, 1000)
		time.Sleep(time.Second)
		if r.set(func() { r.refusal = nil }); len(r.reported) > 0 {
			t.Error("it was taken for an answer")
		}
		r.after(previewPatience, 1100, "")
	})
}

func TestLateReportOfAnEarlierTemplateIsMended(t *testing.T) {
	withRing(t, func(r *ring) {
		r.submit(1, 1000)
		r.after(0, 1100, "")
		late := r.gang().Preview
		r.submit(2, 2000)
		r.after(0, 2100, "")
		r.fold(late)
		r.after(0, 2100, "")
	})
}
