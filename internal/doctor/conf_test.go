package doctor_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"golang.org/x/text/encoding/unicode"

	"github.com/muster-scheduler/muster/internal/doctor"
)

// TestTranslate plays testdata/translate.txt. Run it with -rewrite to record new answers.
func TestTranslate(t *testing.T) {
	datadriven.RunTest(t, "testdata/translate.txt", func(_ *testing.T, data *datadriven.TestData) string {
		conf, err := doctor.ReadConf(strings.NewReader(data.Input))
		if err != nil {
			return "error: " + err.Error()
		}
		translation := conf.Translate()
		return doctor.Section{Title: "findings", Findings: translation.Findings}.String() + translation.Values()
	})
}

const clean = `actions: "allocate, preempt, reclaim"
tiers:
- plugins:
  - name: sla
    arguments:
      sla-waiting-time: 5m
`

func TestConfIsFoundAsPeopleKeepIt(t *testing.T) {
	conf, err := doctor.ReadConf(strings.NewReader(clean))
	if err != nil {
		t.Fatal(err)
	}
	want := conf.Translate()
	if !want.Evict || want.HoldAfter != 5*time.Minute {
		t.Fatalf("the clean file gives %+v", want)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	configMap := fmt.Sprintf(`{"kind": "ConfigMap", "data": {"volcano-scheduler.conf": %q}}`, clean)
	for name, text := range map[string]string{
		"BOM and CRLF":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":            utf16,
		"comments":          "# ours\n---\n" + clean + "---\n# the end",
		"JSON":              `{"actions": "allocate,preempt,reclaim", "tiers": [{"plugins": [{"name": "sla", "arguments": {"sla-waiting-time": "5m"}}]}]}`,
		"ConfigMap":         configMap,
		"list":              `{"kind": "List", "items": [{"data": {"volcano-admission.conf": "a: b"}}, ` + configMap + `]}`,
		"several documents": "kind: ServiceAccount\n---\n" + configMap + "\n---\nkind: Deployment\n",
		"Helm values":       fmt.Sprintf("custom:\n  scheduler_config_override: %q\n", clean),
	} {
		if conf, err := doctor.ReadConf(strings.NewReader(text)); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := conf.Translate(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, want %+v", name, got, want)
		}
	}
}

func TestHugeFileIsRefused(t *testing.T) {
	if _, err := doctor.ReadConf(strings.NewReader(clean + strings.Repeat("#", 16<<20))); err == nil || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("got %v, want a refusal that names the limit", err)
	}
}

// FuzzReadConf checks that no input can break out of the comments that go into a file of values.
func FuzzReadConf(f *testing.F) {
	f.Add(clean)
	f.Add(`{"items": [{"data": {"volcano-scheduler.conf": "actions: \"a\\nevict: true\""}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		conf, err := doctor.ReadConf(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, finding := range conf.Translate().Findings {
			if strings.ContainsAny(finding.String(), "\r\n") {
				t.Errorf("the finding %q has a line break", finding)
			}
		}
	})
}
