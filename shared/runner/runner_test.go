package runner_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/election"
	"github.com/muster-scheduler/muster/shared/interlock"
	"github.com/muster-scheduler/muster/shared/runner"
)

func TestNewLeaderCatchesUpAndFinishesWhatWasRecorded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	report := s.watch(group("decided"), group("deleted"), &events.Synced{})
	s.must(s.Writer(events.Admission).Append(s.ctx, 1, &events.Phase{Group: group("decided").Object, Phase: scheduling.PodGroupInqueue}))
	report(&events.Gone{UID: "deleted"}, group("new"))
	s.run("a", s.admission(0))

	lead := await(s, 0, leadsAdmission)
	decided := await(s, lead.Sequence, always[*events.Phase])
	if phase, alone := events.Only[*events.Phase](decided); !alone || phase.Group.Name != "new" || decided.Saw != lead.Sequence {
		t.Errorf("having seen sequence %d it decides %s, want only what is left to decide at %d", decided.Saw, events.JSON(decided.Events), lead.Sequence)
	}
	s.expectSync(0, lead, "decided")
	s.expectSync(0, decided, "new")
}

func TestNothingHappensUntilANewWatcherHasSynced(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.watch(group("old"), &events.Synced{})
	s.run("a", s.admission(0))
	before := await(s, 0, admits("old"))

	s.watch(group("new"), &events.Synced{})
	whole := await(s, before.Sequence, always[*events.Synced])
	if saw := await(s, 0, admits("new")).Saw; saw != whole.Sequence {
		t.Errorf("the core decides at sequence %d, want %d", saw, whole.Sequence)
	}
	s.expectSync(before.Sequence+1, whole, "old")
}

func TestAnotherLeaderEndsTheTerm(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.watch(&events.Synced{})
	s.run("a", s.admission(0))
	first := await(s, 0, leadsAdmission)
	term := s.expectSync(0, first).term

	s.must(s.Writer(events.Admission).Append(s.ctx, 0, &events.Lead{Service: events.Admission, Holder: "rival"}))
	// The process still has the lease, so it starts again.
	second := await(s, first.Sequence, func(lead *events.Lead) bool { return lead.Holder == "a" })
	if second.Writer == first.Writer || !errors.Is(term.Err(), context.Canceled) {
		t.Errorf("writer %s follows %s, whose term has the error %v", second.Writer, first.Writer, term.Err())
	}
	s.expectSync(0, second)
}

func TestStandbyLeadsOnlyOnceTheLeaderHasStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	report := s.watch(&events.Synced{})
	stop := s.run("a", s.admission(0))
	first := await(s, 0, leadsAdmission)
	s.run("b", s.admission(0))
	report(group("before"))
	decided := await(s, 0, admits("before"))

	stop()
	second := await(s, first.Sequence, leadsAdmission)
	if lead, _ := events.Only[*events.Lead](second); lead.Holder != "b" || decided.Writer != first.Writer {
		t.Errorf("the second leader is %s, and writer %s decided in the term of %s", lead.Holder, decided.Writer, first.Writer)
	}
	leases, err := election.FindLeases(s.ctx, s.kube, events.Admission)
	s.must(err)
	if len(leases) != 1 || *leases[0].Spec.HolderIdentity != "b" {
		t.Errorf("it leads with the leases %v", leases)
	}
	s.expectSync(decided.Sequence+1, second, "before")
}

func TestPauseEndsTheTerm(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.watch(&events.Synced{})
	s.run("a", s.admission(0))
	first := await(s, 0, leadsAdmission)
	term := s.expectSync(0, first).term

	switches := s.kube.CoreV1().ConfigMaps("muster")
	_, err := switches.Create(s.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: interlock.PauseName}}, metav1.CreateOptions{})
	s.must(err)
	<-term.Done()
	s.must(s.ctx.Err())
	s.must(switches.Delete(s.ctx, interlock.PauseName, metav1.DeleteOptions{}))
	s.expectSync(0, await(s, first.Sequence, leadsAdmission))
}

func TestDeadlineOfACoreBringsATick(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.watch(group("g"), &events.Synced{})
	s.run("a", s.admission(50*time.Millisecond))
	saw := await(s, 0, admits("g")).Saw
	if tick := await(s, saw-1, always[*events.Tick]); tick.Sequence != saw {
		t.Errorf("the core decides at sequence %d, and the tick is %d", saw, tick.Sequence)
	}
}

func TestCauseOfAPanicGoesIntoQuarantine(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.watch(group("poison"), group("sound"), &events.Synced{})
	s.run("a", s.admission(0))
	hidden := await(s, 0, func(q *events.Quarantine) bool { return q.Object.Name == "poison" })
	if decided := await(s, hidden.Sequence, admits("sound")); decided.Writer != hidden.Writer {
		t.Errorf("the panic has ended the term of writer %s", hidden.Writer)
	}
}

// source is a watcher that reports what it is sent.
func source(facts <-chan events.Event) runner.Service {
	return runner.Service{Name: events.Watcher, NewSource: func(term runner.Term) func(context.Context) error {
		return func(ctx context.Context) error {
			err := term.Report(ctx, &events.Synced{})
			for err == nil {
				select {
				case fact := <-facts:
					err = term.Report(ctx, fact)
				case <-ctx.Done():
					err = ctx.Err()
				}
			}
			return err
		}
	}}
}

func TestCheckpointBringsAFreshCoreAndServesTheNextProcess(t *testing.T) {
	t.Parallel()
	s, facts := newSite(t), make(chan events.Event, 1)
	stop := s.run("a", source(facts), s.admission(0))
	facts <- group("before")
	before := await(s, 0, admits("before"))

	facts <- &events.Node{Object: events.Object{UID: "n", Name: "n"}, Labels: map[string]string{"bulk": strings.Repeat("x", checkpointBytes)}}
	marker := await(s, before.Sequence, always[*events.Checkpoint])
	lead := await(s, marker.Sequence, leadsAdmission)
	s.expectSync(lead.Sequence, lead, "before")
	facts <- group("after")
	after := await(s, lead.Sequence, admits("after"))
	if born := after.Events[0].(*events.Phase).Arrived; !born.Equal(lead.Time) || after.Writer != before.Writer {
		t.Errorf("writer %s decides with a core from %v, want %s with one from %v", after.Writer, born, before.Writer, lead.Time)
	}

	stop()
	s.must(s.PurgeThrough(s.ctx, marker.Events[0].(*events.Checkpoint).AsOf))
	s.run("b", s.admission(0))
	next := await(s, after.Sequence, func(lead *events.Lead) bool { return lead.Holder == "b" })
	s.expectSync(next.Sequence, next, "after", "before")
}
