package whatif

import (
	"math"
	"testing"

	"goipm/report/analysis"
	"goipm/report/profile"
	"goipm/report/replay"
	tt "goipm/report/replay/trace/tracetest"
)

// Rank 0 computes for 6 s, 4 of them in refine, and then sends to rank 1, which has waited since its first second.
func TestAChangedFunctionIsReplayed(t *testing.T) {
	job := tt.New(2, 6)
	job[0].Call("MPI_Send", 6, 6, tt.Sends(1, 0, 8, 0))
	job[1].Call("MPI_Recv", 1, 6, tt.Receives(0, 0, 8))
	folder, s := job.Write(t)
	replayed, err := replay.Run(folder, s)
	if err != nil {
		t.Fatal(err)
	}
	sites := []profile.SiteKey{{Source: profile.Source{Function: "refine"}}, {Source: profile.Source{Function: "advance"}}}
	stack := func(site int32, seconds profile.Seconds) profile.ComputingStack {
		return profile.ComputingStack{Sites: []int32{site}, SampleTotal: profile.SampleTotal{Count: int64(100 * seconds), Time: seconds}}
	}
	s.Samples = profile.SamplesSummary{Ranks: 2, Stacks: map[profile.StackKey]*profile.SampleTotal{{}: {Count: 700, Time: 7}}}
	s.Timing.Details = []profile.RankDetail{
		{Rank: 0, Wall: 6, Computing: profile.Computing{Sites: sites, Stacks: []profile.ComputingStack{stack(0, 4), stack(1, 2)}}},
		{Rank: 1, Wall: 6, MPI: 5, Computing: profile.Computing{Sites: sites, Stacks: []profile.ComputingStack{stack(1, 1)}}},
	}
	for change, want := range map[Change]float64{{Function: "refine", Speed: 4}: 3, {Function: "refine", Spread: true}: 4, {Function: "advance", Speed: 2}: 5} {
		for _, r := range []*analysis.Report{{Summary: s, Journal: folder, Replay: replayed}, {Summary: s}} {
			a, err := AskCode(r, Machine{Speed: 1}, []Change{change})
			if err != nil || math.Abs(float64(a.Predicted)-want) > 1e-3 || a.Estimate != (r.Replay == nil) {
				t.Errorf("%+v: got %+v and %v, want %v", change, a, err, want)
			}
		}
	}
}
