// Package heaplimit keeps a command's garbage from doubling the memory that its data takes.
package heaplimit

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// Site is for a command that holds a record of each of a site's logs.
const Site = 340e6

// Keep has the collector stay within so many bytes until release is called. Where the data in use comes near that,
// the limit rises with it, since the collector would otherwise run all the time. A user's GOMEMLIMIT goes first.
func Keep(bytes int64) (release func()) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	before, done := debug.SetMemoryLimit(limitFor(bytes)), make(chan struct{})
	var follower sync.WaitGroup
	follower.Go(func() {
		for tick := time.Tick(50 * time.Millisecond); ; {
			select {
			case <-tick:
				debug.SetMemoryLimit(limitFor(bytes))
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		follower.Wait()
		debug.SetMemoryLimit(before)
	}
}

func limitFor(least int64) int64 {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return max(least, int64(live[0].Value.Uint64()/3*4))
}
