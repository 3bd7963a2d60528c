package natsserver

import (
	"maps"
	"slices"

	"github.com/goccy/go-json"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/credentials"
)

// The log lives in an account that nobody can log in to. Each user has an account of its own, and imports what it
// may do. Permissions alone would not keep users apart: NATS does not check reply subjects against them, so
// one user could have the server's answers written to another's part of the log.
const logAccount = "muster-log"

// pull is the one request that has many answers.
const pull = "$JS.API.CONSUMER.MSG.NEXT.*.*"

// The stream's name differs in every generation, so the subjects leave it open.
var (
	reading = []string{
		"$JS.API.INFO", // an account that does not import this is told that it has no JetStream, whatever it asks
		"$JS.API.STREAM.NAMES", "$JS.API.STREAM.INFO.*", "$JS.API.STREAM.MSG.GET.*",
		"$JS.API.CONSUMER.CREATE.>", "$JS.API.CONSUMER.INFO.*.*", "$JS.API.CONSUMER.DELETE.*.*", pull,
	}
	keeping = []string{"$JS.API.STREAM.CREATE.*", "$JS.API.STREAM.PURGE.*", "$JS.API.STREAM.UPDATE.*", "$JS.API.STREAM.DELETE.*"}
)

// account and its parts are as NATS' configuration has them.
type (
	account struct {
		JetStream string   `json:"jetstream,omitempty"`
		Users     []user   `json:"users,omitempty"`
		Exports   []export `json:"exports,omitempty"`
		Imports   []use    `json:"imports,omitempty"`
	}
	user struct {
		Name        string      `json:"user"`
		Permissions permissions `json:"permissions"`
	}
	permissions struct {
		Subscribe string   `json:"subscribe"`
		Publish   []string `json:"publish"`
	}
	export struct {
		Subject      string   `json:"service"`
		Accounts     []string `json:"accounts"`
		ResponseType string   `json:"response_type,omitempty"`
	}
	use struct {
		Service exported `json:"service"`
	}
	exported struct {
		Account string `json:"account"`
		Subject string `json:"subject"`
	}
)

// rights lists, by user, the subjects that it may publish to.
func rights() map[string][]string {
	all := map[string][]string{credentials.Reader: reading}
	for name, service := range credentials.Writers {
		all[name] = append([]string{service.Subject(">")}, reading...)
		if service == events.Watcher {
			all[name] = append(all[name], keeping...)
		}
	}
	return all
}

// Accounts says, in the language of NATS' configuration, what the holder of each certificate may do.
func Accounts() (string, error) {
	accounts, importers := map[string]account{}, map[string][]string{}
	for name, subjects := range rights() {
		own := account{Users: []user{{"CN=" + name, permissions{Subscribe: "_INBOX.>", Publish: subjects}}}}
		for _, subject := range subjects {
			own.Imports = append(own.Imports, use{exported{logAccount, subject}})
			importers[subject] = append(importers[subject], "muster-"+name)
		}
		accounts["muster-"+name] = own
	}
	log := account{JetStream: "enabled"}
	for _, subject := range slices.Sorted(maps.Keys(importers)) {
		offer := export{Subject: subject, Accounts: slices.Sorted(slices.Values(importers[subject]))}
		if subject == pull {
			offer.ResponseType = "stream"
		}
		log.Exports = append(log.Exports, offer)
	}
	accounts[logAccount] = log
	text, err := json.MarshalIndentWithOption(accounts, "", "  ", json.DisableHTMLEscape())
	return "accounts: " + string(text) + "\n", err
}
