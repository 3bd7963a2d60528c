package jobcontroller

import (
	"cmp"
	"slices"

	bus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// obeyCommands takes the action of each new Command for the job, the oldest first.
func (t *turn) obeyCommands() {
	commands := cluster.Where(cluster.All[*events.Command](t.state), func(command *events.Command) bool { return targets(command, t.job) })
	slices.SortFunc(commands, (*events.Command).Compare)
	obeyed := t.run.Obeyed
	t.run.Obeyed = nil
	for _, command := range commands {
		if !slices.Contains(obeyed, command.Object) {
			t.act(events.Trigger{Event: bus.CommandIssuedEvent, Action: bus.Action(command.Action)})
		}
		t.run.Obeyed = append(t.run.Obeyed, command.Object)
	}
}

// targets lets a command that was written by hand leave out the job's UID.
func targets(command *events.Command, job *cluster.Job) bool {
	target := &command.Target
	return job.Job != nil && job.Kind == target.JobKind() && job.Kind == events.KindVolcano &&
		job.Namespace == command.Namespace && job.Name == target.Name && cmp.Or(target.UID, job.UID) == job.UID
}
