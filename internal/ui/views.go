package ui

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/muster-scheduler/muster/internal/explain"
	"github.com/muster-scheduler/muster/internal/ui/chronicle"
)

var errUnknownGang = errors.New("the log has no such gang, or has it no longer")

// View is all that the page shows but for the nodes and the chosen gang.
type View struct {
	chronicle.Viewpoint
	// Start and End are the ends of the slider, and From and To those of the lanes.
	Start chronicle.Instant `json:"start"`
	End   chronicle.Instant `json:"end"`
	From  chronicle.Instant `json:"from"`
	To    chronicle.Instant `json:"to"`

	// Live is set if the log can grow, and Sequence is its last message so far.
	Live     bool   `json:"live"`
	Sequence uint64 `json:"sequence"`
	// Notice says why the view may not be what the user expects.
	Notice string `json:"notice"`

	Overview chronicle.Overview `json:"overview"`
	List     chronicle.GangList `json:"list"`
}

func (s *Server) view(_ context.Context, q query) (View, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	c := s.chronicle
	v := View{Viewpoint: s.viewpoint(q), Start: c.Start, End: s.end(), Live: s.log.Live(), Sequence: c.Moment.Sequence, Notice: s.notice(q)}
	if q.At == 0 {
		v.At = v.End
	}
	// The lanes reach a little past the time of the view, to show what came next.
	span := min(cmp.Or(q.Span, v.End), v.End-v.Start)
	v.From = max(v.Start, min(v.At+span/4, v.End)-span)
	v.To = v.From + span
	v.Overview = c.Overview(v.Viewpoint, v.End)
	v.List = c.Gangs(chronicle.GangQuery{Viewpoint: v.Viewpoint, Selection: q.Selection, From: v.From, To: v.To})
	return v, nil
}

func (s *Server) nodes(_ context.Context, q query) (chronicle.NodeMap, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.chronicle.NodeMap(s.viewpoint(q)), nil
}

func (s *Server) story(_ context.Context, q query) (chronicle.Story, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	story, known := s.chronicle.Story(q.Gang, s.viewpoint(q))
	if !known {
		return story, errUnknownGang
	}
	return story, nil
}

// end is now for a log that is being followed, since an idle cluster writes nothing.
func (s *Server) end() chronicle.Instant {
	if s.log.Live() && s.lost == nil {
		return max(s.chronicle.End, chronicle.InstantOf(time.Now()))
	}
	return s.chronicle.End
}

func (s *Server) viewpoint(q query) chronicle.Viewpoint {
	end := s.end()
	return chronicle.Viewpoint{At: min(max(cmp.Or(q.At, end), s.chronicle.Start), end), Resource: cmp.Or(q.Resource, s.chronicle.DefaultResource())}
}

func (s *Server) notice(q query) string {
	switch {
	case s.lost != nil:
		return "The log cannot be read, and the page is trying again: " + s.lost.Error()
	case q.At != 0 && q.At < s.chronicle.Start:
		return "The log does not go back to the time that was asked for. This is its start."
	case q.At == 0:
		return explain.Notice(s.chronicle.Moment)
	}
	return ""
}
