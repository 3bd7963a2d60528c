package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A pod's annotations say how it behaves. On a node, they hold for each of its pods that lacks its own.
// A change takes effect at once. A time is a duration such as "3s", or "never".
const (
	ReadyAfterAnnotation   = "muster-sandbox/ready-after"   // since the pod started; by default, 1s
	SucceedAfterAnnotation = "muster-sandbox/succeed-after" // likewise; by default, never
	StopAfterAnnotation    = "muster-sandbox/stop-after"    // since it was told to stop; by default, 0s
	RefuseAnnotation       = "muster-sandbox/refuse"        // the reason for which a new pod is refused
	EvictAnnotation        = "muster-sandbox/evict"         // ForPressure or ForOwnLimit
	UnhealthyAnnotation    = "muster-sandbox/unhealthy-gpu" // the ID of a GPU that a running pod has, and that has failed
)

// Why a kubelet evicts a pod.
const (
	ForPressure = "pressure" // the node is short of memory
	ForOwnLimit = "limit"    // the pod outgrew its own ephemeral storage
)

// StateAnnotation is a node's. It is Up unless this says otherwise.
const StateAnnotation = "muster-sandbox/state"

// The states of a node.
const (
	Up           = "up"
	ShuttingDown = "shutting-down" // not Ready; it ends its pods, and refuses new ones
	Dead         = "dead"          // it reports nothing, of itself or of its pods
)

const (
	defaultReadyAfter = time.Second
	never             = time.Duration(math.MaxInt64)
)

// stage is how far a started pod has come.
type stage int

const (
	running stage = iota
	ready
	succeeded
)

// script is the life of one pod.
type script struct {
	readyAfter, succeedAfter, stopAfter time.Duration
	refuse, evict, unhealthy            string
}

// readScript gives a malformed annotation its default, besides the error.
func readScript(pod *corev1.Pod, node *corev1.Node) (script, error) {
	s := script{readyAfter: defaultReadyAfter, succeedAfter: never}
	text := func(key string) string { return cmp.Or(pod.Annotations[key], node.Annotations[key]) }
	s.unhealthy = text(UnhealthyAnnotation)
	errs := []error{
		readDelay(&s.readyAfter, ReadyAfterAnnotation, text(ReadyAfterAnnotation)),
		readDelay(&s.succeedAfter, SucceedAfterAnnotation, text(SucceedAfterAnnotation)),
		readDelay(&s.stopAfter, StopAfterAnnotation, text(StopAfterAnnotation)),
	}
	if reason := text(RefuseAnnotation); reason == "" || isRefusal(reason) {
		s.refuse = reason
	} else {
		errs = append(errs, malformed(RefuseAnnotation, reason, deviceFailure+", "+misaligned+", or "+outOf+" and a resource"))
	}
	if cause := text(EvictAnnotation); cause == "" || cause == ForPressure || cause == ForOwnLimit {
		s.evict = cause
	} else {
		errs = append(errs, malformed(EvictAnnotation, cause, ForPressure+" or "+ForOwnLimit))
	}
	return s, errors.Join(errs...)
}

func readDelay(into *time.Duration, key, text string) error {
	switch delay, err := time.ParseDuration(text); {
	case text == "":
	case text == "never":
		*into = never
	case err != nil || delay < 0:
		return malformed(key, text, `a duration such as "3s", or "never"`)
	default:
		*into = delay
	}
	return nil
}

// stateOf takes a node with a malformed annotation to be Up.
func stateOf(node *corev1.Node) (string, error) {
	state, states := cmp.Or(node.Annotations[StateAnnotation], Up), []string{Up, ShuttingDown, Dead}
	if !slices.Contains(states, state) {
		return Up, malformed(StateAnnotation, state, "one of "+strings.Join(states, ", "))
	}
	return state, nil
}

func malformed(key, text, want string) error {
	return fmt.Errorf("annotation %s is %q; want %s", key, text, want)
}

// at returns the stage of a pod of the given age, and the age at which that stage ends.
func (s script) at(age time.Duration) (current stage, until time.Duration) {
	switch {
	case age >= s.succeedAfter:
		return succeeded, never
	case age >= s.readyAfter:
		return ready, s.succeedAfter
	default:
		return running, min(s.readyAfter, s.succeedAfter)
	}
}
