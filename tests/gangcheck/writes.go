package gangcheck

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
)

var writeCounter = regexp.MustCompile(`(?m)^apiserver_request_total\{.*,resource="([^"]*)".*verb="(POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$`)

// Writes is the API server's own count of the write requests that it has served, refused ones too and
// lease renewals aside. A key is a verb and a resource, as in "PATCH pods".
func (c *cluster) Writes(ctx context.Context) (map[string]float64, error) {
	text, err := c.kube.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	counts := map[string]float64{}
	for _, m := range writeCounter.FindAllStringSubmatch(string(text), -1) {
		if resource, verb := m[1], m[2]; resource != "leases" {
			n, _ := strconv.ParseFloat(m[3], 64)
			counts[verb+" "+resource] += n
		}
	}
	return counts, err
}

// writes aborts the trial if it cannot count them.
func (t *trial) writes(ctx context.Context) (total float64) {
	counts, err := t.Writes(ctx)
	if err != nil {
		t.abort(fmt.Errorf("counting writes: %w", err))
	}
	for _, n := range counts {
		total += n
	}
	return total
}
