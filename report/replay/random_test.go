package replay

import (
	"math/rand/v2"
	"testing"

	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/report/profile"
	tt "goipm/report/replay/trace/tracetest"
)

// senseless returns a trace that no program could make.
func senseless(random *rand.Rand) tt.Job {
	const ranks, calls = 3, 300
	common := []string{"MPI_Isend", "MPI_Irecv", "MPI_Waitall", "MPI_Test", "MPI_Startall", "MPI_Iprobe", "MPI_Ssend", "MPI_Ibcast",
		"MPI_Put", "MPI_Rget", "MPI_Win_lock", "MPI_Win_unlock", "MPI_Win_post", "MPI_Win_start", "MPI_Win_complete", "MPI_Win_wait", "MPI_Pready", "MPI_Parrived"}
	job := tt.New(ranks, calls)
	for _, main := range job {
		for _, thread := range []*tt.Thread{main, main.Spawn()} {
			for i := range calls {
				name := common[random.IntN(len(common))]
				if random.IntN(3) == 0 {
					name = mpicall.ID(random.IntN(mpicall.Count())).Info().Name
				}
				events := make([]event.Event, 1+random.IntN(3))
				for j := range events {
					events[j] = event.Event{
						Role: uint8(min(j, 1) * random.IntN(6)), Flow: []uint8{event.Sends, event.Posts, uint8(random.IntN(14))}[random.IntN(3)],
						Peer: random.Int32N(ranks+3) - 2, Tag: random.Int32N(2) - random.Int32N(2), Comm: random.Uint32N(2),
						Request: random.Uint32N(4), Bytes: random.Uint64() >> random.IntN(80),
					}
				}
				start := float64(i) + random.Float64()*float64(random.IntN(2))
				thread.At(random.IntN(3)).Call(name, start, float64(i+1), events...)
			}
		}
	}
	return job
}

func TestASenselessTraceEndsWithFiguresInRange(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30 {
		folder, summary := senseless(random).Write(t)
		r, err := Run(folder, summary)
		if err != nil {
			t.Fatal(err)
		}
		r.Ideal = profile.Measured(0) // or its unmatched messages would spare the simulation
		p, err := Predict(folder, summary, r, Machine{Latency: profile.Measured(0), Speed: 2})
		if err != nil {
			t.Fatal(err)
		}
		near(t, "predicted runtime", p.Predicted, 300, 300)
		for _, states := range r.Sites {
			near(t, "waiting", states.Wait(), 900, 900)
			near(t, "transfer", states.Transfer, 900, 900)
		}
	}
}

func TestProgressReachesTheTracesSize(t *testing.T) {
	folder, summary := turns(2, 5000).Write(t)
	var done, total int64
	if _, err := RunWith(folder, summary, func(d, all int64) { done, total = d, all }); err != nil {
		t.Fatal(err)
	}
	near(t, "the share that was done", float64(done)/float64(total), 1, 0.01)
}
