package gather_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"goipm/internal/fold"
	"goipm/report/analysis"
	"goipm/report/banner"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/runtime/config"
	"goipm/runtime/gather"
)

const (
	hugeJob      = 65536
	tapeVariable = "GOIPM_TEST_TAPE"
)

// tape keeps what one rank receives, so that a process of its own can play that rank alone.
type tape struct {
	gather.Transport // nil while it plays
	folder           string
	rank, size, next int
}

func (t *tape) Rank() int { return t.rank }
func (t *tape) Size() int { return t.size }

func (t *tape) Send(to int, data []byte) error {
	if t.Transport == nil {
		return nil
	}
	return t.Transport.Send(to, data)
}

func (t *tape) Receive(from int) ([]byte, error) {
	t.next++
	path := filepath.Join(t.folder, fmt.Sprint(t.next))
	if t.Transport == nil {
		return os.ReadFile(path)
	}
	data, _ := t.Transport.Receive(from)
	return data, os.WriteFile(path, data, 0o600)
}

func (t *tape) WriteAt(path string, offset int64, data []byte) error {
	if t.Transport == nil {
		return nil
	}
	return t.Transport.WriteAt(path, offset, data)
}

// spendthrift undoes a large job's early garbage collection, which here would go through the stacks of all ranks.
type spendthrift struct{ gather.Transport }

func (s spendthrift) Receive(from int) ([]byte, error) {
	if s.Rank()%gather.ParallelFrom == 0 {
		debug.SetGCPercent(100)
	}
	return s.Transport.Receive(from)
}

// busyRank is a rank of the stencil with as many entries, sites and regions as a real application has.
// Its sends have paths of 8 frames, which differ between ranks.
func busyRank(rank, size int) *profile.Rank {
	r := profiletest.Stencil(rank, size)
	var entries []profile.Entry
	for i := range 24 {
		entries = append(entries, profile.Entry{
			Call: "MPI_Send", Site: profiletest.Site(r, "step", 100+i), Peer: (rank + 1 + i) % size,
			Size: 64 << (i % 8), Flow: profile.Sends, Count: 100, Time: 0.001, Path: callersFor(r, rank%128),
		})
	}
	profiletest.Record(r, entries...)
	if size == hugeJob {
		r.Intervals, r.Loops = intervalsOf(rank), &profile.Loops{List: []profile.MainLoop{{From: 1, To: 9, Iterations: 100}}}
	}
	return r
}

// intervalsOf gives all intervals to enough ranks to fill every message to the measured ones, since a subtree sends on only its
// leaders and a sum for each group. The others have one interval, or their 65,536 messages at once would take gigabytes here.
func intervalsOf(rank int) *profile.Intervals {
	full := fullIntervals()[rank*7919%len(fullIntervals())]
	if rank%(hugeJob/2) < 4*profile.MaxSeries || rank%32 == 0 {
		return full
	}
	return &profile.Intervals{Width: full.Width, List: full.List[:1]}
}

// fullIntervals are some profiles over time with every interval and every figure. The simulated ranks share them.
var fullIntervals = sync.OnceValue(func() (all []*profile.Intervals) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 61 {
		r := profiletest.Rank(0, 1, 10)
		profiletest.OverTime(r, r.Wall/profile.MaxIntervals, func(span profile.Span) profile.Interval {
			some := func() profile.Seconds { return span.Length() * profile.Seconds(random.Float64()) / 4 }
			return profile.Interval{
				PointToPoint: some(), Collective: some(), OtherMPI: some(), FileIO: some(), Parallel: some(), Useful: some(),
				Sent: random.Int64N(1 << 30), Read: random.Int64N(1 << 30), Written: random.Int64N(1 << 30), Memory: 1 + random.Int64N(1<<30),
			}
		})
		all = append(all, r.Intervals)
	}
	return all
})

// callersFor returns a path whose frames spell a number below 16,384.
func callersFor(r *profile.Rank, number int) int {
	var callers []int
	for frame := range 7 {
		callers = append(callers, profiletest.Site(r, "layer", 200+4*frame+number>>(2*frame)&3))
	}
	return profiletest.Path(r, callers...)
}

