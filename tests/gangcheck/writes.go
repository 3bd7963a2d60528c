package gangcheck

import (
	"context"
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

func (c *cluster) writes(ctx context.Context) (total float64) {
	counts, _ := c.Writes(ctx)
	for _, n := range counts {
		total += n
	}
	return total
}
