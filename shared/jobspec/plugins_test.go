package jobspec_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/shared/jobspec"
)

// FuzzParsePlugins checks that arguments never turn a plugin on or off, and that a list with a warning has ended.
func FuzzParsePlugins(f *testing.F) {
	f.Add("mpi", "--master=chief\n--port\n2222")
	f.Add("pytorch", "--port=many\n--master=a")
	f.Add("svc", "stray\n--disable-network-policy")
	f.Add("ssh", "--ssh-port")
	f.Add("unknown", "-h")
	f.Fuzz(func(t *testing.T, name, lines string) {
		parse := func(args ...string) (jobspec.Plugins, []string) {
			return jobspec.ParsePlugins(map[string][]string{name: args})
		}
		args := strings.Split(lines, "\n")
		bare, _ := parse()
		plugins, warnings := parse(args...)
		for field, value := range reflect.ValueOf(plugins).Fields() {
			if value.IsZero() != reflect.ValueOf(bare).FieldByIndex(field.Index).IsZero() {
				t.Errorf("the arguments %q of %q turn %s on or off", args, name, field.Name)
			}
		}
		// A flag that lacks its value would take the next argument for it.
		if len(warnings) == 0 || strings.Contains(warnings[0], "needs an argument") {
			return
		}
		if longer, again := parse(append(args, "--port=1", "--ssh-port=1")...); !reflect.DeepEqual(longer, plugins) || !reflect.DeepEqual(again, warnings) {
			t.Errorf("%q has the warning %q, yet later arguments count", args, warnings)
		}
	})
}
