package kubelet

import (
	"fmt"
	"math"
	"time"
)

// A pod's annotations say how it behaves. Each holds a duration since the pod started, such as "3s",
// or "never". A change to a running pod takes effect at once.
const (
	ReadyAfterAnnotation   = "muster-sandbox/ready-after"   // by default, 1s
	SucceedAfterAnnotation = "muster-sandbox/succeed-after" // by default, never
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
	readyAfter, succeedAfter time.Duration
}

func readScript(annotations map[string]string) (s script, err error) {
	if s.readyAfter, err = readDelay(annotations, ReadyAfterAnnotation, defaultReadyAfter); err != nil {
		return s, err
	}
	s.succeedAfter, err = readDelay(annotations, SucceedAfterAnnotation, never)
	return s, err
}

func readDelay(annotations map[string]string, key string, fallback time.Duration) (time.Duration, error) {
	text, set := annotations[key]
	if !set {
		return fallback, nil
	}
	if text == "never" {
		return never, nil
	}
	delay, err := time.ParseDuration(text)
	if err != nil || delay < 0 {
		return 0, fmt.Errorf(`annotation %s is %q; want a duration such as "3s", or "never"`, key, text)
	}
	return delay, nil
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
