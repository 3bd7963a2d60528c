package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/eventlog"
)

// narrate follows Muster's log until the context ends. The objects' status would not do: it is
// written a little later, and skips the steps that pass at once.
func narrate(ctx context.Context, natsURL string, line timeline) error {
	conn, err := eventlog.Connect(natsURL)
	if err != nil {
		return err
	}
	defer conn.Close()
	log, err := eventlog.Open(ctx, conn)
	if err != nil {
		return err
	}
	stories := map[string]*story{}
	for _, j := range jobs {
		stories[j.name] = &story{job: j, line: line, told: map[string]bool{}, members: map[types.UID]*events.Pod{}}
	}
	for message, err := range eventlog.Messages(log.Follow(ctx, 1)) {
		if err != nil {
			return fmt.Errorf("following the log: %w", err)
		}
		for _, event := range message.Events {
			for name, s := range stories {
				if strings.HasPrefix(gangOf(event), name) {
					s.follow(event)
				}
			}
		}
	}
	return ctx.Err()
}

func gangOf(event events.Event) string {
	switch e := event.(type) {
	case *events.Phase:
		return e.Group.Name
	case *events.Placement:
		return e.Group.Name
	case *events.Pod:
		return e.Group
	case *events.Release:
		return e.Launcher.Name
	}
	return ""
}

// story tells each of a job's milestones once.
type story struct {
	*job
	line    timeline
	told    map[string]bool
	members map[types.UID]*events.Pod // without the launcher
}

func (s *story) tell(milestone, detail string) {
	if !s.told[milestone] {
		s.told[milestone] = true
		s.line.print(s.job, milestone, detail)
	}
}

func (s *story) follow(event events.Event) {
	switch e := event.(type) {
	case *events.Phase:
		if e.Phase == scheduling.PodGroupInqueue {
			s.tell("admitted", "its queue has room")
		}
	case *events.Placement:
		if len(e.Holds) > 0 {
			s.tell("room held", "for the "+e.Holds[0].Role+", on "+strings.Join(e.Holds[0].Nodes, ", "))
		}
	case *events.Pod:
		s.followPod(e)
	case *events.Release:
		if e.Why == nil {
			s.tell("launcher released", "the gate opens")
		} else if e.Why.Cause == events.WorkersNotReady {
			s.tell("launcher held", fmt.Sprintf("until %d workers are Ready", e.Why.Need))
		}
	}
}

func (s *story) followPod(pod *events.Pod) {
	if pod.Launcher {
		if pod.Node != "" {
			s.tell("launcher bound", "on "+pod.Node)
		}
		return
	}
	s.members[pod.UID] = pod
	nodes := map[string][]string{} // by role
	bound, ready := 0, 0
	for _, member := range s.members {
		if member.Node != "" {
			nodes[member.Role] = append(nodes[member.Role], member.Node)
			bound++
		}
		if member.Ready {
			ready++
		}
	}
	if bound == s.pods {
		var places []string
		for _, role := range slices.Sorted(maps.Keys(nodes)) {
			slices.Sort(nodes[role])
			places = append(places, fmt.Sprintf("%d %s on %s", len(nodes[role]), role, strings.Join(slices.Compact(nodes[role]), ", ")))
		}
		s.tell("bound", strings.Join(places, "; "))
	}
	if ready == s.pods && s.kind == "MPIJob" {
		s.tell("workers Ready", fmt.Sprintf("all %d", ready))
	}
}
