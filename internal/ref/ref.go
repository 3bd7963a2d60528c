// Package ref names gangs as users do: by their job, as in "mpijob/train".
package ref

import (
	"fmt"
	"strings"

	native "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/muster-scheduler/muster/events"
)

// The kinds that need telling apart. Others are just their Kind in lower case.
const (
	Pod             = "pod"
	PodGroup        = "podgroup"
	NativeGroup     = PodGroup + "." + native.GroupName
	BatchJob        = "job"
	VolcanoJob      = "vcjob"
	LeaderWorkerSet = "leaderworkerset"

	deployment  = "deployment"
	replicaSet  = "replicaset"
	statefulSet = "statefulset"
	jobSet      = "jobset"
	rayJob      = "rayjob"
	rayCluster  = "raycluster"
)

const volcanoJobs = "batch.volcano.sh"

var shortNames = map[string]string{
	"po": Pod, "pg": PodGroup, "gang": PodGroup, "vj": VolcanoJob, "rs": replicaSet, "sts": statefulSet, "deploy": deployment,
	"lws": LeaderWorkerSet, "js": jobSet, "sparkapp": "sparkapplication",
}

// Ref is an object in a form that kubectl takes, or one replica of a LeaderWorkerSet. With no Kind, it is a job or PodGroup of any kind.
type Ref struct{ Kind, Name string }

// Parse reads NAME, KIND/NAME or KIND NAME. The kind may be plural, short or have its API group.
func Parse(args ...string) (Ref, error) {
	text := strings.Join(args, "/")
	kind, name, hasKind := strings.Cut(text, "/")
	if !hasKind {
		kind, name = "", text
	}
	kind, group, _ := strings.Cut(strings.ToLower(kind), ".")
	if long, isShort := shortNames[kind]; isShort {
		kind = long
	}
	kind = kindIn(group, strings.TrimSuffix(kind, "s"))
	if name == "" || (hasKind && kind == "") || strings.Contains(name, "/") {
		return Ref{}, fmt.Errorf("%q is not of the form KIND/NAME, such as mpijob/train; a namespace goes after -n", text)
	}
	return Ref{kind, name}, nil
}

func kindIn(group, kind string) string {
	if kind == BatchJob && strings.HasSuffix(group, volcanoJobs) {
		return VolcanoJob
	}
	if kind == PodGroup && strings.HasSuffix(group, native.GroupName) {
		return NativeGroup
	}
	return kind
}

// OfOwner names an object by its type and name.
func OfOwner(owner events.Owner) Ref {
	return Ref{kindIn(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group, strings.ToLower(owner.Kind)), owner.Name}
}

// OfGroup takes the name that a PodGroup of either API has in the log.
func OfGroup(logged string) Ref {
	if name, isNative := events.GroupNameInAPI(logged); isNative {
		return Ref{NativeGroup, name}
	}
	return Ref{PodGroup, logged}
}

// OfJob names a job of a kind that job-controller can run.
func OfJob(job *events.Job) Ref {
	if job.Kind == events.KindVolcano {
		return Ref{VolcanoJob, job.Name}
	}
	return Ref{strings.ToLower(string(job.Kind)), job.Name}
}

// Covers reports whether a user who gives r may mean the other. "job" is a job of any kind, and "podgroup" one of either API.
func (r Ref) Covers(other Ref) bool {
	return (r.Name == other.Name || r.Name == other.Whole().Name) &&
		(r.Kind == "" || r.Kind == other.Kind || (r.Kind == BatchJob && strings.HasSuffix(other.Kind, BatchJob)) || (r.Kind == PodGroup && other.Kind == NativeGroup))
}

func (r Ref) String() string {
	if r.Kind == "" {
		return r.Name
	}
	return r.Kind + "/" + r.Name
}

// MarshalText implements encoding.TextMarshaler.
func (r Ref) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Ref) UnmarshalText(text []byte) error {
	r.Kind, r.Name, _ = strings.Cut(string(text), "/")
	return nil
}
