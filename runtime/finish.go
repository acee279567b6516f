package runtime

import (
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"time"

	"goipm/internal/analysis/cause"
	"goipm/internal/fold"
	"goipm/modules"
	"goipm/record/event"
	"goipm/report/analysis"
	"goipm/report/banner"
	"goipm/report/profile"
	"goipm/report/safetext"
	"goipm/report/symbols"
	"goipm/runtime/gather"
)

// An ordinary job ends without a cycle of the garbage collector. Any other keeps its heap near what is live.
const ordinaryPercent, frugalPercent = 100, 15

// Close says that the window has closed at Header.Closed. Later events are ignored.
func (r *Runtime) Close(t *event.Thread) {
	if r.closed.Swap(true) {
		return
	}
	r.mu.Lock()
	last := readWindowUsage(r.state)
	used := last.since(r.opening)
	r.mu.Unlock()
	debug.SetGCPercent(ordinaryPercent)
	r.regions.endQuickBorders()
	for _, thread := range r.state.Threads() {
		lock := &r.slots[thread.Slot%event.MaxThreads]
		lock.Lock()
		failure := attempt(func() {
			r.catchUp(thread, false)
			r.drain(thread)
		})
		lock.Unlock()
		if failure != nil {
			r.Warn(fmt.Sprint("the last calls of a thread could not be recorded: ", failure))
		}
	}
	r.regions.close(r.state.Header.Closed, last)
	each(r, func(m modules.Closer) { m.Close(t) })
	used.PeakMemory, used.JobTime = peakMemory(), r.cgroup.CPUTime()
	r.state.Note(usageNote, used)
	r.NoteObjects()
}

// Finish writes the log and the banner, together with the other ranks of
// transport, or alone if that is nil. The window must have been closed. It
// reports whether the state is no longer needed.
func (r *Runtime) Finish(transport gather.Transport) bool {
	// The root's settings decide the log, and so what must be folded to fit it.
	root := gather.Share(transport, logSettings{r.config.LogLimit, r.config.Nested})
	ranks, memory := 1, memoryLeft(r.state)
	if transport != nil {
		ranks = transport.Size()
	}
	rank := r.profile(root, ranks, memory)
	r.shed()
	r.mu.Lock()
	messages, said, speaks := slices.Clone(r.messages), r.said, r.root
	r.mu.Unlock()
	options := gather.Options{
		Config: r.config, Messages: messages, Conclude: func(s *profile.Summary) { r.resolveSites(s, memory) }, LogLimit: fold.LogLimit(fold.RankLimit(root.Limit, rank.Job.Size), ranks),
		Drafted: func(path string) { r.state.Note(draftNote, []byte(path)) },
	}
	if writer, ok := r.host.(gather.FileWriter); ok {
		options.Writer = writer
	}
	result := gather.Run(transport, rank, options)

	each(r, func(m modules.Publisher) { m.Publish(result.LogPath) })
	if result.Root && speaks {
		for _, line := range result.Messages {
			if !slices.Contains(messages[:said], line) {
				r.printMessage(line)
			}
		}
		r.printBanner(result, memory)
	}
	return result.Saved
}

// shed ends a stage of the end. Each runs code of its own, which would otherwise all be resident at once.
func (r *Runtime) shed() {
	if r.cramped {
		debug.FreeOSMemory()
	}
	if host, ok := r.host.(interface{ Shed() }); ok {
		host.Shed()
	}
}

type logSettings struct {
	Limit  int
	Nested bool
}

// profile makes the rank's part of a log of so many ranks. It returns one whatever fails, since the others wait for it.
func (r *Runtime) profile(settings logSettings, ranks, memory int) *profile.Rank {
	const ordinaryState, ordinaryLength = 4 << 20, 2048
	if memory < ampleMemory-ordinaryState {
		debug.SetGCPercent(frugalPercent)
		r.cramped = true
		r.shed()
	}
	header := r.state.Header
	limit := fold.RankLimit(settings.Limit, int(header.Size))
	if settings.Limit == 0 {
		limit = min(limit, memory/memoryPerByte)
	}
	rank := &profile.Rank{Rank: int(header.Rank), Job: profile.Job{Format: profile.Format, Size: int(header.Size)}}
	if failure := attempt(func() {
		expect(r.state, limit, memory)
		whole := collect(r.state, r.modules)
		if len(whole.Entries)+len(whole.Sites)+len(whole.Regions) > ordinaryLength {
			debug.SetGCPercent(frugalPercent)
		}
		if r.cramped {
			r.shed()
		}
		whole.Job.Nested = settings.Nested
		rank = fit(whole, limit, ranks)
	}); failure != nil {
		rank.Unfinished, rank.Warnings = true, []string{fmt.Sprint("the profile could not be made: ", failure)}
	}
	return rank
}

// resolveSites names call sites while the binaries are at hand, in a small share
// of the job's time, and in what the summary leaves of the memory.
func (r *Runtime) resolveSites(s *profile.Summary, memory int) {
	memory = symbolMemory(s, memory)
	share := time.Duration(float64(s.Wall()) / 500 * float64(time.Second))
	const longest = 5 * time.Second
	r.objects.Lock()
	defer r.objects.Unlock()
	// Nobody can read these later, so they get their time however short the job was.
	r.objects.files.lost(s.Places, func(files map[profile.Object]io.ReaderAt) {
		symbols.Resolve(s, symbols.Options{Budget: longest, Memory: memory, Files: files})
	})
	symbols.Resolve(s, symbols.Options{Budget: min(3*time.Millisecond+share, longest), Memory: memory})
}

func symbolMemory(s *profile.Summary, memory int) int {
	const bytesPerSite, least = 3 << 10, 1 << 20
	return max(memory*3/4-len(s.Sites)*bytesPerSite, least) // parsing leaves garbage
}

// resolveCauses names the samples of a job that lost time in its own code, which is worth
// more of its time than other names are. It reports whether it did.
func (r *Runtime) resolveCauses(report *analysis.Report, memory int) bool {
	s := report.Summary
	if !slices.ContainsFunc(report.Findings, cause.InCode) {
		return false
	}
	sites := cause.Sites(s)
	if len(sites) == 0 {
		return false
	}
	wall := time.Duration(float64(s.Wall()) * float64(time.Second))
	r.objects.Lock()
	defer r.objects.Unlock()
	symbols.Resolve(s, symbols.Options{
		Only: sites, Memory: symbolMemory(s, memory),
		Budget: min(250*time.Millisecond+wall/100, 5*time.Second), Effort: 3*time.Millisecond + wall/50,
	})
	return true
}

func (r *Runtime) printBanner(result gather.Result, memory int) {
	if r.config.Report == "none" {
		return
	}
	r.shed()
	report := analysis.Analyse(result.Summary, nil)
	if r.resolveCauses(report, memory) {
		report = analysis.Analyse(result.Summary, nil)
	}
	report.LogPath = result.LogPath
	r.shed()
	stream := 1
	if result.Summary.Job.NoMPI {
		stream = 2 // a serial program's stdout is often data
	}
	r.host.Print(stream, banner.Text(report, r.config.Report == "full"))
}

func (r *Runtime) printMessage(line string) { r.host.Print(2, "goipm: "+safetext.Line(line)+"\n") }
