package screen_test

import (
	"regexp"
	"testing"

	"github.com/muster-scheduler/muster/internal/screen"
)

func TestProseIsNeverCut(t *testing.T) {
	t.Parallel()
	const why = "There is room for 1 of the 2 pods that the gang needs. No more fit on the 3 nodes: 3 cordoned."
	rows := [][]screen.Cell{
		screen.Row("GANG", "REASON"),
		append(screen.Row("podgroup/train"), screen.Prose(why)),
		append(screen.Row("podgroup/serve"), screen.Prose("")),
	}
	colours := regexp.MustCompile("\x1b\\[\\d+m")
	trailing := regexp.MustCompile(" +\n")
	for width, want := range map[int]string{
		0:   "podgroup/train   " + why,
		200: "podgroup/train   " + why,
		72:  "podgroup/train   There is room for 1 of the 2 pods that the gang needs.\n                 No more fit on the 3 nodes: 3 cordoned.",
		50:  "podgroup/train\n    There is room for 1 of the 2 pods that the\n    gang needs. No more fit on the 3 nodes: 3\n    cordoned.",
	} {
		want = "GANG             REASON\n" + want + "\npodgroup/serve\n"
		for _, colour := range []bool{false, true} {
			table := screen.Style{Colour: colour, Width: width}.Table("", rows)
			if got := trailing.ReplaceAllString(colours.ReplaceAllString(table, ""), "\n"); got != want {
				t.Errorf("in %d columns, with colour %v, the table is\n%swant\n%s", width, colour, got, want)
			}
		}
	}
}
