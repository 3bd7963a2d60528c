package shell

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/resourcequota"
)

const (
	// settling is how long admission's caches are given to see a changed LimitRange or RuntimeClass.
	settling = time.Second
	// A dry run that failed is repeated after as long as it has been failing, within these bounds.
	soonestRetry, latestRetry = time.Second, time.Minute
	// retriesEnd is when that stops, so that an idle cluster costs no request.
	retriesEnd = 10 * time.Minute
	// maxPreviewBytes keeps a preview within a message.
	maxPreviewBytes = 256 << 10
)

// admitter returns a promised member as admission would leave it.
type admitter func(ctx context.Context, group events.Object, written *events.Template) (*events.Template, error)

// inquiry is what is to be asked about one gang's promises, and what is known.
type inquiry struct {
	group     events.Object
	templates []*events.Template
	defaults  string
	// waitsFor is empty unless the gang's minimum waits.
	waitsFor events.Cause
	// last is what the log has or is about to have. It may be nil.
	last *events.Preview
	// since is when it last had something new to ask.
	since time.Time
	// easings counts the changes of the namespace's ResourceQuotas that may let a dry run pass. The last one was made after so many.
	easings, askedAfter int
}

// isAwaited reports whether some template has no answer at all, so that the gang may be waiting for one.
func (q *inquiry) isAwaited() bool {
	return slices.ContainsFunc(q.templates, func(t *events.Template) bool { return !q.last.Answers(t) })
}

// next says how soon to ask, if at all.
func (q *inquiry) next() (delay time.Duration, wanted bool) {
	age := time.Since(q.since)
	switch {
	case q.isAwaited():
		return 0, true
	case slices.ContainsFunc(q.templates, func(t *events.Template) bool { return q.last.Of(t.Role).Defaults != q.defaults }):
		return settling, true
	}
	failed := slices.ContainsFunc(q.templates, func(t *events.Template) bool { return q.last.Of(t.Role).Failed })
	if q.easings > q.askedAfter {
		return soonestRetry, failed
	}
	return min(max(age, soonestRetry), latestRetry), failed && age < retriesEnd
}

// ask makes the dry runs that are missing, outdated or failed. It returns the first failure too.
func (q *inquiry) ask(ctx context.Context, admit admitter) (preview *events.Preview, failure error) {
	preview = &events.Preview{Group: q.group}
	room := maxPreviewBytes
	for _, template := range q.templates {
		member, err := q.askOf(ctx, admit, template)
		if size := len(events.JSON(member.Admitted)); size <= room {
			room -= size
		} else {
			member.Admitted, err = nil, fmt.Errorf("%w: the gang's have more than %d KiB of scheduling fields", errUnusable, maxPreviewBytes>>10)
		}
		if err != nil && failure == nil {
			failure = fmt.Errorf("role %q: %w", member.Role, err)
		}
		preview.Members = append(preview.Members, member)
	}
	// A role that has its pods is promised again if they are deleted.
	for i := 0; q.last != nil && i < len(q.last.Members); i++ {
		if old := q.last.Members[i]; preview.Of(old.Role) == nil && old.Admitted != nil {
			if room -= len(events.JSON(old)); room >= 0 {
				preview.Members = append(preview.Members, old)
			}
		}
	}
	return preview, failure
}

// askOf keeps a template's last answer if the dry run fails.
func (q *inquiry) askOf(ctx context.Context, admit admitter, template *events.Template) (events.MemberPreview, error) {
	member := events.MemberPreview{Role: template.Role, Source: *template.Source, Defaults: q.defaults}
	if q.last.Answers(template) {
		old := q.last.Of(template.Role)
		if member.Admitted = old.Admitted; !old.Failed && old.Defaults == q.defaults {
			return member, nil
		}
	}
	admitted, err := admit(ctx, q.group, template)
	if err == nil {
		member.Admitted = admitted
	}
	if member.Failed, member.Message = err != nil, kube.WhyRefused(err); member.Failed {
		quota, _ := resourcequota.Refusal(err.Error())
		member.OverQuota = quota != ""
	}
	return member, err
}
