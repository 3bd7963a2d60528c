package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/services/allocator"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Eviction is why nothing is evicted for a gang.
type Eviction struct {
	Off bool `json:"off,omitempty"`
	// Never is set if its preemptionPolicy is.
	Never bool `json:"never,omitempty"`
	// Paused is set if it has evicted and then lost too often. That lasts until PausedUntil, and until the cluster changes.
	Paused      bool      `json:"paused,omitempty"`
	PausedUntil time.Time `json:"pausedUntil,omitzero"`
	// Verdicts counts all the gangs in the way.
	Verdicts map[victims.Verdict]int `json:"verdicts,omitempty"`
}

type verdictWords struct {
	verdict victims.Verdict
	words   string
}

// verdicts continue "2 gangs are ..." and "it is ...", in the order in which they are told.
var verdicts = []verdictWords{
	{victims.Evictable, "open to eviction"},
	{victims.NoClaim, "safe, since this gang would take its queue over its share"},
	{victims.WithinShare, "in a queue that is within its share"},
	{victims.NeededForShare, "needed for what a queue is guaranteed or deserves"},
	{victims.Unreclaimable, "in an unreclaimable queue"},
	{victims.QueueDeleted, "in a deleted queue, which yields only to what a queue is guaranteed or deserves"},
	{victims.NotLower, "in the same queue, and of no lower priority"},
	{victims.Protected, "marked as not preemptable, or part of the system"},
	{victims.PartlyProtected, "safe but for spare members, since one pod or more is marked as not preemptable, or part of the system"},
	{victims.TooSoon, "safe for now, after a recent start or a refused eviction"},
	{victims.Budgeted, "under a disruption budget that allows too few evictions"},
	{victims.NoSpares, "safe from spare members"},
}

// judge gives the blockers their verdicts. If eviction is off, it returns nil unless it would matter or other queues have the room.
func judge(c *trial.Cluster, gang *cluster.Gang, claim *allocator.Claim, blockers []Blocker, contested bool) *Eviction {
	e := &Eviction{
		Off: !c.Settings.Evict, Never: c.NeverPreempts(gang), Paused: claim.Paused, PausedUntil: claim.PausedUntil, Verdicts: map[victims.Verdict]int{},
	}
	for i, b := range blockers {
		if other := c.Gangs[b.gang]; other != nil {
			if blockers[i].Verdict = claim.Judge(other); blockers[i].Verdict != "" {
				e.Verdicts[blockers[i].Verdict]++
			}
		}
	}
	if len(e.Verdicts) == 0 || (e.Off && !contested && e.Verdicts[victims.Evictable] == 0) {
		return nil
	}
	return e
}

// sentences leaves the verdicts to the list of the gangs in the way, if that is whole and they differ.
func (e *Eviction) sentences(allListed bool) string {
	if e == nil {
		return ""
	}
	open := e.Verdicts[victims.Evictable]
	switch {
	case e.Off && open > 0 && !e.Never:
		return fmt.Sprintf("Off, so nothing is taken back. With --evict, %s in the way would be open to it.", reason.Count(open, "gang"))
	case e.Off:
		return "Off, so nothing is taken back."
	case e.Never:
		return "None, since its preemptionPolicy is Never."
	case e.Paused && e.PausedUntil.IsZero():
		return "Paused until some gang, node or queue changes, since it has evicted and then lost pods or room more than once."
	case e.Paused:
		return fmt.Sprintf("Paused until %s at the earliest, since it has evicted and then lost pods or room more than once.", screen.Clock(e.PausedUntil))
	}
	text := "None."
	if open+e.Verdicts[victims.PartlyProtected] > 0 {
		text = "What the rules let it evict together is not enough."
	}
	if allListed && len(e.Verdicts) > 1 {
		return text + " The list of the gangs in the way says why."
	}
	var counts []string
	for _, v := range verdicts {
		if count := e.Verdicts[v.verdict]; count == 1 {
			counts = append(counts, "1 is "+v.words)
		} else if count > 1 {
			counts = append(counts, fmt.Sprintf("%d are %s", count, v.words))
		}
	}
	return text + " Of the gangs in the way, " + strings.Join(counts, "; ") + "."
}

// wordsFor is empty unless the gangs in the way differ, since the sentences would else say it all.
func (e *Eviction) wordsFor(verdict victims.Verdict) string {
	at := slices.IndexFunc(verdicts, func(v verdictWords) bool { return v.verdict == verdict })
	if e == nil || e.Off || len(e.Verdicts) < 2 || at < 0 {
		return ""
	}
	return verdicts[at].words
}
