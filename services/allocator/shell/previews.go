package shell

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/actions"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/shared/notices"
)

const (
	// previewPatience is how long a gang waits for its dry runs. It then goes by its templates.
	previewPatience = 5 * time.Second
	// shortestDryRun is for those that have spent the patience on waiting for a slot.
	shortestDryRun = time.Second
	// longestDryRun is for those that no gang waits for. The API server gives a webhook as long at most.
	longestDryRun = 30 * time.Second

	failedDryRun = "FailedDryRun"
)

// poster is the part of a notices.Poster that previews use.
type poster interface {
	Post(notices.Notice)
	Withdraw(object types.UID, cause string)
}

// previews keeps the log told of what admission makes of promised members.
type previews struct {
	actions  *actions.Queue
	admit    admitter
	report   func(context.Context, ...events.Event) error
	notices  poster
	defaults *cluster.Defaults

	// mu also guards what the map's entries hold.
	mu       sync.Mutex
	followed map[types.NamespacedName]*followed
}

// followed is a gang that has promises.
type followed struct {
	inquiry
	// gang is not for actions, which run beside the fold.
	gang *cluster.Gang
	// logged is the preview that the state had at the last look.
	logged *events.Preview
	// queued is set while an action is wanted, and dropped once no more will be.
	queued, dropped bool
}

func (f *followed) key() actions.Key { return actions.Key{Verb: "dry-run", Object: f.group.UID} }

func newPreviews(state *cluster.State, queue *actions.Queue, admit admitter, report func(context.Context, ...events.Event) error, poster poster) *previews {
	return &previews{actions: queue, admit: admit, report: report, notices: poster, defaults: cluster.NewDefaults(state), followed: map[types.NamespacedName]*followed{}}
}

func (p *previews) sync(changes *cluster.Changes) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.defaults.Observe(changes) {
		for _, f := range p.followed {
			p.syncGang(f.gang)
		}
	}
	p.followQuotas(changes)
	for gang := range changes.Gangs {
		p.syncGang(gang)
	}
	for gang := range changes.Described {
		p.syncGang(gang)
	}
}

// followQuotas repeats the failed dry runs of a namespace whose quotas are changed, and those refused by one if its use falls.
func (p *previews) followQuotas(changes *cluster.Changes) {
	var freed cluster.Set[string]
	for _, edit := range changes.Edits {
		old, _ := edit.Old.(*events.ResourceQuota)
		if quota, is := edit.New.(*events.ResourceQuota); is && old != nil && !quota.Used.Covers(old.Used) {
			freed.Add(quota.Namespace)
		}
	}
	requoted := changes.Requoted()
	if len(freed)+len(requoted) == 0 {
		return
	}
	for key, f := range p.followed {
		overQuota := f.last == nil || slices.ContainsFunc(f.last.Members, func(m events.MemberPreview) bool { return m.OverQuota })
		if requoted.Has(key.Namespace) || (freed.Has(key.Namespace) && overQuota) {
			if f.easings++; !f.isAwaited() {
				f.queued = false // it does not wait for the next retry
				p.schedule(f)
			}
		}
	}
}

func (p *previews) syncGang(gang *cluster.Gang) {
	var templates []*events.Template
	if gang.Group != nil && (gang.Admitted() || gang.Tally[cluster.Waiting] > 0) {
		templates = gang.ToPreview()
	}
	f := p.followed[gang.Key]
	if f != nil && (len(templates) == 0 || f.gang != gang || f.group != gang.Group.Object) {
		p.drop(f)
		f = nil
	}
	if len(templates) == 0 {
		return
	}
	if f == nil {
		f = &followed{inquiry: inquiry{group: gang.Group.Object}, gang: gang}
		p.followed[gang.Key] = f
	}
	if f.logged != gang.Preview {
		f.logged, f.last = gang.Preview, gang.Preview
	}
	defaults := p.defaults.Digest(gang.Key.Namespace)
	var waitsFor events.Cause
	if gang.Wait != nil && !gang.Wait.Why.Spare {
		waitsFor = gang.Wait.Why.Cause
	}
	// What has let the gang move on, such as quota for its pods, may let a dry run pass too.
	movedOn := waitsFor != f.waitsFor && !f.isAwaited()
	if movedOn || defaults != f.defaults || !slices.EqualFunc(templates, f.templates, isSameTemplate) {
		f.since, f.queued = time.Now(), false // a new question does not wait for the retry of an old one
	}
	f.templates, f.defaults, f.waitsFor = templates, defaults, waitsFor
	p.schedule(f)
}

func isSameTemplate(a, b *events.Template) bool { return a.Role == b.Role && *a.Source == *b.Source }

func (p *previews) drop(f *followed) {
	f.dropped = true
	p.actions.Cancel(f.key())
	p.notices.Withdraw(f.group.UID, failedDryRun)
	delete(p.followed, f.group.Key())
}

func (p *previews) schedule(f *followed) {
	if delay, wanted := f.next(); wanted && !f.queued {
		f.queued = true
		p.actions.Want(actions.Action{Key: f.key(), Namespace: f.group.Namespace, Delay: delay, Run: func(ctx context.Context) error { return p.run(ctx, f) }})
	}
}

func (p *previews) run(ctx context.Context, f *followed) error {
	p.mu.Lock()
	q := f.inquiry
	_, wanted := q.next()
	f.queued = wanted
	p.mu.Unlock()
	if !wanted {
		return nil
	}
	patience, limit := time.Duration(0), longestDryRun
	if q.isAwaited() {
		patience = previewPatience
		limit = max(patience-time.Since(q.since), shortestDryRun)
	}
	asking, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	preview, failure := q.ask(asking, p.admit)
	if err := ctx.Err(); err != nil {
		return err
	}
	if failure != nil && time.Since(q.since) < patience && !kube.IsRefusal(failure) && !errors.Is(failure, errUnusable) {
		return failure // it may pass, and there is time
	}
	if !events.Same(preview, q.last) {
		if err := p.report(ctx, preview); err != nil {
			return err
		}
	}
	p.conclude(f, q.easings, preview, failure)
	return nil
}

func (p *previews) conclude(f *followed, easings int, preview *events.Preview, failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f.dropped {
		return
	}
	if failure != nil {
		p.notices.Post(notices.Warning(notices.PodGroup, f.group, failedDryRun,
			"A member that has no pod yet may be placed without what admission adds to it, because a dry run failed for "+failure.Error()))
	} else {
		p.notices.Withdraw(f.group.UID, failedDryRun)
	}
	f.last, f.askedAfter, f.queued = preview, easings, false
	p.schedule(f)
}

// lacksQuota reports whether a ResourceQuota keeps one of a gang's promised members from ever having had a dry run.
func lacksQuota(gang *cluster.Gang) bool {
	return gang.Preview != nil && slices.ContainsFunc(gang.Preview.Members, func(m events.MemberPreview) bool { return m.OverQuota && m.Admitted == nil })
}
