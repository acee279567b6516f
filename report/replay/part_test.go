package replay

import (
	"math/rand/v2"
	"testing"

	"goipm/record/event"
	"goipm/record/journal"
	"goipm/report/profile"
	"goipm/report/replay/trace"
	tt "goipm/report/replay/trace/tracetest"
)

// lateEachSecond is ten steps of a second in the region "step". Rank 0 sends after 0.6 s, for 0.1 s; rank 1 waits for it from 0.2 s on.
func lateEachSecond() tt.Job {
	job := tt.New(2, 10)
	job[1].About.Regions = append(job[1].About.Regions, journal.Region{Name: "step"})
	for step := range 10 {
		at, bytes := float64(step), uint64(100*step)
		job[0].At(1).Call("MPI_Send", at+0.6, at+0.7, tt.Sends(1, 0, bytes, 0))
		job[1].Enter(1, at+0.1)
		job[1].At(2).Call("MPI_Irecv", at+0.2, at+0.2, tt.Posts(event.AnyPeer, 0, 1))
		job[1].At(3).Call("MPI_Wait", at+0.2, at+0.7, tt.Settles(0, 0, bytes, 1))
		job[1].Enter(0, at+0.9)
	}
	return job
}

func TestTheReplayOfAPartHasOnlyItsTime(t *testing.T) {
	folder, summary := lateEachSecond().Write(t)
	summary.Part = &profile.Part{Span: profile.Span{From: 2.5, To: 5.3}} // both ends cut a wait
	r, err := Run(folder, summary)
	if err != nil || !r.Ideal.Known || len(r.Warnings) > 0 {
		t.Fatal(r, err)
	}
	wait := r.Sites[tt.Site(3, "MPI_Wait")]
	near(t, "waiting", wait.LateSender, 0.1+0.4+0.4+0.1, 1e-6)
	near(t, "transfer", wait.Transfer, 0.3, 1e-6)
	near(t, "calls", float64(wait.Calls), 4, 0)
	near(t, "messages", float64(r.Messages), 4, 0)
	near(t, "ideal runtime", r.Ideal.Number, 2.8-0.3, 1e-6)
	near(t, "critical path", r.Path.Length(), 2.8, 1e-6)
}

func TestARankIsRebuiltFromTheCallsInAPart(t *testing.T) {
	folder, summary := lateEachSecond().Write(t)
	summary.Part = &profile.Part{Span: profile.Span{From: 2.5, To: 5.3}}
	opened, err := trace.Open(folder, summary)
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	rank := &profile.Rank{Rank: 1, Wall: 2.8}
	if err := opened.Rebuild(opened.Ranks[1], rank); err != nil {
		t.Fatal(err)
	}
	summary.Add(rank)
	posts, step := summary.Sites[tt.Site(2, "MPI_Irecv")], summary.Regions["step"]
	near(t, "time in MPI", rank.MPI, 0.2+0.5+0.5+0.1, 1e-6)
	near(t, "receives", float64(posts.Count), 3, 0)
	near(t, "their bytes, of which the last come after the part", float64(posts.Received), 300+400+500, 0)
	near(t, "visits of the region", float64(step.Exits), 4, 0)
	near(t, "its time", step.Wall.Sum, 0.4+0.8+0.8+0.2, 1e-6)
	near(t, "its time in MPI", step.MPI.Sum, 1.3, 1e-6)
	near(t, "the rest", summary.Regions[profile.NoRegion].Wall.Sum, 0.6, 1e-6)
}

func TestAPartOfASenselessTraceHasFiguresInRange(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 10 {
		folder, summary := senseless(random).Write(t)
		summary.Part = &profile.Part{Span: profile.Span{From: 100.5, To: 200.5}}
		opened, err := trace.Open(folder, summary)
		if err != nil {
			t.Fatal(err)
		}
		rank := &profile.Rank{Wall: 100}
		if err := opened.Rebuild(opened.Ranks[0], rank); err != nil {
			t.Fatal(err)
		}
		r, err := Observe(opened, nil)
		if opened.Close(); err != nil {
			t.Fatal(err)
		}
		near(t, "time in MPI", rank.MPI, 50, 50)
		near(t, "waiting", r.Total().Wait(), 300, 300.001)
	}
}
