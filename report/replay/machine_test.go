package replay

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"goipm/record/event"
	"goipm/report/profile"
	"goipm/report/replay/trace"
	tt "goipm/report/replay/trace/tracetest"
)

// ring runs a seeded program on a machine that follows the model exactly: in each step
// the ranks compute, pass a message of some size round a ring, and join in a reduction.
func ring(ranks, steps int, latency, bandwidth, speed float64) (job tt.Job, wall float64) {
	random := rand.New(rand.NewPCG(1, 2))
	job = tt.New(ranks, 0)
	for range steps {
		bytes := uint64(64<<10) << random.IntN(6)
		start, last := make([]float64, ranks), 0.0
		for rank := range job {
			start[rank] = wall + 1e-3*random.Float64()/speed
		}
		end := make([]float64, ranks)
		for rank, thread := range job {
			from, to := (rank+ranks-1)%ranks, (rank+1)%ranks
			end[rank] = max(start[from], start[rank], start[to]) + latency + float64(bytes)/bandwidth
			thread.At(1).Call("MPI_Sendrecv", start[rank], end[rank], tt.Sends(to, 0, bytes, 0), tt.Receives(from, 0, bytes))
			last = max(last, end[rank])
		}
		wall = last + math.Ceil(math.Log2(float64(ranks)))*(latency+8/bandwidth)
		for rank, thread := range job {
			thread.At(2).Call("MPI_Allreduce", end[rank], wall, tt.Joins(tt.World, event.NoPeer, 8, 0))
			thread.EndAt(wall)
		}
	}
	return job, wall
}

func predicted(t *testing.T, folder string, s *profile.Summary, m Machine) (Prediction, *profile.Replay) {
	t.Helper()
	r, err := Run(folder, s)
	if err != nil {
		t.Fatal(err)
	}
	p, err := Predict(folder, s, r, m)
	if err != nil {
		t.Fatal(err)
	}
	return p, r
}

func TestAPredictionIsTheRuntimeOnThatMachine(t *testing.T) {
	const ranks, steps, latency, bandwidth = 6, 200, 20e-6, 1e9
	job, wall := ring(ranks, steps, latency, bandwidth, 1)
	folder, summary := job.Write(t)
	for _, target := range [][3]float64{{1e-6, 25e9, 2}, {1e-3, 1e8, 0.5}, {0, math.Inf(1), 1}} {
		p, r := predicted(t, folder, summary, Machine{Latency: profile.Measured(target[0]), Bandwidth: profile.Measured(target[1]), Speed: target[2]})
		_, want := ring(ranks, steps, target[0], target[1], target[2])
		near(t, "predicted", p.Predicted, want, want/1000)
		near(t, "on the measured network", p.Modelled, wall, wall/1000)
		near(t, "latency", r.Network.Latency.Number, latency, latency/100)
		near(t, "bandwidth", r.Network.Bandwidth().Number, bandwidth, bandwidth/100)
	}
}

func TestAHiddenTransferShowsOnASlowerNetwork(t *testing.T) {
	// A first message shows 1 s for each MiB. The second is hidden behind 3 s of computing.
	job := tt.New(2, 4)
	job[0].Call("MPI_Send", 0, 1, tt.Sends(1, 0, large, 0))
	job[1].Call("MPI_Recv", 0, 1, tt.Receives(0, 0, large))
	job[0].Call("MPI_Isend", 1, 1, tt.Sends(1, 0, large, 1))
	job[1].Call("MPI_Irecv", 1, 1, tt.Posts(0, 0, 1))
	job[0].Call("MPI_Wait", 4, 4, tt.Completes(1))
	job[1].Call("MPI_Wait", 4, 4, tt.Settles(0, 0, large, 1))
	folder, summary := job.Write(t)
	for perMessage, want := range map[float64]float64{2: 5, 10: 20} {
		p, r := predicted(t, folder, summary, Machine{Bandwidth: profile.Measured(large / perMessage), Speed: 1})
		near(t, "predicted", p.Predicted, want, 1e-6)
		if latency := r.Network.Latency; latency.Known {
			t.Errorf("one large size gave a latency: %+v", latency)
		}
	}
}

func TestFasterProcessorsDoNotShortenFileCalls(t *testing.T) {
	folder, summary := tt.New(2, 10).Write(t)
	summary.Rows[1].FileIO = 4
	p, _ := predicted(t, folder, summary, Machine{Speed: 2})
	near(t, "predicted", p.Predicted, 7, 1e-6)
}

// heapWatcher notes the live heap now and then.
type heapWatcher struct {
	calls, every int
	peak         uint64
}

func (w *heapWatcher) Message(Message) {}

func (w *heapWatcher) Call(Thread, *trace.Call, []Wait) {
	if w.calls++; w.calls%w.every == 0 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		w.peak = max(w.peak, stats.HeapAlloc)
	}
}

func opened(b *testing.B, steps int) *trace.Trace {
	b.Helper()
	job, _ := ring(8, steps, 1e-6, 1e10, 1)
	t, err := trace.Open(job.Write(b))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(t.Close)
	return t
}

func BenchmarkMemoryOfATraceTwentyTimesAsLong(b *testing.B) {
	peak := func(steps int) float64 {
		watcher := &heapWatcher{every: steps}
		if _, err := Observe(opened(b, steps), watcher); err != nil {
			b.Fatal(err)
		}
		return float64(watcher.peak)
	}
	for b.Loop() {
		b.ReportMetric(peak(40_000)/peak(2_000), "long/short")
	}
}

func BenchmarkReplay(b *testing.B) {
	t := opened(b, 10_000)
	var calls int64
	for b.Loop() {
		r, err := Observe(t, nil)
		if err != nil {
			b.Fatal(err)
		}
		calls += r.Calls
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(calls), "ns/call")
}
