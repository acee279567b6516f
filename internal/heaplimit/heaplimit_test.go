package heaplimit_test

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"goipm/internal/heaplimit"
)

func limit() int64 { return debug.SetMemoryLimit(-1) }

func TestLimitRisesWithTheDataAndIsTakenBack(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "")
	runtime.GC()
	before, release := limit(), heaplimit.Keep(30e6)
	if got := limit(); got != 30e6 {
		t.Errorf("with no data the limit is %d", got)
	}
	data := make([]byte, 40e6)
	runtime.GC()
	for end := time.Now().Add(time.Minute); limit() < 53e6 && time.Now().Before(end); {
		time.Sleep(10 * time.Millisecond)
	}
	if got := limit(); got < 53e6 || got > 59e6 {
		t.Errorf("with 40 MB of data the limit is %d, want a third more", got)
	}
	runtime.KeepAlive(data)
	if release(); limit() != before {
		t.Errorf("the limit stays at %d", limit())
	}
}

func TestUsersLimitGoesFirst(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "1GiB")
	before := limit()
	defer heaplimit.Keep(30e6)()
	if limit() != before {
		t.Errorf("the limit became %d", limit())
	}
}
