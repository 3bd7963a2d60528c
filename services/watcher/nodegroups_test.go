package watcher

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/events"
)

func TestNodeGroupLimits(t *testing.T) {
	var many []string
	for i := range maxAmounts + 1 {
		many = append(many, fmt.Sprintf(`"g%d": {"cpu": 1}`, i))
	}
	for _, c := range []struct{ name, text, wantLimits, wantFault string }{
		{name: "none", text: " ", wantLimits: "null"},
		{
			name: "strings, numbers and a zero", text: `{"b": {"cpu": "500m", "memory": "1Ki"}, "a": {"nvidia.com/gpu": 0}, "c": {}}`,
			wantLimits: `[{"group":"a","amounts":{"nvidia.com/gpu":0}},{"group":"b","amounts":{"cpu":500,"memory":1024}}]`,
		},
		{name: "YAML", text: "a: {cpu: 1}", wantFault: "must be a JSON object"},
		{name: "text after the object", text: `{"a": {"cpu": 1}} x`, wantFault: "must be a JSON object"},
		{name: "no list", text: `{"a": 1}`, wantFault: "limits].a: Invalid value"},
		{name: "no quantity", text: `{"a": {"cpu": "lots"}}`, wantFault: `limits].a.cpu: Invalid value: "lots"`},
		{name: "a quantity that takes minutes to read", text: `{"a": {"cpu": "1e-999999999"}}`, wantFault: "exponent"},
		{name: "no label value", text: `{"a b": {"cpu": 1}}`, wantFault: "must be a value of the label"},
		{name: "too many", text: "{" + strings.Join(many, ",") + "}", wantFault: "at most 128"},
	} {
		t.Run(c.name, func(t *testing.T) {
			limits, _, fault := nodeGroupLimitsOf(c.text)
			if got := faultText(fault); !strings.Contains(got, c.wantFault) || (got == "") != (c.wantFault == "") {
				t.Errorf("the fault is %q, want %q", got, c.wantFault)
			}
			if got := string(events.JSON(limits)); fault == nil && got != c.wantLimits {
				t.Errorf("got %s, want %s", got, c.wantLimits)
			}
		})
	}
}
