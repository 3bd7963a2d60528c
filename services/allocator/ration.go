package allocator

import "time"

// Work is counted in looks at a node or a pod, each of which takes about 0.1 µs.
const (
	// gapPerLook keeps plans to about a tenth of the allocator's time, beyond a burst.
	gapPerLook = time.Microsecond
	burst      = 100 * time.Millisecond
	// A gang's first plan may go further, so that the retries of hopeless gangs cannot keep it waiting.
	firstBurst = 10 * burst
	// A gang whose plan failed pauses for far longer, so that hopeless gangs leave time for the rest.
	pausePerLook = 2 * time.Millisecond
	maxPlanPause = 2 * time.Minute
)

// ration limits one kind of plan that looks at the whole cluster, by the log's time.
type ration struct {
	// epoch counts the changes that could make a failed plan succeed.
	epoch int
	busy  time.Time
}

// failedPlan is a gang's last plan that failed.
type failedPlan struct {
	// epoch is one more than the ration's was, so that the zero value stands for none.
	epoch int
	until time.Time
}

func (r *ration) renew() { r.epoch++ }

// allows reports whether a gang may plan now. If it only has to wait, it gets a review for when it may.
func (r *ration) allows(w *waitingRoom, last *failedPlan) bool {
	if last.epoch == r.epoch+1 {
		return false
	}
	now, at := w.state.Now, r.busy.Add(-burst)
	if last.epoch == 0 {
		at = r.busy.Add(-firstBurst)
	}
	if last.until.After(at) {
		at = last.until
	}
	if now.Before(at) {
		w.review.Soon(at)
	}
	return !now.Before(at)
}

func (r *ration) spend(now time.Time, last *failedPlan, looks int, failed bool) {
	if r.busy.Before(now) {
		r.busy = now
	}
	r.busy = r.busy.Add(time.Duration(looks) * gapPerLook)
	*last = failedPlan{}
	if failed {
		*last = failedPlan{r.epoch + 1, now.Add(min(time.Duration(looks)*pausePerLook, maxPlanPause))}
	}
}
