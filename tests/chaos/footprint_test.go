package chaos

import "testing"

func TestSteadinessTellsALeakFromASwing(t *testing.T) {
	for name, test := range map[string]struct {
		heap     []float64
		wantLeak bool
	}{
		"level after a warm-up": {heap: []float64{10, 20, 30, 31, 30, 31, 30, 31}},
		"a late swing":          {heap: []float64{30, 30, 30, 30, 30, 30, 45, 31}},
		"a slow leak":           {heap: []float64{30, 33, 36, 39, 42, 45, 48, 51}, wantLeak: true},
	} {
		var footprints []footprint
		for _, size := range test.heap {
			footprints = append(footprints, footprint{heap: size})
		}
		if err := checkSteady(footprints); (err != nil) != test.wantLeak {
			t.Errorf("%s: the verdict is %v", name, err)
		}
	}
}
