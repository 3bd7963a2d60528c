package ref_test

import (
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/internal/ref"
)

// FuzzParse checks that the name comes through untouched, that both ways to give a kind agree, and that the kind's case does not count.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"train", "mpijob/train", "MPIJobs.kubeflow.org/a.b", "jobs.batch.volcano.sh/Train", "pg/a", "a/b/c", "/a", "s/a", ".x/a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := ref.Parse(text)
		if err != nil {
			return
		}
		words := strings.Split(text, "/")
		if parsed.Name == "" || parsed.Name != words[len(words)-1] || (parsed.Kind != "") != (len(words) == 2) {
			t.Fatalf("%q is read as %#v", text, parsed)
		}
		if len(words) == 2 {
			words[0] = strings.ToLower(words[0])
		}
		if again, err := ref.Parse(words...); err != nil || again != parsed {
			t.Errorf("%q is read as %#v, and %q as %#v (%v)", text, parsed, words, again, err)
		}
	})
}
