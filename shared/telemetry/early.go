package telemetry

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// earlyPatience is how long the steps of a job wait for the PodGroup whose trace they belong to.
const earlyPatience = 10 * time.Second

// early holds the steps that are taken for a job while it has no PodGroup, such as the write that creates one.
type early map[types.UID][]step

// finish records a step, or keeps it until its trace is known.
func (m *Monitor) finish(s step, began time.Time, err error) {
	s.began, s.ended, s.err = began, time.Now(), err
	if s.job == "" {
		m.tracer.record(s)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.early[s.job] = append(m.early[s.job], s)
	if j := m.journeys.byAlias[s.job]; j != nil {
		m.adopt(s.job, j)
	}
}

// adopt records a job's early steps in the trace of its gang.
func (m *Monitor) adopt(job types.UID, j *journey) {
	for _, s := range m.early[job] {
		s.trace, s.attributes = j.trace, slices.Concat(s.attributes, identify(j.group))
		m.tracer.record(s)
	}
	delete(m.early, job)
}

// giveUpOnEarly records, as traces of their own, the steps of the jobs that have waited since before a time.
func (m *Monitor) giveUpOnEarly(before time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for job, steps := range m.early {
		if steps[0].ended.After(before) {
			continue
		}
		for _, s := range steps {
			m.tracer.record(s)
		}
		delete(m.early, job)
	}
}
