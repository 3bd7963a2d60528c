package events

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ResourceQuota is what a Kubernetes ResourceQuota says of pods. One that limits only other objects has no fact.
type ResourceQuota struct {
	Object
	// Scopes must all match a pod for it to count.
	Scopes []corev1.ScopedResourceSelectorRequirement `json:"scopes,omitempty"`
	// Hard and Used have the quota's own names for resources, such as limits.cpu.
	Hard Resources `json:"hard"`
	Used Resources `json:"used,omitempty"`
}

// Quote is what one pod of each of a job's tasks takes of its namespace's ResourceQuotas.
// Only the API server knows that, so job-controller's shell asks it and reports the answer.
type Quote struct {
	Job        Object `json:"job"`
	Generation int64  `json:"generation"`
	// Basis is a digest of what else the answer depends on.
	Basis string `json:"basis,omitempty"`
	// Costs has an entry for every quota.
	Costs map[string]TaskCosts `json:"costs"`
	// Refused is the Granted of a Ration under which a write was refused.
	Refused time.Time `json:"refused,omitzero"`
}

// TaskCosts is what a pod takes of one quota, by task. An MPIJob's launcher counts as a task.
type TaskCosts map[string]Resources

// Ration is job-controller's word on which pods a job may make under its namespace's ResourceQuotas.
// One with no Arrived ends the rationing.
type Ration struct {
	Job        Object `json:"job"`
	Generation int64  `json:"generation,omitempty"`
	// Arrived orders the jobs that were created within one second.
	Arrived time.Time `json:"arrived,omitzero"`
	// Lacking counts the pods that its minimum lacks, and Due those of them that wait for nothing but quota.
	Lacking int `json:"lacking,omitempty"`
	Due     int `json:"due,omitempty"`
	// Granted is when quota was set aside for them.
	Granted time.Time `json:"granted,omitzero"`
	// Since is when any of these three last changed, or spare pods were last given back for it.
	Since time.Time `json:"since,omitzero"`
	// Doubted is set while the job could not use its turn, to when that began.
	Doubted time.Time `json:"doubted,omitzero"`
	// Failures counts the grants in a row that did not make the minimum. It gets no other until NotBefore.
	Failures  int       `json:"failures,omitempty"`
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Undercounted is set for the first job of a namespace while a quota's use is below the cost of its jobs' pods, to when that began.
	Undercounted time.Time `json:"undercounted,omitzero"`
	// Yielded is when it gave up its quota and its place in the line because it could not run, and Room the most
	// that the nodes and its queue then had for it. Yields counts how often it has done so without starting.
	Yielded time.Time `json:"yielded,omitzero"`
	Room    Resources `json:"room,omitempty"`
	Yields  int       `json:"yields,omitempty"`

	// Allowed has the vacant slots that may get pods, by task.
	Allowed map[string][]Span `json:"allowed,omitempty"`
	// GiveBack lists the unbound pods, and the launcher's batch Job, that are to be deleted for their quota.
	GiveBack []types.UID `json:"giveBack,omitempty"`
	Why      *Reason     `json:"why,omitempty"`
}

// Allows reports whether a slot may get a pod. The ration may be nil.
func (r *Ration) Allows(slot Slot) bool {
	return r != nil && slices.ContainsFunc(r.Allowed[slot.Task], func(span Span) bool { return span.From <= slot.Index && slot.Index < span.To })
}

func (*ResourceQuota) Subject() string { return "muster.watcher.resourcequota" }
func (*Quote) Subject() string         { return "muster.jobs.quote" }
func (*Ration) Subject() string        { return "muster.jobs.ration" }
