package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/nodepools"
)

var (
	buildInfo    = describe("muster_build_info", "Always 1.", "version")
	ready        = describe("muster_ready", "Whether /readyz succeeds.")
	fault        = describe("muster_fault", "Is 1 for each fault that keeps this process from its work.", "cause", "subject")
	leader       = describe("muster_leader", "Whether this process leads the service.", "component")
	standstill   = describe("muster_standstill", "Whether Muster writes nothing on purpose: it is paused, or Volcano runs.")
	logSynced    = describe("muster_log_synced", "Whether the watcher has brought the log up to date with the cluster.")
	logSequence  = describe("muster_log_sequence", "The last message that this process has read.")
	logLag       = describe("muster_log_lag_messages", "Messages that this process has yet to read.")
	logStaleness = describe("muster_log_staleness_seconds", "Time since this process was last known to have read the whole log.")
	logBytes     = describe("muster_log_bytes", "Size of one replica of the log.")

	gangs              = describe("muster_gangs", "Gangs at each milestone.", "queue", "milestone")
	waitingGangs       = describe("muster_waiting_gangs", "Gangs that lack their minimum or their announced pods, by the cause.", "cause")
	quarantined        = describe("muster_quarantined_objects", "PodGroups and jobs that are kept from the cores, because one panics on them.")
	longestWait        = describe("muster_longest_wait_seconds", "Longest present wait of a gang for its minimum and its announced pods to be bound.", "queue")
	queueUsed          = describe("muster_queue_used", "What a queue and its descendants use or hold.", "queue", "resource")
	queueShare         = describe("muster_queue_share", "What a queue is entitled to.", "queue", "resource")
	queueCapability    = describe("muster_queue_capability", "The most that a queue may use.", "queue", "resource")
	clusterAllocatable = describe("muster_cluster_allocatable", "What the nodes offer.", "resource")
	clusterUsed        = describe("muster_cluster_used", "What pods of any scheduler request of the nodes, and what is held.", "resource")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// gauges are read from the state when Prometheus asks, so they cost nothing in between.
type gauges struct{ *Monitor }

// Describe names no metric, since only the watcher's leader has them all.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	for _, metric := range g.read() {
		out <- metric
	}
}

func (g gauges) read() readings {
	g.mu.RLock()
	defer g.mu.RUnlock()
	var r readings
	r.add(buildInfo, 1, g.process.Version)
	r.addFlag(ready, g.process.Ready() == nil)
	for _, f := range g.process.Faults() {
		r.add(fault, 1, string(f.Cause), f.Subject)
	}
	for _, service := range g.process.Services {
		r.addFlag(leader, g.leading.Has(service), string(service))
	}
	r.addFlag(standstill, g.state.Standstill != "")
	r.addFlag(logSynced, g.state.Synced)
	r.add(logSequence, float64(g.state.Sequence))
	r.add(logLag, float64(max(g.lag.head, g.state.Sequence)-g.state.Sequence))
	r.add(logStaleness, time.Since(g.lag.freshAt).Seconds())
	r.add(logBytes, float64(g.lag.bytes))
	if g.speaksForCluster() && g.state.Synced {
		r.add(quarantined, float64(len(g.state.Quarantines)))
		g.readGangs(&r)
		g.readResources(&r)
		g.readSuspects(&r)
	}
	return r
}

func (g gauges) readGangs(r *readings) {
	type census struct {
		gangs       [cluster.Milestones]int
		longestWait time.Duration
	}
	// Any job can name a queue that does not exist, so all such gangs count under "".
	queues := map[string]*census{"": {}}
	for name, queue := range g.state.Queues {
		if queue.Queue != nil {
			queues[name] = &census{}
		}
	}
	causes := map[events.Cause]int{}
	now := time.Now()
	for _, gang := range g.state.Gangs {
		queue, milestone := queues[""], g.state.Milestone(gang)
		if gang.Group != nil && queues[gang.Group.Queue] != nil {
			queue = queues[gang.Group.Queue]
		}
		queue.gangs[milestone]++
		if milestone >= cluster.GangBound {
			continue
		}
		if why := g.state.WhyWaiting(gang); why != nil {
			causes[why.Cause]++
		}
		if j := g.journeys.byGang[gang]; j != nil {
			queue.longestWait = max(queue.longestWait, now.Sub(j.lastRan))
		}
	}
	for name, queue := range queues {
		r.add(longestWait, queue.longestWait.Seconds(), name)
		for milestone := range cluster.Milestones {
			r.add(gangs, float64(queue.gangs[milestone]), name, milestone.String())
		}
	}
	for cause, count := range causes {
		r.add(waitingGangs, float64(count), string(cause))
	}
}

func (g gauges) readResources(r *readings) {
	// What the nodes offer bounds the resources, whatever jobs ask for.
	allocatable := g.state.Capacity
	r.addAmounts(clusterAllocatable, allocatable, allocatable)
	r.addAmounts(clusterUsed, allocatable, g.state.Used())
	shares := nodepools.New(g.state).Usable().Shares
	for name, queue := range g.state.Queues {
		if queue.Queue != nil {
			r.addAmounts(queueUsed, allocatable, queue.Total.Used, name)
			r.addAmounts(queueShare, allocatable, shares.Of(queue), name)
			r.addAmounts(queueCapability, queue.Capability, queue.Capability, name)
		}
	}
}

type readings []prometheus.Metric

func (r *readings) add(metric *prometheus.Desc, value float64, labels ...string) {
	*r = append(*r, prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, value, labels...))
}

func (r *readings) addFlag(metric *prometheus.Desc, set bool, labels ...string) {
	value := 0.0
	if set {
		value = 1
	}
	r.add(metric, value, labels...)
}

// addAmounts adds a series for each of the resources that kinds lists, with CPU in cores.
func (r *readings) addAmounts(metric *prometheus.Desc, kinds, amounts events.Resources, labels ...string) {
	for _, kind := range kinds {
		amount := events.Amount{Name: kind.Name, Value: amounts.Get(kind.Name)}
		r.add(metric, amount.Quantity().AsApproximateFloat64(), append(labels, string(kind.Name))...)
	}
}
