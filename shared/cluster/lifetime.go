package cluster

import (
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
)

// Lifetime limits how long pods can run. The zero value is no limit.
type Lifetime struct {
	// afterBind is a pod's own deadline, and until that of its job. Either may be zero.
	afterBind time.Duration
	until     time.Time
}

// End returns when pods that are bound at the given time must have ended, or zero if there is no limit.
func (l Lifetime) End(bound time.Time) time.Time {
	switch own := bound.Add(l.afterBind); {
	case l.afterBind > 0 && (l.until.IsZero() || own.Before(l.until)):
		return own
	case !l.until.IsZero() && l.until.Before(bound):
		return bound
	}
	return l.until
}

// End returns when a bound member must have ended. It is zero if that is not known, or if the pod is being deleted.
func (p *Pod) End() time.Time {
	if p.Deleting || p.Since.IsZero() {
		return time.Time{}
	}
	return p.lifetime().End(p.Since)
}

// WaitingLifetime returns a limit that holds for all the gang's waiting pods. One with promised members has none.
func (g *Gang) WaitingLifetime() (all Lifetime) {
	if len(g.Promised()) > 0 {
		return Lifetime{}
	}
	first := true
	for _, pod := range g.Pods {
		if pod.Stage != Waiting {
			continue
		}
		if own := pod.lifetime(); first {
			all, first = own, false
		} else {
			all = all.widen(own)
		}
		if all == (Lifetime{}) {
			break
		}
	}
	return all
}

// widen returns a limit that holds for the pods of both. They are of one gang, and so have at most one job.
func (l Lifetime) widen(other Lifetime) (both Lifetime) {
	if l.afterBind > 0 && other.afterBind > 0 {
		both.afterBind = max(l.afterBind, other.afterBind)
	}
	if !other.until.IsZero() {
		both.until = l.until
	}
	return both
}

func (p *Pod) lifetime() Lifetime {
	limit := Lifetime{afterBind: p.Deadline}
	if job := p.Gang.Job; job != nil && p.Member != nil && p.Member.Job == job.UID {
		limit.until = job.end()
	}
	return limit
}

// end returns when the job's deadline deletes its pods, or zero. Only a job with a Run has one: the
// stock training-operator sets no timer, and notices a deadline only when something else wakes it.
func (j *Job) end() time.Time {
	if j.Run == nil || j.Fault != "" || !j.Run.Active() || j.Run.Started.IsZero() || j.Deadline == nil || j.Clean == mpi.CleanPodPolicyNone {
		return time.Time{}
	}
	return j.Run.Started.Add(*j.Deadline)
}
