package ui

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/muster-scheduler/muster/internal/ui/chronicle"
)

// maxRows is more than any screen shows.
const maxRows = 1000

// query is what the user has chosen to see. Every field may be left out.
type query struct {
	// At is the end of the log if it is 0, and Resource the cluster's GPU if it is empty.
	chronicle.Viewpoint
	chronicle.Selection
	// Span is the length of the lanes; 0 is all that is remembered.
	Span chronicle.Instant `json:"span"`
	// Gang is the ID of one.
	Gang string `json:"gang"`
}

func parseQuery(text string) (q query, err error) {
	if err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &q); err != nil {
		return q, fmt.Errorf("the query is malformed: %w", err)
	}
	if q.At < 0 || q.Span < 0 || q.Offset < 0 || q.Limit < 0 || q.Limit > maxRows {
		return q, fmt.Errorf("a query has no negative numbers, and a limit of at most %d", maxRows)
	}
	return q, nil
}
