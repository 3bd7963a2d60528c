package events

import "time"

// Settings are the options that bear on decisions.
type Settings struct {
	// SchedulerNames are those that the watcher takes for Muster's, beside SchedulerName.
	SchedulerNames []string `json:"schedulerNames,omitempty"`
	// TopologyLabels are the node labels, widest first, that describe the network in a cluster with no HyperNodes.
	TopologyLabels []string `json:"topologyLabels,omitempty"`
	// HoldAfter is how long a gang waits before it holds room against its equals.
	HoldAfter time.Duration `json:"holdAfter,omitempty"`
	// Evict turns on preemption, reclaim and the release of broken gangs.
	Evict bool `json:"evict,omitempty"`
	// MinRunTime is how long a pod runs before it may be evicted.
	MinRunTime time.Duration `json:"minRunTime,omitempty"`
	// ReleaseBrokenAfter is how long a running gang may stay below its minimum, if Evict is set.
	ReleaseBrokenAfter time.Duration `json:"releaseBrokenAfter,omitempty"`
	// BadConditions are the types of the node conditions that mean a fault.
	BadConditions []string `json:"badConditions,omitempty"`
	// ReplaceAfter is how long a member stays on a node with a Symptom, if Evict is set.
	ReplaceAfter time.Duration `json:"replaceAfter,omitempty"`
	// DryRuns is set if a shell reports a Preview of promised members, so that a gang can wait for one. It is no option.
	DryRuns bool `json:"dryRuns,omitempty"`
	// RollCalls is set, likewise, if a shell reports a RollCall.
	RollCalls bool `json:"rollCalls,omitempty"`
	// RunKinds are the Kubeflow kinds that job-controller runs.
	RunKinds []JobKind `json:"runKinds,omitempty"`
	// PyTorchInitImage is that of the container init-pytorch. Only the shell needs it, so it stays out of the log.
	PyTorchInitImage string `json:"-"`
}

// DefaultSettings are those of a Muster that is given no options.
func DefaultSettings() Settings {
	return Settings{HoldAfter: 10 * time.Minute, ReleaseBrokenAfter: 15 * time.Minute, ReplaceAfter: 30 * time.Second, BadConditions: []string{
		// node-problem-detector
		"CperHardwareErrorFatal", "KernelDeadlock", "ReadonlyFilesystem", "XfsShutdown",
		// NVSentinel
		"GpuMemWatch", "GpuNvlinkWatch", "GpuPcieWatch", "SysLogsGPUFallenOff", "SysLogsSXIDError", "SysLogsXIDError",
	}}
}
