package findings_test

import (
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/pop"
	"goipm/report/profile"
	sim "goipm/report/waits/waitstest"
)

func TestACauseIsNamedOnlyWhereTheRangeSupportsIt(t *testing.T) {
	for _, c := range []struct {
		name    string
		scale   float64 // of the computing, which alternates between the ranks
		kind    string
		largest pop.Key
	}{
		{"waits that no network explains", 1, "wait_at_collective", pop.Serialisation},
		{"waits that a slow network might", 1e-3, "communication", pop.Communication},
	} {
		job := run(2, sim.Steps(int(20/c.scale), func(p *sim.Process, i int) {
			p.Compute(c.scale * sim.Alternating(p, i) * sim.Millisecond)
			p.Allreduce(1, 8)
		}))
		report := analysis.Analyse(job, nil)
		if found := report.Findings; len(found) != 1 || found[0].Kind != c.kind || found[0].Severity < 0.24 {
			t.Errorf("%s: got %+v, want %s", c.name, found, c.kind)
		} else if f := found[0]; c.kind == "communication" && (!strings.Contains(f.Evidence, "between 0") || !strings.Contains(f.Advice, "IPM_TRACE=1")) {
			t.Errorf("%s: got %q and %q, want the range and how to settle it", c.name, f.Evidence, f.Advice)
		}
		if metric, _ := report.POP.LargestLoss(); metric.Key != c.largest {
			t.Errorf("%s: the largest loss is %s, want %s", c.name, metric.Key, c.largest)
		}
	}
}

func TestPollsThatWereGivenUpBlameNoSender(t *testing.T) {
	job := run(2, sim.Pipeline(0.02, 8))
	replay := &profile.Replay{Ideal: profile.Measured(float64(job.Wall())), Sites: map[profile.SiteCall]profile.WaitStates{
		job.SitesByTime()[0]: {LateSender: job.Wall(), Polling: job.Wall()},
	}}
	if found := analysis.Analyse(job, replay).Findings; len(found) != 1 || found[0].Kind != "excessive_polling" {
		t.Errorf("got %+v", found)
	}
}
