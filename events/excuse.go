package events

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Excuse covers the pods of a job that lived through a disruption or the fault of a node. They may fail of it much later.
type Excuse struct {
	// Newest is when the last of them was made, and Launcher the batch Job that an MPIJob had started.
	Newest   time.Time `json:"newest,omitzero"`
	Launcher types.UID `json:"launcher,omitempty"`
	// Until is zero while the trouble lasts, and until the gang has its minimum again.
	Until time.Time `json:"until,omitzero"`
}

// Setback is a fault of a node that struck a job's pod.
type Setback struct {
	Pod  Object `json:"pod"`
	Node string `json:"node"`
	Mishap
	At time.Time `json:"at"`
}

// RollCall is the word of job-controller's shell that the nodes of a job's pods have all been heard from since its Run came into doubt.
type RollCall struct {
	Job   Object    `json:"job"`
	Doubt time.Time `json:"doubt"`
}

func (*RollCall) Subject() string { return "muster.jobs.rollcall" }
