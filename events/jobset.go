package events

// The API of JobSets, which a cluster may lack.
const (
	JobSetAPIVersion = "jobset.x-k8s.io/v1alpha2"
	JobSetKind       = "JobSet"
)

// JobSet is a JobSet, such as the one beneath a TrainJob. It says which of a gang's pods run together.
type JobSet struct {
	Object
	Owner *Owner `json:"owner,omitempty"`
	// Group is the PodGroup that its pods name, or its automatic one.
	Group string `json:"group"`
	// Queue and MinMember are the annotations for an automatic group, as written.
	Queue     string `json:"queue,omitempty"`
	MinMember string `json:"minMember,omitempty"`
	// Suspended is set while it is, and Ended once it has completed, has failed or is being deleted.
	Suspended bool `json:"suspended,omitempty"`
	Ended     bool `json:"ended,omitempty"`
	// Steps wait only for those before them.
	Steps []Step `json:"steps,omitempty"`
	// Fault says why the spec cannot be used. There are then no Steps.
	Fault string `json:"fault,omitempty"`
}

// Step is one of a JobSet's replicated jobs.
type Step struct {
	Name string `json:"name"`
	// Minimum is how many of its pods start together. It is 0 if they are no members of the JobSet's Group.
	Minimum int `json:"minimum,omitempty"`
	// Followers are its further pods, if those are made only once the Minimum is bound.
	Followers int `json:"followers,omitempty"`
	// Template is whole only for a step that waits for others to be Ready. Others have only a role and requests.
	Template Template `json:"template"`
	// AfterReady and AfterComplete name the steps that must be so before this one gets pods.
	AfterReady    []string `json:"afterReady,omitempty"`
	AfterComplete []string `json:"afterComplete,omitempty"`
	// Complete is set once the JobSet's status says that all of the step's Jobs have succeeded.
	Complete bool `json:"complete,omitempty"`
}

// IsJobSet reports whether the owner, which may be nil, is one.
func (o *Owner) IsJobSet() bool {
	return o != nil && o.Kind == JobSetKind && o.APIVersion == JobSetAPIVersion
}

func (*JobSet) Subject() string { return "muster.watcher.jobset" }
