package events

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// MadeFromAnnotation is on an automatic PodGroup. It tells an edit of the workload, which is followed, from one of the group, which stands.
const MadeFromAnnotation = "muster.sh/made-from"

// AutomaticGroup is what a plain pod gives to the PodGroup that is made for it.
type AutomaticGroup struct {
	// Owner is the pod's JobSet, or its controller, or else the pod.
	Owner Owner `json:"owner"`
	// Created is the pod's time, since the group follows the newest.
	Created       time.Time `json:"created,omitzero"`
	Queue         string    `json:"queue,omitempty"`
	PriorityClass string    `json:"priorityClass,omitempty"`
	// NetworkMode and NetworkTier are the pod's network topology annotations, as written.
	NetworkMode string `json:"networkMode,omitempty"`
	NetworkTier string `json:"networkTier,omitempty"`
	// Annotated is set once the pod carries the group's name.
	Annotated bool `json:"annotated,omitempty"`
}

// AutomaticGroupName names the PodGroup of an owner's plain pods, as Volcano does.
func AutomaticGroupName(owner types.UID) string { return "podgroup-" + string(owner) }

// Workload is a ReplicaSet, StatefulSet, DaemonSet or batch Job that sizes its automatic group, or a ReplicaSet that may bear on another's.
type Workload struct {
	Object
	Kind string `json:"kind"`
	// MinMember is its annotation, as written.
	MinMember string `json:"minMember"`
	// RollingReplicas are those of a ReplicaSet that has only a part of its Deployment's, as in a rolling update.
	RollingReplicas int `json:"rollingReplicas,omitempty"`
	// Deployment owns a ReplicaSet, and is left out if that has no Replicas. Serving is set if any of those is Ready.
	Deployment types.UID `json:"deployment,omitempty"`
	Replicas   int       `json:"replicas,omitempty"`
	Serving    bool      `json:"serving,omitempty"`
}

// Subject tells the kinds apart.
func (w *Workload) Subject() string { return "muster.watcher." + strings.ToLower(w.Kind) }
