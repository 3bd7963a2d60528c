package cluster

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
)

// Promised returns the gang's promises, in a fixed order and at most one for each role. Each is as admission will leave
// its pods, if that is known. After an edit the old answer serves until the new one comes, so that held room is not lost.
func (g *Gang) Promised() []Promise {
	promises := g.promisedAsWritten()
	for i, promise := range promises {
		if member := g.Preview.Of(promise.Role); promise.Source != nil && member != nil && member.Admitted != nil {
			promises[i].Template = member.Admitted
		}
	}
	return promises
}

// ToPreview returns the templates of the promises that the API server can be asked about, as they are written.
func (g *Gang) ToPreview() (templates []*events.Template) {
	for _, promise := range g.promisedAsWritten() {
		if promise.Source != nil {
			templates = append(templates, promise.Template)
		}
	}
	return templates
}

// Unpreviewed returns the first of those that has no answer yet, or nil.
func (g *Gang) Unpreviewed() *events.Template {
	templates := g.ToPreview()
	if at := slices.IndexFunc(templates, func(t *events.Template) bool { return !g.Preview.Answers(t) }); at >= 0 {
		return templates[at]
	}
	return nil
}

func (s *State) setPreview(preview *events.Preview) {
	group := preview.Group
	if len(preview.Members) == 0 {
		preview = nil
	}
	if gang := s.gangOfGroup(group); gang != nil && gang.Preview != preview {
		gang.Preview = preview
		s.changes.Gangs.Add(gang)
		s.changes.Retold.Add(gang) // for its stand-ins
	}
}
