package workload

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestManyWorkersHoldFewLargeLogsAtOnce(t *testing.T) {
	for file, want := range map[record]int32{
		{Path: "small.xml.gz", Size: 20 << 10}: 64, {Path: "medium.xml", Size: 12 << 20}: 12,
		{Path: "packed.xml.gz", Size: 12 << 20}: 3, {Path: "huge.xml", Size: 1 << 62}: 3,
	} {
		synctest.Test(t, func(t *testing.T) {
			var inside atomic.Int32
			room, read := newRoom(), make(chan struct{})
			for range 64 {
				go func() {
					defer room.enter(file)()
					inside.Add(1)
					<-read
				}()
			}
			if synctest.Wait(); inside.Load() != want {
				t.Errorf("%s: %d are read at once, want %d", file.Path, inside.Load(), want)
			}
			close(read)
		})
	}
}
