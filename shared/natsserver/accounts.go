package natsserver

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/credentials"
)

//go:embed accounts.conf
var accountsTemplate string

// pull is the one request that has many answers.
const pull = "$JS.API.CONSUMER.MSG.NEXT.*.*"

// The stream's name differs in every generation, so the subjects leave it open.
var (
	reading = []string{
		"$JS.API.INFO", // an account that does not import this is told that it has no JetStream, whatever it asks
		"$JS.API.STREAM.NAMES", "$JS.API.STREAM.INFO.*", "$JS.API.STREAM.MSG.GET.*",
		"$JS.API.CONSUMER.CREATE.>", "$JS.API.CONSUMER.INFO.*.*", "$JS.API.CONSUMER.DELETE.*.*", pull,
	}
	keeping = []string{"$JS.API.STREAM.CREATE.*", "$JS.API.STREAM.PURGE.*"}
)

// Accounts says, in the language of NATS' configuration, what the holder of each certificate may do.
func Accounts() (string, error) {
	users := map[string][]string{credentials.Reader: reading}
	for user, service := range credentials.Writers {
		users[user] = append([]string{service.Subject(">")}, reading...)
		if service == events.Watcher {
			users[user] = append(users[user], keeping...)
		}
	}
	exports := map[string][]string{}
	for _, user := range slices.Sorted(maps.Keys(users)) {
		for _, subject := range users[user] {
			exports[subject] = append(exports[subject], user)
		}
	}
	var text strings.Builder
	err := template.Must(template.New("accounts").Parse(accountsTemplate)).Execute(&text, struct {
		Users, Exports map[string][]string
		Pull           string
	}{users, exports, pull})
	return text.String(), err
}
