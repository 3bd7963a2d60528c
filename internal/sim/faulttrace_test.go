package sim_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	// traceNodes is the size of the traced cluster. The file names only those that had a fault.
	traceNodes = 400
	maxDays    = 3650
)

// traceEvent is the start or the end of a fault, as the InfiniteHBD trace has it.
type traceEvent struct {
	Node  string  `json:"node_id"`
	Day   float64 `json:"event_time"`
	Type  string  `json:"event_type"`
	Fault struct {
		Class string `json:"Class"`
	} `json:"fault_type"`
}

func (e traceEvent) at() time.Duration { return time.Duration(e.Day * float64(day)) }

// change is what it does to the number of its node's faults.
func (e traceEvent) change() int { return map[string]int{"fault_start": +1, "fault_end": -1}[e.Type] }

// sparesKubelet holds for the faults of parts that a node can report on. Any other, or an unknown one, is taken to silence it.
func (e traceEvent) sparesKubelet() bool {
	return slices.Contains([]string{"GPU", "NIC", "Parameter Plane Cable", "Fan", "File System", "Stress Test Failure"}, e.Fault.Class)
}

func parseTrace(data []byte) (trace []traceEvent, err error) {
	if err := json.Unmarshal(data, &trace); err != nil {
		return nil, fmt.Errorf("it is no JSON list of events: %w", err)
	}
	if len(trace) == 0 {
		return nil, errors.New("it has no events")
	}
	open, last := map[string]int{}, 0.0
	for i, e := range trace {
		switch open[e.Node] += e.change(); {
		case e.Node == "":
			err = errors.New("has no node_id")
		case e.change() == 0:
			err = fmt.Errorf("has the event_type %q, and not fault_start or fault_end", e.Type)
		case e.Day <= 0 || e.Day > maxDays:
			err = fmt.Errorf("needs an event_time in days, above 0 and at most %d", maxDays)
		case e.Day < last:
			err = errors.New("is earlier than the one before")
		case open[e.Node] < 0:
			err = errors.New("ends a fault that has not started")
		case len(open) > traceNodes:
			err = fmt.Errorf("names one node more than the cluster's %d", traceNodes)
		}
		if last = e.Day; err != nil {
			return nil, fmt.Errorf("event %d %w", i+1, err)
		}
	}
	return trace, nil
}

func TestBadTraceIsNamed(t *testing.T) {
	const start = `{"node_id": "a", "event_time": 2, "event_type": "fault_start"}`
	for text, want := range map[string]string{
		`submit,duration`:                        "no JSON list",
		`[]`:                                     "no events",
		`[{}]`:                                   "event 1 has no node_id",
		`[{"node_id": "a", "event_type": "up"}]`: `event_type "up"`,
		`[{"node_id": "a", "event_time": 1e9, "event_type": "fault_start"}]`:            "in days",
		`[` + start + `, {"node_id": "a", "event_time": 1, "event_type": "fault_end"}]`: "event 2 is earlier",
		`[` + start + `, {"node_id": "b", "event_time": 3, "event_type": "fault_end"}]`: "has not started",
	} {
		if _, err := parseTrace([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives the error %v, want %q", text, err, want)
		}
	}
}
