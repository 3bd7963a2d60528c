// Package events is Muster's wire contract: the subjects of its log, the facts
// that the watcher reports, and the decisions that the other services record.
//
// A fact is the whole current projection of one Kubernetes object, and a
// decision is a service's whole current word on one. A later event of the same
// type about the same object replaces an earlier one.
package events

import "strings"

// Service is the second token of a subject: the one service that may write it.
type Service string

// The services that write to the log.
const (
	Watcher   Service = "watcher"
	Admission Service = "admission"
	Allocator Service = "allocator"
	Gate      Service = "gate"
	Jobs      Service = "jobs"
)

// AllSubjects matches every message of the log.
const AllSubjects = "muster.>"

// Subject names the service's messages of one type; ">" matches them all.
func (s Service) Subject(eventType string) string {
	return "muster." + string(s) + "." + eventType
}

// Event is one entry of a message.
type Event interface {
	// Subject says who writes the event and what type it is, as in "muster.watcher.pod".
	Subject() string
}

// decoders maps an event's type, the last token of its subject, to the decoder of its batches.
var decoders = map[string]func([]byte) (Header, []Event, error){
	"node":             decodeBatch[Node],
	"pod":              decodeBatch[Pod],
	"podgroup":         decodeBatch[PodGroup],
	"nativepodgroup":   decodeBatch[PodGroup],
	"queue":            decodeBatch[Queue],
	"command":          decodeBatch[Command],
	"disruptionbudget": decodeBatch[DisruptionBudget],
	"priorityclass":    decodeBatch[PriorityClass],
	"mpijob":           decodeBatch[MPIJob],
	"launcher":         decodeBatch[Launcher],
	"volcanojob":       decodeBatch[Job],
	"paddlejob":        decodeBatch[Job],
	"pytorchjob":       decodeBatch[Job],
	"tfjob":            decodeBatch[Job],
	"jobset":           decodeBatch[JobSet],
	"replicaset":       decodeBatch[Workload],
	"statefulset":      decodeBatch[Workload],
	"daemonset":        decodeBatch[Workload],
	"job":              decodeBatch[Workload],
	"podgroupapi":      decodeBatch[PodGroupAPI],
	"namespace":        decodeBatch[Namespace],
	"resourcequota":    decodeBatch[ResourceQuota],
	"hypernode":        decodeBatch[HyperNode],
	"volumeclaim":      decodeBatch[VolumeClaim],
	"volume":           decodeBatch[Volume],
	"storageclass":     decodeBatch[StorageClass],
	"csidriver":        decodeBatch[CSIDriver],
	"csinode":          decodeBatch[CSINode],
	"storagecapacity":  decodeBatch[StorageCapacity],
	"attachment":       decodeBatch[Attachment],
	"deviceclaim":      decodeBatch[DeviceClaim],
	"deviceslice":      decodeBatch[DeviceSlice],
	"deviceclass":      decodeBatch[DeviceClass],
	"devicetaintrule":  decodeBatch[DeviceTaintRule],
	"limitrange":       decodeBatch[LimitRange],
	"runtimeclass":     decodeBatch[RuntimeClass],
	"gone":             decodeBatch[Gone],
	"synced":           decodeBatch[Synced],
	"peak":             decodeBatch[Peak],
	"standstill":       decodeBatch[Standstill],
	"checkpoint":       decodeBatch[Checkpoint],
	"lead":             decodeBatch[Lead],
	"tick":             decodeBatch[Tick],
	"health":           decodeBatch[Health],
	"quarantine":       decodeBatch[Quarantine],
	"damage":           decodeBatch[Damage],
	"phase":            decodeBatch[Phase],
	"placement":        decodeBatch[Placement],
	"move":             decodeBatch[Move],
	"reservation":      decodeBatch[Reservation],
	"overdraft":        decodeBatch[Overdraft],
	"suspicion":        decodeBatch[Suspicion],
	"restraint":        decodeBatch[Restraint],
	"wait":             decodeBatch[Wait],
	"warning":          decodeBatch[Warning],
	"preview":          decodeBatch[Preview],
	"refusal":          decodeBatch[Refusal],
	"release":          decodeBatch[Release],
	"run":              decodeBatch[Run],
	"quote":            decodeBatch[Quote],
	"rollcall":         decodeBatch[RollCall],
	"rejection":        decodeBatch[Rejection],
	"ration":           decodeBatch[Ration],
}

// splitSubject returns the service that wrote a subject and the type of its events.
func splitSubject(subject string) (Service, string) {
	service, _, _ := strings.Cut(strings.TrimPrefix(subject, "muster."), ".")
	return Service(service), subject[strings.LastIndexByte(subject, '.')+1:]
}
