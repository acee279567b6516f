package findings_test

import (
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/profile"
	sim "goipm/report/waits/waitstest"
)

func TestWaitingOnAWindowGetsAdviceForWindows(t *testing.T) {
	for call, want := range map[string]string{"MPI_Win_wait": "MPI_Win_complete", "MPI_Win_start": "MPI_Win_post", "MPI_Win_lock": "held the lock"} {
		job := run(2, sim.Pipeline(0.02, 8), func(r *profile.Rank) {
			for i := range r.Entries {
				if r.Entries[i].Call == "MPI_Recv" {
					r.Entries[i].Call = call
				}
			}
		})
		states := profile.WaitStates{LateReceiver: job.Wall()}
		if call == "MPI_Win_wait" {
			states = profile.WaitStates{LateSender: job.Wall()}
		}
		replay := &profile.Replay{Ideal: profile.Measured(float64(job.Wall())), Sites: map[profile.SiteCall]profile.WaitStates{job.SitesByTime()[0]: states}}
		found := analysis.Analyse(job, replay).Findings
		if len(found) != 1 || !strings.Contains(found[0].Advice, want) || strings.Contains(found[0].Advice, "MPI_Irecv") {
			t.Errorf("%s: got %+v", call, found)
		}
	}
}
