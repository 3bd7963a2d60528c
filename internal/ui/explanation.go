package ui

import (
	"context"

	"github.com/muster-scheduler/muster/internal/explain"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/ref"
)

func (s *Server) explanation(ctx context.Context, q query) (explain.Outline, error) {
	select {
	case s.explaining <- struct{}{}:
		defer func() { <-s.explaining }()
	case <-ctx.Done():
		return explain.Outline{}, ctx.Err()
	}
	story, err := s.story(ctx, q)
	switch {
	case err != nil:
		return explain.Outline{}, err
	case story.Unborn:
		return explain.Outline{Headline: "does not exist yet", Message: "It is created after this time."}, nil
	case story.Gone:
		return explain.Outline{Headline: "is gone", Message: "Its PodGroup was deleted."}, nil
	}
	moment, err := s.moment(ctx, q)
	if err != nil {
		return explain.Outline{}, err
	}
	explanation, err := explain.Explain(moment, story.Namespace, ref.OfGroup(story.Name))
	if err != nil {
		return explain.Outline{}, err
	}
	return explanation.Outline(), nil
}

// moment returns a copy of the whole state, which trials may change. That of the past is read from the log.
func (s *Server) moment(ctx context.Context, q query) (*history.Moment, error) {
	s.mu.RLock()
	log, at := s.log, s.viewpoint(q).At
	if at < s.chronicle.End {
		s.mu.RUnlock()
		return log.At(ctx, history.Point{Time: at.Time()})
	}
	defer s.mu.RUnlock()
	moment := s.chronicle.Moment.Clone()
	moment.Now = at.Time()
	return moment, nil
}
