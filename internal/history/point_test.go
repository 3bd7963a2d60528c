package history_test

import (
	"strings"
	"testing"
	"time"

	"github.com/muster-scheduler/muster/internal/history"
)

func TestParsePoint(t *testing.T) {
	now := time.Date(2030, 1, 31, 9, 0, 0, 0, time.FixedZone("", 2*60*60))
	for text, want := range map[string]string{
		"1234":                    "sequence 1234",
		"90m":                     "2030-01-31T07:30:00+02:00",
		"-90m":                    "2030-01-31T07:30:00+02:00",
		"03:00":                   "2030-01-31T03:00:00+02:00",
		"23:15:30":                "2030-01-30T23:15:30+02:00",
		"2030-01-02":              "2030-01-02T00:00:00+02:00",
		"2030-01-02 03:04:05.678": "2030-01-02T03:04:05+02:00",
		"2030-01-02T03:04:05Z":    "2030-01-02T03:04:05Z",
		"0":                       "",
		"yesterday":               "",
		"25:00":                   "",
	} {
		point, err := history.ParsePoint(text, now)
		if (err != nil) != (want == "") || (err == nil && point.String() != want) {
			t.Errorf("%q is read as %s (%v), want %q", text, point, err, want)
		}
	}
}

// FuzzParsePoint checks that a point is one place in the log, which can be given again as it is shown.
func FuzzParsePoint(f *testing.F) {
	for _, seed := range []string{"1234", "90m", "-90m", "23:15:30", "2030-01-02 03:04:05.678", "2030-01-02T03:04:05Z", "0", "0001-01-01T00:00:00Z"} {
		f.Add(seed)
	}
	now := time.Date(2030, 1, 31, 9, 0, 0, 0, time.FixedZone("", 2*60*60))
	f.Fuzz(func(t *testing.T, text string) {
		point, err := history.ParsePoint(text, now)
		if err != nil {
			return
		}
		if (point.Sequence == 0) == point.Time.IsZero() {
			t.Fatalf("%q is read as %+v, want either a sequence or a time", text, point)
		}
		if hasDate := strings.Count(text, "-") > 1; !hasDate && point.Time.After(now) {
			t.Errorf("%q is read as %s, which is yet to come", text, point)
		}
		again, err := history.ParsePoint(strings.TrimPrefix(point.String(), "sequence "), now)
		if err != nil || again.String() != point.String() {
			t.Errorf("%q is shown as %s, which is read as %s (%v)", text, point, again, err)
		}
	})
}
