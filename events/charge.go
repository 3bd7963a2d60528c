package events

import "time"

// ChargeAnnotation has a bound pod's Charge, as JSON. It is set by the Binding, and so outlives the log.
const ChargeAnnotation = "muster.sh/charge"

// Charge is the terms on which a pod was given its room. They hold whatever becomes of its PodGroup and its annotations.
type Charge struct {
	Queue string `json:"queue"`
	// Group is the pod's, as the log names it.
	Group string `json:"group"`
	Protection
}

// Protection is what keeps a pod from being evicted: a mark on it or on its PodGroup, and its own minimum run time.
type Protection struct {
	Protected bool          `json:"protected,omitempty"`
	Cooldown  time.Duration `json:"cooldown,omitempty"`
}

// Within returns as much of it as another has too.
func (p Protection) Within(other Protection) Protection {
	return Protection{Protected: p.Protected && other.Protected, Cooldown: min(p.Cooldown, other.Cooldown)}
}

// Annotations returns those that record the charge on a pod.
func (c Charge) Annotations() map[string]string {
	return map[string]string{ChargeAnnotation: string(JSON(c))}
}

// Move charges all that a gang has to another queue, which has room for it. The facts of its pods and its Placement keep the result.
type Move struct {
	Group Object `json:"group"`
	Queue string `json:"queue"`
}

func (*Move) Subject() string { return "muster.allocator.move" }
