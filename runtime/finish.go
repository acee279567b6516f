package runtime

import (
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"goipm/modules"
	"goipm/record/event"
	"goipm/report/analysis"
	"goipm/report/banner"
	"goipm/report/profile"
	"goipm/report/safetext"
	"goipm/report/symbols"
	"goipm/runtime/gather"
)

// Close says that the window has closed at Header.Closed. Later events are ignored.
func (r *Runtime) Close(t *event.Thread) {
	if r.closed.Swap(true) {
		return
	}
	r.mu.Lock()
	used := readWindowUsage().since(r.opening)
	r.mu.Unlock()
	r.regions.close(r.state.Header.Closed)
	for _, thread := range r.state.Threads() {
		lock := &r.slots[thread.Slot%event.MaxThreads]
		lock.Lock()
		failure := attempt(func() { r.drain(thread) })
		lock.Unlock()
		if failure != nil {
			r.Warn(fmt.Sprint("the last calls of a thread could not be recorded: ", failure))
		}
	}
	each(r, func(m modules.Closer) { m.Close(t) })
	used.PeakMemory = peakMemory()
	r.state.Note(usageNote, used)
	r.noteObjects()
}

// Finish writes the log and the banner, together with the other ranks of
// transport, or alone if that is nil. The window must have been closed. It
// reports whether the state is no longer needed.
func (r *Runtime) Finish(transport gather.Transport) bool {
	debug.SetGCPercent(200) // off until now, but the root streams every rank's log through its heap

	// Whatever fails here, the other ranks wait for this one in the gather.
	header := r.state.Header
	rank := &profile.Rank{Rank: int(header.Rank), Job: profile.Job{Format: profile.Format, Size: int(header.Size)}}
	if failure := attempt(func() { rank = collect(r.state, r.modules) }); failure != nil {
		rank.Unfinished, rank.Warnings = true, []string{fmt.Sprint("the profile could not be made: ", failure)}
	}
	r.mu.Lock()
	messages, said, speaks := slices.Clone(r.messages), r.said, r.root
	r.mu.Unlock()
	result := gather.Run(transport, rank, gather.Options{Config: r.config, Messages: messages, Conclude: resolveSites})

	each(r, func(m modules.Publisher) { m.Publish(result.LogPath) })
	if result.Root && speaks {
		for _, line := range result.Messages {
			if !slices.Contains(messages[:said], line) {
				r.printMessage(line)
			}
		}
		r.printBanner(result)
	}
	return result.Saved
}

// resolveSites names call sites while the binaries are at hand, in a small share of the job's time.
func resolveSites(s *profile.Summary) {
	share := time.Duration(float64(s.Wall()) / 500 * float64(time.Second))
	symbols.Resolve(s, symbols.Options{Budget: min(3*time.Millisecond+share, 5*time.Second)})
}

func (r *Runtime) printBanner(result gather.Result) {
	if r.config.Report == "none" {
		return
	}
	report := analysis.Analyse(result.Summary, nil)
	report.LogPath = result.LogPath
	stream := 1
	if result.Summary.Job.NoMPI {
		stream = 2 // a serial program's stdout is often data
	}
	r.host.Print(stream, banner.Text(report, r.config.Report == "full"))
}

func (r *Runtime) printMessage(line string) { r.host.Print(2, "goipm: "+safetext.Line(line)+"\n") }
