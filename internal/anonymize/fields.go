package anonymize

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

// keptFields hold codes, or expressions that would not run with other words in them.
var keptFields = []string{
	"APIVersion", "Kind", "Version", "Action", "Reason", "Plugins", "Unsupported", "Unusable", "Rejected", "Expression", "Pattern", "VersionValue",
	"Conditions", "BadConditions",
}

// wellKnown matches the names that mean something to Kubernetes or to the cores, and nothing about their user.
var wellKnown = regexp.MustCompile(`^(default|root|launcher|worker|master|kube-system|true|false|metadata\.name|` +
	`([a-z.-]+\.)?(kubernetes\.io|k8s\.io|volcano\.sh|kubeflow\.org|nvidia\.com)/[a-zA-Z.-]+)$`)

// visitor is given each text of an event, and whether it has to stay. It returns what replaces the text.
type visitor func(text string, keep bool) string

// visit takes every text for a name unless it is known to be none, so that a new field is safe by default.
func (see visitor) visit(value reflect.Value, keep bool) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(see(value.String(), keep || isCode(value)))
	case reflect.Pointer, reflect.Interface:
		if !value.IsNil() {
			see.visit(value.Elem(), keep)
		}
	case reflect.Slice:
		if value.Type() == reflect.TypeFor[events.Resources]() {
			return // they are shared, and stay
		}
		for i := range value.Len() {
			see.visit(value.Index(i), keep)
		}
	case reflect.Map:
		see.visitMap(value, keep)
	case reflect.Struct:
		see.visitStruct(value)
	default:
	}
}

func (see visitor) visitStruct(value reflect.Value) {
	code := codeField(value)
	for field, inner := range value.Fields() {
		switch {
		case field.Name == code:
			text, _, _ := strings.Cut(inner.String(), ": ")
			inner.SetString(see(text, true))
		case field.Name == "Message" && value.Type() != reflect.TypeFor[events.Warning]():
			inner.SetZero() // messages from Kubernetes can say anything, and no decision depends on them
		case field.IsExported():
			see.visit(inner, slices.Contains(keptFields, field.Name))
		}
	}
}

// codeField names the field, if any, that has a condition's type or a kubelet's reason. The kubelet's message may follow that.
func codeField(value reflect.Value) string {
	switch value.Type() {
	case reflect.TypeFor[events.Refused]():
		return "Message"
	case reflect.TypeFor[events.Reason]():
		if events.Cause(value.FieldByName("Cause").String()) == events.KubeletRefused {
			return "Detail"
		}
	case reflect.TypeFor[events.Mishap](), reflect.TypeFor[events.Symptom]():
		if fault := events.NodeFault(value.FieldByName("Fault").String()); fault == events.RefusesPods || fault == events.BadCondition {
			return "Name"
		}
	}
	return ""
}

func (see visitor) visitMap(value reflect.Value, keep bool) {
	if value.IsNil() {
		return
	}
	visited := func(original reflect.Value) reflect.Value {
		settable := reflect.New(original.Type()).Elem()
		settable.Set(original)
		see.visit(settable, keep)
		return settable
	}
	renamed := reflect.MakeMap(value.Type())
	for key, entry := range value.Seq2() {
		renamed.SetMapIndex(visited(key), visited(entry))
	}
	value.Set(renamed)
}

// isCode holds for the values of enumerations, which have types of their own, and for random UIDs.
func isCode(text reflect.Value) bool {
	switch text.Type() {
	case reflect.TypeFor[string]():
		return wellKnown.MatchString(text.String())
	case reflect.TypeFor[types.UID]():
		return uuid.Validate(text.String()) == nil
	}
	return true
}
