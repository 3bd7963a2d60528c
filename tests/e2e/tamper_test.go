package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestReplayFindsTampering(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	muster := c.run()
	c.play(oneNode)
	c.expectScheduling("g")
	muster.stop()

	lines := slices.Collect(strings.Lines(string(c.export())))
	at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, `"muster.allocator.placement"`) })
	if at < 0 {
		t.Fatal("the export has no placement")
	}
	placement, number := lines[at], at+1 // in a whole log, a line's number is its sequence

	for _, test := range []struct {
		name        string
		replacement string
		wantWords   []string
	}{
		{
			name:        "a node name changed",
			replacement: strings.Replace(placement, `"node":"a"`, `"node":"forged"`, 1),
			wantWords:   []string{fmt.Sprintf("allocator at sequence %d differs", number), `"node":"forged"`, `"node":"a"`},
		},
		{
			name:      "a line removed",
			wantWords: []string{fmt.Sprintf("line %d:", number), "missing"},
		},
		{
			name:        "a line cut",
			replacement: placement[:len(placement)/2] + "\n",
			wantWords:   []string{fmt.Sprintf("line %d:", number), "whole JSON record"},
		},
		{
			name:        "a line repeated",
			replacement: placement + placement,
			wantWords:   []string{fmt.Sprintf("line %d:", number+1), "out of order"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := c.in(t)
			output, err := c.replay([]byte(strings.Join(lines[:at], "") + test.replacement + strings.Join(lines[at+1:], "")))
			c.expectComplaint(output, err, test.wantWords...)
		})
	}
}
