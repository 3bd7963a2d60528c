package watcher

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/reason"
)

// One object must not be able to stop the log with a fact too large for a message.
const (
	maxFactBytes = 256 << 10
	tooLarge     = "more than 256 KiB of scheduling fields"
	// tooLargeTaint is seen only in the log. It tells a gang why a node is of no use.
	tooLargeTaint = "muster.sh/node-over-256KiB"
	// maxName is just above the longest legal name, so text that is cut to it names nothing.
	maxName = 260
)

// dropStatus takes the bulk out of a status that Muster writes anew, which is no reason for a gang to wait. It reports whether the fact has one.
func dropStatus(fact events.Fact) bool {
	switch f := fact.(type) {
	case *events.PodGroup:
		f.Status.Conditions, f.StatusUnreadable = nil, true
	case *events.Queue:
		f.Status.Allocated, f.StatusUnreadable = nil, true
	default:
		return false
	}
	return true
}

// abridge returns a small fact in place of an oversized one. What the object has taken stays taken, it offers
// nothing, and whatever needs it is told why. An object whose absence means the same has no fact.
func abridge(fact events.Fact) events.Fact {
	const unusable = "has " + tooLarge
	switch f := fact.(type) {
	case *events.Pod:
		f.Template, f.Devices = abridgeTemplate(f.Template), nil
		return f
	case *events.PodGroup:
		f.MinTaskMember, f.MinResources, f.Status = nil, nil, scheduling.PodGroupStatus{Phase: scheduling.PodGroupPhase(clip(string(f.Status.Phase)))}
		f.Queue, f.PriorityClass = clip(f.Queue), ""
		f.Network, f.Subgroups, f.Unsupported = nil, nil, tooLarge
		return f
	case *events.Queue: // without its limits, the gangs of its descendants could exceed them
		policy := events.QueuePolicy{Parent: clip(f.Parent), Weight: f.Weight, Priority: f.Priority, Unreclaimable: true}
		policy.Fault, policy.LimitsUnknown = "it has "+tooLarge, true
		status := events.QueueStatus{State: scheduling.QueueState(clip(string(f.Status.State)))}
		return &events.Queue{Object: f.Object, QueuePolicy: policy, ClosedByParent: f.ClosedByParent, Status: status}
	case *events.Job:
		return abridgeJob(f)
	case *events.MPIJob:
		f.Launcher, f.Job = abridgeTemplate(f.Launcher), abridgeJob(f.Job)
		return f
	case *events.JobSet:
		f.Steps, f.Fault = nil, "it has "+tooLarge
		return f
	case *events.Node:
		return &events.Node{Object: f.Object, Taints: []corev1.Taint{{Key: tooLargeTaint, Effect: corev1.TaintEffectNoSchedule}}}
	case *events.HyperNode: // without its tier, a gang could be let across a wider one
		return &events.HyperNode{Object: f.Object, Spec: topology.HyperNodeSpec{Tier: f.Spec.Tier, TierName: clip(f.Spec.TierName)}, Fault: "it has " + tooLarge}
	case *events.VolumeClaim: // its volume still counts against a node's attach limit
		return &events.VolumeClaim{Object: f.Object, Spec: corev1.PersistentVolumeClaimSpec{VolumeName: clip(f.Spec.VolumeName)}, Unusable: unusable}
	case *events.Volume:
		return &events.Volume{Object: f.Object, Driver: f.Driver, Handle: events.Digest(f.Handle), Unusable: unusable}
	case *events.StorageClass:
		return &events.StorageClass{Object: f.Object, Driver: f.Driver, WaitsForConsumer: f.WaitsForConsumer, Unusable: unusable}
	case *events.CSINode:
		return &events.CSINode{Object: f.Object, Full: true}
	case *events.DeviceClaim:
		return &events.DeviceClaim{Object: f.Object, Allocation: wholeDevices(f.Allocation), Unusable: unusable}
	case *events.DeviceClass:
		return &events.DeviceClass{Object: f.Object, Unusable: unusable}
	}
	return nil
}

func clip(name string) string { return reason.Clip(name, maxName) }

// abridgeTemplate keeps the requests, since the pod may be bound already.
func abridgeTemplate(template events.Template) events.Template {
	requests := slices.DeleteFunc(template.Needs.Requests, func(amount events.Amount) bool { return len(amount.Name) > 2*maxName })
	return events.Template{Role: template.Role, Needs: events.Needs{Requests: requests, Unsupported: tooLarge}}
}

func abridgeJob(job *events.Job) *events.Job {
	if job == nil {
		return nil
	}
	return &events.Job{Object: job.Object, Kind: job.Kind, Generation: job.Generation, Created: job.Created, Fault: "it has " + tooLarge}
}

// wholeDevices keeps only which devices are taken. One that was shared is then taken whole.
func wholeDevices(allocation *resourceapi.AllocationResult) *resourceapi.AllocationResult {
	if allocation == nil {
		return nil
	}
	whole := &resourceapi.AllocationResult{}
	for _, r := range allocation.Devices.Results {
		device := resourceapi.DeviceRequestAllocationResult{Driver: r.Driver, Pool: r.Pool, Device: r.Device, AdminAccess: r.AdminAccess}
		whole.Devices.Results = append(whole.Devices.Results, device)
	}
	return whole
}
