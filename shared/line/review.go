package line

import (
	"time"

	"github.com/muster-scheduler/muster/shared/core"
)

// ReviewDelay gathers the changes that free nothing for any one gang, but may still alter the answer for some.
const ReviewDelay = time.Second

// Review is the next look at the whole line. The zero value has none planned.
type Review struct{ at time.Time }

// At is the time of the review, or zero.
func (r *Review) At() time.Time { return r.at }

// By asks for a review no later than a time.
func (r *Review) By(at time.Time) { r.at = core.Earlier(r.at, at) }

// Soon asks for a review that will also take in the changes which follow this one.
func (r *Review) Soon(now time.Time) { r.By(now.Add(ReviewDelay)) }

// Due reports whether the time has come. It stays so until Done.
func (r *Review) Due(now time.Time) bool { return !r.at.IsZero() && !now.Before(r.at) }

// Done ends the review that was planned.
func (r *Review) Done() { r.at = time.Time{} }
