package workload

import (
	"context"
	"strings"

	"golang.org/x/sync/semaphore"
)

const (
	// mostOfOneLog is about what a log may take before it has to wait for its turn.
	mostOfOneLog = 48 << 20
	// roomOfAll is for the logs that are being read, so that a host with many cores needs no more memory than one with few.
	roomOfAll = 3 * mostOfOneLog
)

// room holds back the next log while those in hand may take too much memory. A nil one holds back none.
type room struct{ bytes *semaphore.Weighted }

func newRoom() *room { return &room{semaphore.NewWeighted(roomOfAll)} }

// enter waits until a file fits. Files must enter in their order, since a large one waits for all before it.
func (r *room) enter(file record) (leave func()) {
	if r == nil {
		return func() {}
	}
	// What is kept of a log is seldom more than its text.
	const gzipSaves = 10
	need := min(file.Size, mostOfOneLog)
	if strings.HasSuffix(file.Path, ".gz") {
		need = min(need*gzipSaves, mostOfOneLog)
	}
	_ = r.bytes.Acquire(context.Background(), need) // only a context's end is an error
	return func() { r.bytes.Release(need) }
}
