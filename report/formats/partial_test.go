package formats_test

import (
	"strings"
	"testing"

	"goipm/internal/view"
	"goipm/report/analysis"
	"goipm/report/banner"
	"goipm/report/compare"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/scaling"
	sim "goipm/report/waits/waitstest"
)

// firstRanks reports on some of four ranks, of which rank n computes n+1 times as long as the first.
func firstRanks(n int) *analysis.Report {
	run := sim.Run(4, sim.Memory(), sim.Synchronised(func(p *sim.Process, _ int) float64 { return 20 * float64(p.Rank+1) }))
	var s profile.Summary
	for _, r := range run.Ranks[:n] {
		s.Add(r)
	}
	return analysis.Analyse(&s, nil)
}

func TestSomeRanksDoNotSpeakForTheJob(t *testing.T) {
	whole := firstRanks(4)
	if value := whole.POP.Additive[pop.LoadBalance]; !value.Known || value.Estimate || len(whole.Findings) == 0 {
		t.Fatalf("the whole job has the load balance %v and the findings %v", value, whole.Findings)
	}
	for n := 1; n < 4; n++ {
		r := firstRanks(n)
		study := scaling.FromReport(r)
		for _, metric := range pop.Tree() {
			if value := r.POP.Multiplicative[metric.Key]; value.Known && (n == 1 || !value.Estimate) {
				t.Errorf("%d ranks give %s as %+v", n, metric.Key, value)
			}
			if study.POP.Multiplicative[metric.Key].Known || study.Totals.Parallel.Known {
				t.Errorf("%d ranks give a scaling study its %s", n, metric.Key)
			}
		}
		table := view.New(r).Efficiencies()
		for row := range table.Len {
			if most := table.At(row, "additive_most").Value(); most.Known {
				t.Errorf("%d ranks bound the job's %s at %v", n, table.At(row, "metric"), most.Number)
			}
		}
		if len(r.Findings) > 0 {
			t.Errorf("%d ranks blame %v, and the cause is rank 3", n, r.Findings[0].Ranks)
		}
		for key, site := range r.Split.Sites {
			if len(site.Cause) > 0 {
				t.Errorf("%d ranks blame %v for the waiting in %s", n, site.Cause, key.Call)
			}
		}
		if text := banner.Text(r, true); !strings.Contains(text, "is not judged") || strings.Contains(text, "(some ranks)") != (n > 1) {
			t.Error(text)
		}
		c, err := compare.New([]*compare.Run{compare.FromReport(whole)}, []*compare.Run{compare.FromReport(r)})
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range c.Rows {
			if (row.Name == string(pop.LoadBalance) || row.Name == "mpi_calls") && row.B.Known {
				t.Errorf("%d ranks give a comparison its %s", n, row.Name)
			}
		}
		if !strings.Contains(c.Verdict(), "incomplete") {
			t.Error(c.Verdict())
		}
	}
}

func TestSomeRanksStillShowWhatIsWrongWithThemselves(t *testing.T) {
	var s profile.Summary
	for _, r := range sim.Run(4, sim.Memory(), sim.Synchronised(sim.Always(40))).Ranks[:3] {
		r.CPUs, r.HostCPUs, r.Queued, r.User = "0", 1, r.Wall*2/3, r.Wall/3
		s.Add(r)
	}
	if found := analysis.Analyse(&s, nil).Findings; len(found) != 1 || found[0].Kind != "oversubscribed" || !found[0].Estimate {
		t.Errorf("got %+v", found)
	}
}
