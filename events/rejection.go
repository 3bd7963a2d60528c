package events

// Rejection is the word of job-controller's shell that the API server has refused a job's pod, and not for lack
// of quota. It holds for one generation of the job. One with no Task takes it back.
type Rejection struct {
	Job        Object `json:"job"`
	Generation int64  `json:"generation,omitempty"`
	Task       string `json:"task,omitempty"`
	Message    string `json:"message,omitempty"`
}

func (*Rejection) Subject() string { return "muster.jobs.rejection" }
