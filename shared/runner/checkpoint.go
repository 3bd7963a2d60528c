package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/eventlog"
)

// keptCheckpoints bounds the disk: what lies before the oldest of them is purged.
const keptCheckpoints = 16

// checkpointer writes the whole state to the log from time to time, if this process leads the watcher.
type checkpointer struct {
	*session
	kept    []uint64
	logged  int // bytes since the last checkpoint
	writing bool
}

func (c *checkpointer) step(ctx context.Context, message events.Message) {
	c.logged += message.Bytes
	if checkpoint, closed := events.Only[*events.Checkpoint](message); closed {
		c.kept, c.logged, c.writing = checkpoint.Kept, 0, false
	}
	// In a large cluster checkpoints come further apart, so that they stay the smaller part of the log.
	const bytesPerObject = 1 << 10
	if c.writing || !c.state.Synced || c.logged < max(c.CheckpointBytes, bytesPerObject*c.state.Size()) {
		return
	}
	at := slices.IndexFunc(c.leaders, func(l *leader) bool { return l.service.Name == events.Watcher && l.leading })
	if at < 0 {
		return
	}
	c.writing = true
	writer, lead, snapshot := c.leaders[at].writer, c.leaders[at].newLead(), c.state.Snapshot()
	kept := append(slices.Clone(c.kept[max(0, len(c.kept)-keptCheckpoints+1):]), message.Sequence)
	c.work.Go(func() error {
		if err := writer.AppendCheckpoint(ctx, snapshot, &events.Checkpoint{AsOf: message.Sequence, Kept: kept, Lead: lead}); err != nil {
			return err
		}
		if len(kept) < keptCheckpoints {
			return nil
		}
		return c.log.PurgeThrough(ctx, kept[0])
	})
}

// makeRoom gives up the history before the last checkpoint, and a log that was set aside.
// A full log takes no further checkpoint, so nothing else would purge it.
func makeRoom(ctx context.Context, log *eventlog.Log) error {
	checkpoint, err := log.LastCheckpoint(ctx)
	if err == nil && checkpoint.AsOf > 0 {
		err = log.PurgeThrough(ctx, checkpoint.AsOf)
	}
	return errors.Join(err, log.DropSetAside(ctx))
}
