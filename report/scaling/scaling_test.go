package scaling_test

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"goipm/report/analysis"
	"goipm/report/html/page/pagetest"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/scaling"
	"goipm/report/scaling/sheet"
	sim "goipm/report/waits/waitstest"
)

// logged returns a run whose ranks compute for the given times, and wait in MPI for the rest of wall.
func logged(wall profile.Seconds, work ...profile.Seconds) *profile.Summary {
	s := &profile.Summary{}
	for rank, seconds := range work {
		r := profiletest.Rank(rank, len(work), wall)
		r.MPI = wall - seconds
		s.Add(r)
	}
	return s
}

func study(t *testing.T, options scaling.Options, summaries ...*profile.Summary) *scaling.Study {
	t.Helper()
	var runs []scaling.Run
	for _, s := range summaries {
		runs = append(runs, scaling.FromReport(analysis.Analyse(s, nil)))
	}
	s, err := scaling.New(runs, options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func typed(t *testing.T, text string) *scaling.Study {
	t.Helper()
	runs, _, err := scaling.ReadTimes(strings.NewReader(text), sheet.Unsure)
	if err != nil {
		t.Fatal(err)
	}
	s, err := scaling.New(runs, scaling.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func noted(s *scaling.Study, text string) bool {
	return slices.ContainsFunc(s.Notes, func(note string) bool { return strings.Contains(note, text) })
}

func TestLogsAndTypedTimesGiveTheSameTable(t *testing.T) {
	const verdict = "Strong scaling from 2 to 4 cores: a speed-up of 1.00 where 2.00 is ideal (50.0%); load balance falls the most, from 100.0% to 75.0%. Scaling stops at 2 cores: 4 are 1.00 times as fast"
	for _, s := range []*scaling.Study{
		study(t, scaling.Options{}, logged(10, 8, 6, 5, 5), logged(10, 10, 10)),
		typed(t, "ranks,runtime,useful_mean,useful_max\n4,10,6,8\n2,10,10,10\n"),
	} {
		for key, want := range map[pop.Key]float64{pop.Global: 0.5, pop.Parallel: 0.6, pop.Process: 0.6, pop.LoadBalance: 0.75, pop.Communication: 0.8, pop.Computation: 20.0 / 24} {
			if got := s.Points[1].Metrics[key]; !near(got.Number, want) {
				t.Errorf("%s is %+v, want %v", key, got, want)
			}
		}
		if s.Points[1].Metrics[pop.IPC].Known || !strings.HasPrefix(s.Verdict(), verdict) {
			t.Errorf("IPC is %+v, and the verdict %q", s.Points[1].Metrics[pop.IPC], s.Verdict())
		}
	}
}

func TestWeakScalingIsSuggestedAndHoldsTheRuntime(t *testing.T) {
	runs := []*profile.Summary{logged(10, 10), logged(12.5, 10, 10, 10, 10)}
	if !noted(study(t, scaling.Options{}, runs...), "use --weak") {
		t.Error("work that grows with the cores is not noted")
	}
	s := study(t, scaling.Options{Weak: true}, runs...)
	if p := s.Points[1]; !near(p.Speedup.Number, 3.2) || !near(p.Metrics[pop.Global].Number, 0.8) || noted(s, "--weak") {
		t.Errorf("got %+v, %q", p.Scaling, s.Notes)
	}
}

func TestRepeatsGiveTheirMedianRun(t *testing.T) {
	killed := logged(1, 1)
	killed.Rows[0].Unfinished = true
	s := study(t, scaling.Options{}, logged(30, 30), killed, logged(10, 10), logged(11, 11))
	if p := s.Points[0]; len(s.Points) != 1 || p.Repeats != 3 || p.Totals.Runtime.Number != 11 {
		t.Errorf("got %+v", s.Points)
	}
}

func TestKilledRunIsNoSpeedup(t *testing.T) {
	killed := logged(1, 1, 1)
	killed.Rows[1].Unfinished = true
	s := study(t, scaling.Options{}, logged(10, 10), killed)
	if p := s.Points[1]; p.Speedup.Known || p.Metrics[pop.Computation].Known || !noted(s, "incomplete") {
		t.Errorf("got %+v, %q", p.Scaling, s.Notes)
	}
}

func TestSizesInNodesAreCalledSo(t *testing.T) {
	if verdict := typed(t, "nodes,time\n1,80\n8,20\n").Verdict(); !strings.HasPrefix(verdict, "Strong scaling from 1 to 8 nodes: a speed-up of 4.00") {
		t.Error(verdict)
	}
}

func TestCSVHasARowForEachRun(t *testing.T) {
	var out bytes.Buffer
	if err := typed(t, "name,ranks,threads,runtime,useful\n=a,1,1,8,8\nb,2,2,4,3\n").WriteCSV(&out); err != nil {
		t.Fatal(err)
	}
	const want = `name,source,ranks,cores,nodes,repeats,runtime,speedup,ideal_speedup,speedup_share,global,parallel,process,load_balance,communication,transfer,serialisation,thread,openmp_region,serial_region,computation,instruction,ipc,frequency,split_method
'=a,,1,1,,1,8,1,1,1,1,1,1,,,,,,,,1,,,,
b,,2,4,,1,4,2,4,0.5,0.5,0.75,,,,,,,,,0.666666667,,,,
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", out.String(), want)
	}
	if again := typed(t, want); again.Points[1].Speedup.Number != 2 {
		t.Errorf("read back, the speed-up is %v", again.Points[1].Speedup)
	}
}

func TestPageHasPlotsAndTheTable(t *testing.T) {
	var input, out bytes.Buffer
	if err := csv.NewWriter(&input).WriteAll([][]string{{"name", "ranks", "runtime", "useful"}, {pagetest.Hostile, "1", "8", "8"}, {"b", "4", "4", "3"}}); err != nil {
		t.Fatal(err)
	}
	if err := typed(t, input.String()).WriteHTML(&out); err != nil {
		t.Fatal(err)
	}
	b := pagetest.Start(t)
	b.Open(out.Bytes())
	if got := b.Texts(".chart h3"); !slices.Equal(got, []string{"Speed-up", "Runtime", "Efficiencies by size"}) {
		t.Errorf("the plots are %q", got)
	}
	if got := b.Texts("#efficiencies tbody tr:is(:nth-child(1), :nth-child(5)) td"); !slices.Equal(got, []string{"Name", pagetest.Hostile, "b", "Global efficiency", "100.0%", "50.0%"}) {
		t.Errorf("the table has %q", got)
	}
}

func TestVerdictNamesNoEstimateThatItsRangeDoesNotSupport(t *testing.T) {
	for scale, want := range map[float64]string{1: "serialisation efficiency falls", 1e-3: "communication efficiency falls"} {
		simulated := func(ranks int, milliseconds func(*sim.Process, int) float64) *profile.Summary {
			return sim.Run(ranks, sim.Memory(), sim.Synchronised(func(p *sim.Process, i int) float64 { return scale * milliseconds(p, i) })).Summary()
		}
		if got := study(t, scaling.Options{}, simulated(2, sim.Always(25)), simulated(4, sim.Alternating)).Verdict(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
