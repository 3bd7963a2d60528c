package screen

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progressDelay keeps the bar off work that is over before anybody wonders.
const progressDelay = 700 * time.Millisecond

// Progress is a bar that shows only on a terminal, and only for long work. It leaves nothing behind.
type Progress struct {
	out   io.Writer
	what  string
	began time.Time

	mu      sync.Mutex
	bar     *progressbar.ProgressBar
	stopped bool
}

// NewProgress starts the clock.
func NewProgress(out io.Writer, what string) *Progress {
	return &Progress{out: out, what: what, began: time.Now(), stopped: !IsTerminal(out)}
}

// Set says how much is done. A total of 0 is not known.
func (p *Progress) Set(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped || total == 0 || time.Since(p.began) < progressDelay {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total+1, // a bar that is full cannot be cleared or set again
			progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(p.what), progressbar.OptionThrottle(100*time.Millisecond))
	}
	_ = p.bar.Set64(min(done, total)) // a terminal that has gone is no reason to stop
}

// Stop takes the bar away for good, so that other output can follow.
func (p *Progress) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
