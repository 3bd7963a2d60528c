package waitqueue

import "time"

const (
	minRecount = time.Second
	maxRecount = 15 * time.Minute
)

// RecountDue is when the counts in a reason may next be renewed. They move with every pod in the cluster, and
// each change is a write for every member. So the longer a gang has waited, the less often they are.
func RecountDue(since, counted time.Time) time.Time {
	return counted.Add(min(max(counted.Sub(since)/2, minRecount), maxRecount))
}
