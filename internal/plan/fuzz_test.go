package plan_test

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/plan"
	"github.com/muster-scheduler/muster/internal/trial"
)

// FuzzParseNewNodes checks that what is accepted describes some nodes, and means the same when it is written out again.
func FuzzParseNewNodes(f *testing.F) {
	for _, seed := range []string{"2:gpu-7", "2:cpu=96,memory=1Ti,nvidia.com/gpu=8", "1:gpu-7, cpu=500m", "0:a", "2: ", "1:cpu=-1", "1:,cpu=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		nodes, err := plan.ParseNewNodes(text)
		if err != nil {
			return
		}
		var parts []string
		if nodes.Like != "" {
			parts = append(parts, nodes.Like)
		}
		for name, amount := range nodes.Has {
			if name == "" || amount.Sign() < 0 {
				t.Errorf("%q gives a node %s of %q", text, &amount, name)
			}
			parts = append(parts, fmt.Sprintf("%s=%s", name, &amount))
		}
		if nodes.Count < 1 || nodes.Count > trial.MaxNewNodes || len(parts) == 0 {
			t.Fatalf("%q is read as %+v", text, nodes)
		}
		again, err := plan.ParseNewNodes(fmt.Sprint(nodes.Count, ":", strings.Join(parts, ",")))
		if err != nil || again.Count != nodes.Count || again.Like != nodes.Like || !maps.EqualFunc(again.Has, nodes.Has, shownAlike) {
			t.Errorf("%q is read as %+v, and that as %+v (%v)", text, nodes, again, err)
		}
	})
}

func shownAlike(a, b resource.Quantity) bool { return a.String() == b.String() }

// FuzzRead checks that every object can be named, and that the same objects are read from a List of them.
func FuzzRead(f *testing.F) {
	f.Add("# ours\n---\napiVersion: v1\nkind: Pod\nmetadata: {generateName: a-}\nstatus: {phase: Running}\n---\n")
	f.Add(`{"kind": "List", "items": [{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}, "status": {}}]}`)
	f.Add("\ufeffapiVersion: v1\r\nkind: Pod\r\nmetadata: {name: a}\r\n")
	f.Add("- a list")
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := plan.Read(strings.NewReader(text))
		if err != nil || len(objects) == 0 {
			return
		}
		for _, object := range objects {
			_, hasStatus := object.Object["status"]
			if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" || (hasStatus && object.GetKind() != "Node") {
				t.Errorf("%q gives the object %s", text, events.JSON(object))
			}
		}
		list := fmt.Appendf(nil, `{"kind": "List", "items": %s}`, events.JSON(objects))
		if again, err := plan.Read(bytes.NewReader(list)); err != nil || !events.Same(again, objects) {
			t.Errorf("%s is read as %s (%v)", list, events.JSON(again), err)
		}
	})
}
