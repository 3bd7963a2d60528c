package storm

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator"
	"github.com/muster-scheduler/muster/services/gangadmission"
	"github.com/muster-scheduler/muster/services/jobcontroller"
	"github.com/muster-scheduler/muster/services/launchergate"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

var cores = map[events.Service]core.New{
	events.Admission: gangadmission.NewCore,
	events.Allocator: allocator.NewCore,
	events.Gate:      launchergate.NewCore,
	events.Jobs:      jobcontroller.NewCore,
}

// service is one process: a state of its own that lags behind the log, a core and a shell.
type service struct {
	*world
	name events.Service

	state *cluster.State
	// leadAt is the sequence of its Lead. It only folds until it has read that.
	leadAt  uint64
	driver  *core.Driver
	ticking bool
	// newPreemptor has listed victims, and nothing has changed since.
	newPreemptor events.Object
	// unrecorded are the messages that it has yet to append.
	unrecorded []raw
	shell
}

type raw struct {
	subject string
	payload []byte
}

// restart is a crash: what was not recorded, or not acted on, is lost. The successor starts from the last checkpoint.
func (w *world) restart(s *service) {
	*s = service{world: w, name: s.name, state: cluster.New(), shell: shell{wanted: map[string]func(){}, refused: map[types.UID]events.Assignment{}}}
	s.state.Fold(w.snapshot)
	w.append(&events.Lead{Service: s.name, Settings: w.settings})
	s.leadAt = w.latest.Sequence
}

func (s *service) write(saw uint64, all ...events.Event) {
	for subject, payload := range events.Batches("storm", saw, all) {
		s.unrecorded = append(s.unrecorded, raw{subject, payload})
	}
}

func (s *service) record() bool {
	if len(s.unrecorded) == 0 {
		return false
	}
	s.appendRaw(s.unrecorded[0].subject, s.unrecorded[0].payload)
	s.unrecorded = s.unrecorded[1:]
	return true
}

// read folds some messages, or asks for a tick.
func (s *service) read() bool {
	unread := s.messages[s.state.Sequence:]
	if len(unread) == 0 {
		due := s.driver.Deadline()
		if s.ticking || due.IsZero() || due.After(s.now) {
			return false
		}
		s.ticking = true
		s.write(0, &events.Tick{Service: s.name})
		return true
	}
	for _, message := range unread[:1+s.random.IntN(len(unread))] {
		s.fold(message)
	}
	return true
}

func (s *service) fold(message events.Message) {
	changes := s.state.Fold(message)
	if lead, _ := events.Only[*events.Lead](message); message.Sequence == s.leadAt {
		s.driver = core.NewDriver(lead, cores[s.name], s.state)
	}
	if _, ticks := events.Only[*events.Tick](message); ticks && message.Service == s.name {
		s.ticking = false
	}
	if message.Service != s.name || message.Saw == 0 {
		s.newPreemptor = events.Object{}
	}
	if s.driver == nil {
		return
	}
	if s.state.Synced && s.inSync {
		s.sync(changes)
	} else if s.state.Synced {
		s.sync(s.state.Everything())
	}
	s.inSync = s.state.Synced
	decisions := s.driver.Step(message, changes)
	s.excuse(decisions)
	s.excuseTakenRoom()
	s.excuseLostNodes()
	s.checkAvoidedNodesGetNoPod(decisions)
	s.checkNominationsStand(decisions)
	s.followEvictions(decisions)
	s.write(message.Sequence, decisions...)
}