// The limit is for each rank, so a few with the share that they have in a huge job stand for all.
func TestRanksWithManyPathsKeepToAHugeJobsLimit(t *testing.T) {
	const size, paths = 8, 1000
	limit := fold.RankLimit(0, hugeJob)
	options := gather.Options{Config: config.Config{LogDir: t.TempDir(), LogWriter: "parallel"}, LogLimit: fold.LogLimit(limit, size)}
	root := simulate(size, func(transport gather.Transport) gather.Result {
		r := busyRank(transport.Rank(), size)
		entries := make([]profile.Entry, paths)
		for i := range entries {
			entries[i] = profile.Entry{
				Call: "MPI_Barrier", Site: profiletest.Site(r, "sync", 99), Path: callersFor(r, 900*r.Rank+i), Peer: profile.NoPeer, Count: 3, Time: 0.0001,
			}
		}
		profiletest.Record(r, entries...)
		return gather.Run(transport, fold.Rank(r, limit*9/10), options)
	})[0]
	if bytes := must(os.Stat(root.LogPath))(t).Size(); bytes > int64(options.LogLimit) || !root.Summary.Complete() || len(root.Summary.Warnings) > 0 {
		t.Errorf("got %d bytes of %d, and the warnings %v", bytes, options.LogLimit, root.Summary.Warnings)
	}
	var barriers, kept int64
	for key, total := range root.Summary.Paths.Totals {
		if key.Call == "MPI_Barrier" {
			barriers, kept = barriers+total.Count, kept+1
		}
	}
	if barriers != 3*paths*size || kept < 100*size || !root.Summary.Paths.Merged {
		t.Errorf("got %d barriers on %d paths, merged %v", barriers, kept, root.Summary.Paths.Merged)
	}
}

func TestMain(m *testing.M) {
	if recipe := os.Getenv(tapeVariable); recipe != "" {
		play(recipe)
		return
	}
	m.Run()
}

// play acts one rank, and prints in kB its peak memory and the address space that its heap took.
func play(recipe string) {
	var t tape
	var writer string
	_, _ = fmt.Sscanf(recipe, "%d %d %s %q", &t.rank, &t.size, &writer, &t.folder)
	debug.SetGCPercent(100) // as the runtime does at the end
	result := gather.Run(&t, busyRank(t.rank, t.size), gather.Options{Config: config.Config{LogDir: t.folder, LogWriter: writer}})
	if result.Root {
		_ = banner.Text(analysis.Analyse(result.Summary, nil), true)
	}
	status, _ := os.ReadFile("/proc/self/status")
	if _, peak, _ := strings.Cut(string(status), "VmHWM:"); result.Saved && len(result.Messages) == 0 {
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		fmt.Println(strings.Fields(peak)[0], memory.HeapSys/1024)
	}
}

// coreEnvironment returns the settings with which the gate starts Go in a job.
func coreEnvironment(b *testing.B) []string {
	b.Helper()
	var settings []string
	source := must(os.ReadFile("../../cshim/gate/gate.c"))(b)
	for _, match := range regexp.MustCompile(`"(GO[A-Z]+=[^"]*)"`).FindAllSubmatch(source, -1) {
		settings = append(settings, string(match[1]))
	}
	if len(settings) == 0 {
		b.Fatal("the gate no longer has Go's settings")
	}
	return settings
}

// peakMemory simulates a job, and returns the most megabytes that the root or its largest child needs.
func peakMemory(b *testing.B, size int, writer string) float64 {
	b.Helper()
	tapes := map[int]string{0: b.TempDir(), size / 2: b.TempDir()}
	settings := config.Config{LogDir: b.TempDir(), LogWriter: writer}
	root := simulate(size, func(t gather.Transport) gather.Result {
		t = spendthrift{t}
		if folder, ok := tapes[t.Rank()]; ok {
			t = &tape{Transport: t, folder: folder, rank: t.Rank(), size: size}
		}
		return gather.Run(t, busyRank(t.Rank(), size), gather.Options{Config: settings})
	})[0]
	if !root.Saved || !root.Summary.Complete() || root.Summary.Job.LogWriter != writer {
		b.Fatalf("the job was not logged whole: %q", root.Messages)
	}
	b.ReportMetric(float64(must(os.Stat(root.LogPath))(b).Size())/1e6, "log-MB")
	var most, heap float64
	for rank, folder := range tapes {
		player := exec.Command(os.Args[0])
		player.Env = append(coreEnvironment(b), fmt.Sprintf("%s=%d %d %s %q", tapeVariable, rank, size, writer, folder))
		var kB, heapKB float64
		if _, err := fmt.Sscan(string(must(player.Output())(b)), &kB, &heapKB); err != nil {
			b.Fatalf("rank %d did not play its part: %v", rank, err)
		}
		most, heap = max(most, kB*1024/1e6), max(heap, heapKB*1024/1e6)
	}
	b.ReportMetric(heap, "heap-MB")
	return most
}

// BenchmarkHugeJob reports how much more memory a rank needs among 65,536 simulated ranks than among 2.
// Its time is that of all ranks on this machine's cores, and says nothing of a real job's.
func BenchmarkHugeJob(b *testing.B) {
	for _, writer := range writers {
		b.Run(writer, func(b *testing.B) {
			for b.Loop() {
				small := peakMemory(b, 2, writer)
				b.ReportMetric(peakMemory(b, hugeJob, writer)-small, "extra-MB/rank")
			}
		})
	}
}
