package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/journal"
	"goipm/record/statefile"
	"goipm/report/profile"
)

// rank runs the module as the runtime would.
type rank struct {
	*Module
	t              *testing.T
	state          *statefile.State
	thread         event.Thread
	folder         string
	said, warnings []string
	now            uint64
}

func start(t *testing.T, folder string, settings map[string]string) *rank {
	t.Helper()
	store := &statefile.Memory{}
	*statefile.As[event.Header](store.Add(event.SectionHeader, 0, statefile.SizeOf[event.Header]())) = event.Header{
		Flags: event.FlagMPI, Modules: event.ModuleTrace, Size: 1, Cookie: 0xabc, Opened: 1,
	}
	state, err := statefile.New(store)
	if err != nil {
		t.Fatal(err)
	}
	r := &rank{Module: &Module{}, t: t, state: state, folder: folder}
	r.Start(&modules.Process{
		State: state, LogFolder: folder, Getenv: func(name string) string { return settings[name] }, Ticks: func() uint64 { return r.now },
		Say:  func(format string, args ...any) { r.said = append(r.said, fmt.Sprintf(format, args...)) },
		Warn: func(format string, args ...any) { r.warnings = append(r.warnings, fmt.Sprintf(format, args...)) },
	})
	r.Open(&r.thread)
	return r
}

func (r *rank) work(batches int) {
	for range batches {
		for i := range r.thread.Events {
			r.now += 100
			r.thread.Events[i] = event.Event{Start: r.now, End: r.now + 50, Site: 0x401001}
		}
		r.Batch(&r.thread, r.thread.Events[:])
	}
}

func (r *rank) collect(m modules.Module) *profile.Rank {
	result := &profile.Rank{Objects: []profile.Object{{BuildID: "beef"}}, Sites: []profile.Site{{Object: -1}}}
	m.Collect(&modules.Collection{State: r.state, Rank: result, End: r.now + 100, Site: func(address uint64) int {
		result.Sites = append(result.Sites, profile.Site{Address: address - 0x400000})
		return len(result.Sites) - 1
	}})
	return result
}

// finish returns the journal's index, its number of events and its size.
func (r *rank) finish(logFolder string) (*journal.Index, int, int64) {
	r.t.Helper()
	r.Close(&r.thread)
	r.collect(r.Module)
	r.Publish(filepath.Join(logFolder, "app.ipm.xml"))
	data, err := os.ReadFile(filepath.Join(logFolder, "app.ipm.trace", journal.FileName(0)))
	if err != nil {
		r.t.Fatal(err)
	}
	events := 0
	index, err := journal.Scan(strings.NewReader(string(data)), func(*event.Event) { events++ })
	if err != nil || index.Damage != nil {
		r.t.Fatalf("%v, %+v", err, index)
	}
	return index, events, int64(len(data))
}

func (r *rank) wantOneWarning(text string) {
	r.t.Helper()
	if len(r.warnings) != 1 || len(r.said) != 1 || !strings.Contains(r.warnings[0], text) {
		r.t.Errorf("warned %q and said %q, want one line with %q", r.warnings, r.said, text)
	}
}

func TestTheJournalHasEveryEventAndNamesItsSites(t *testing.T) {
	r := start(t, t.TempDir(), nil)
	r.work(50)
	index, events, _ := r.finish(r.folder)
	want := journal.Site{Runtime: 0x401001, Object: "beef", Address: 0x1000}
	if events != 50*event.Batch || index.Cut != "" || len(index.Sites) != 1 || index.Sites[0] != want || len(r.said) > 0 {
		t.Errorf("got %d events, %+v and %q", events, index.About, r.said)
	}
}

func TestARecoveredLogFindsTheTrace(t *testing.T) {
	r := start(t, t.TempDir(), nil)
	if got := r.collect(New()).Journal; got != "0000000000000abc.ipm.trace" {
		t.Errorf("got %q", got)
	}
}

func TestTheJournalFollowsALogThatWentElsewhere(t *testing.T) {
	r := start(t, t.TempDir(), nil)
	r.work(1)
	_, events, _ := r.finish(t.TempDir())
	if left, _ := os.ReadDir(r.folder); events != event.Batch || len(left) > 0 {
		t.Errorf("got %d events, and %v was left", events, left)
	}
}

func TestTheLimitEndsTheTrace(t *testing.T) {
	r := start(t, t.TempDir(), map[string]string{"IPM_TRACE_LIMIT": "100kB"})
	r.work(100)
	index, _, size := r.finish(r.folder)
	r.wantOneWarning("IPM_TRACE_LIMIT")
	if size > 100e3 || size < 60e3 || index.Cut == "" || len(index.Sites) != 1 {
		t.Errorf("got %d bytes and %+v", size, index.About)
	}
}

func TestABadLimitGivesTheDefault(t *testing.T) {
	r := start(t, t.TempDir(), map[string]string{"IPM_TRACE_LIMIT": "lots"})
	r.work(3)
	if _, events, _ := r.finish(r.folder); events != 3*event.Batch || len(r.said) != 1 || !strings.Contains(r.said[0], `"lots"`) {
		t.Errorf("got %d events and %q", events, r.said)
	}
}

func TestAFolderThatCannotBeWrittenCostsOnlyTheTrace(t *testing.T) {
	r := start(t, filepath.Join(t.TempDir(), "absent"), nil)
	r.work(1)
	r.Close(&r.thread)
	r.wantOneWarning("IPM_LOGDIR")
	if got := r.collect(r.Module).Journal; got != "" {
		t.Errorf("the log names the trace %q", got)
	}
}

func TestAFileThatTakesOurDescriptorIsNotWrittenOrClosed(t *testing.T) {
	r := start(t, t.TempDir(), nil)
	r.work(30)
	theirs, err := os.Create(filepath.Join(t.TempDir(), "results"))
	if err != nil {
		t.Fatal(err)
	}
	taken := r.file.descriptor
	if err := unix.Dup2(int(theirs.Fd()), taken); err != nil {
		t.Fatal(err)
	}
	r.work(30)
	_, events, _ := r.finish(r.folder)
	if info, err := theirs.Stat(); err != nil || info.Size() != 0 || events != 60*event.Batch || unix.Close(taken) != nil {
		t.Errorf("got %d events, and the program's file is %+v, %v", events, info, err)
	}
}

func TestAnExhaustedQuotaMakesRoomForTheLog(t *testing.T) {
	r := start(t, t.TempDir(), nil)
	r.work(2000)
	full := r.file.size
	r.cut = r.file.retreat(unix.EDQUOT).Error()
	index, events, size := r.finish(r.folder)
	if size > full-(refund-1)*flushSize || events == 0 || !strings.Contains(index.Cut, "quota") {
		t.Errorf("%d of %d bytes are left, with %d events: %s", size, full, events, index.Cut)
	}
}
