package main

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progressDelay keeps quick work from flashing a bar.
const progressDelay = 500 * time.Millisecond

// progress shows long work on a terminal, and nothing anywhere else. Its
// methods may be called from several goroutines.
type progress struct {
	out   io.Writer // nil if nothing is to be shown
	label string
	bytes bool
	start time.Time

	mutex sync.Mutex
	bar   *progressbar.ProgressBar
}

// newProgress returns a bar for out, which is a command's stderr. It counts bytes, or else items.
func newProgress(out io.Writer, label string, bytes bool) *progress {
	if !isTerminal(out) || os.Getenv("TERM") == "dumb" {
		out = nil
	}
	return &progress{out: out, label: label, bytes: bytes, start: time.Now()}
}

// update says how far the work is. total is 0 or less if it is not known.
func (p *progress) update(done, total int64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.out == nil || time.Since(p.start) < progressDelay {
		return
	}
	if p.bar == nil {
		if total <= 0 {
			total = -1
		}
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(p.label),
			progressbar.OptionShowBytes(p.bytes), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set64(done) // a bar that cannot be drawn is no reason to stop the work
}

// finish clears the bar. Call it before printing anything else.
func (p *progress) finish() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != nil {
		_ = p.bar.Finish()
		_ = p.bar.Clear()
	}
	p.out, p.bar = nil, nil
}
