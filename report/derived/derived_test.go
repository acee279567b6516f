package derived

import (
	"math"
	"slices"
	"testing"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
)

func counted(change func(*profile.Counters)) *profile.Summary {
	r := profiletest.Counted()
	change(r.Counters)
	var s profile.Summary
	s.Add(r)
	return &s
}

func near(v profile.Value, want float64) bool { return v.Known && math.Abs(v.Number-want) < 1e-9 }

func TestFiguresLeaveOutSpinning(t *testing.T) {
	s := counted(func(*profile.Counters) {})
	for path, want := range map[string]map[string]float64{
		profile.WholeRun: {"ipc": 24.0 / 18, "cpi": 0.75, "frequency_ghz": 2, "branch_miss_rate": 0.02, "gflops": 4.2},
		"stream":         {"ipc": 0.5, "cpi": 2, "frequency_ghz": 2, "branch_miss_rate": 0.01, "gflops": 0.5},
	} {
		for _, figure := range Figures(s, path) {
			value, wanted := want[figure.Key]
			if figure.Wanted != wanted || figure.Known != wanted || figure.Estimate || wanted && !near(figure.Value, value) {
				t.Errorf("%q: got %+v, want %g", path, figure, value)
			}
		}
	}
	if ipc := Figures(s, profile.NoRegion)[0]; ipc.Known {
		t.Errorf("a region that only spins has the IPC %+v", ipc)
	}
	if joules, watts := Energy(s); !near(joules, 1500) || !near(watts, 150) {
		t.Errorf("got %+v and %+v", joules, watts)
	}
}

// Of 20e9 cycles, stream would save 8e9 - 4e9/4 and dense 10e9 - 20e9/4.
func TestTheRegionWithMostToGainIsNotTheLongest(t *testing.T) {
	for width, estimate := range map[int]bool{4: false, 0: true} {
		gains := Ranking(counted(func(c *profile.Counters) { c.Width = width }))
		if len(gains) != 3 || gains[0].Path != "stream" || !near(gains[0].Margin, 0.35) || !near(gains[0].Share, 0.4) ||
			gains[1].Path != "dense" || !near(gains[1].Margin, 0.25) || gains[0].Margin.Estimate != estimate {
			t.Errorf("width %d: got %+v", width, gains)
		}
	}
}

func TestWithoutAPMURegionsGoByCPUTime(t *testing.T) {
	gains := Ranking(counted(func(c *profile.Counters) {
		c.Counts = slices.DeleteFunc(c.Counts, func(count profile.Count) bool { return count.Event != "task-clock" })
		c.Absent = []profile.AbsentEvent{{Event: "cycles", Reason: "no PMU"}}
	}))
	if gains[0].Path != "dense" || !near(gains[0].Share, 0.5) || gains[0].Margin != profile.NotMeasured("no PMU") {
		t.Errorf("got %+v", gains)
	}
}

func TestMissRatesAreTitledForTheCacheThatWasCounted(t *testing.T) {
	for _, c := range []struct {
		misses, accesses, key, title string
		notes                        int
	}{
		{"cache-misses", "cache-references", "cache_miss_rate", "Cache misses", 0},
		{"L2-misses", "L2-references", "cache_miss_rate", "L2 misses", 1},
		{"PAPI_L2_DCM", "PAPI_L2_DCA", "cache_miss_rate", "L2 data misses", 1},
		{"L1-dcache-load-misses", "L1-dcache-loads", "l1_miss_rate", "L1 load misses", 0},
		{"L1-dcache-misses", "L1-dcache-accesses", "l1_miss_rate", "L1 data misses", 0},
		{"L1-dcache-load-misses", "L1-dcache-accesses", "l1_miss_rate", "L1 data misses", 0},
		{"PAPI_L1_DCM", "PAPI_L1_DCA", "l1_miss_rate", "L1 data misses", 0},
	} {
		s := counted(func(counters *profile.Counters) {
			counters.Counts = []profile.Count{{Event: c.misses, Total: 5, Useful: 5, Split: true}, {Event: c.accesses, Total: 20, Useful: 20, Split: true}}
		})
		got := Wanted(s, profile.WholeRun)
		if len(got) != 1 || got[0].Key != c.key || got[0].Title != c.title || !near(got[0].Value, 0.25) || len(Notes(s)) != c.notes {
			t.Errorf("%+v: got %+v with the notes %q", c, got, Notes(s))
		}
	}
}

func TestOnlyAProgramWithoutMPIIsCountedLate(t *testing.T) {
	for noMPI, notes := range map[bool]int{false: 0, true: 1} {
		r := profiletest.Counted()
		r.Job.NoMPI, r.Counters.Late = noMPI, 1
		var s profile.Summary
		s.Add(r)
		if total, _ := s.Counters.Count(profile.WholeRun, "cycles"); total.Estimate != noMPI || len(Notes(&s)) != notes {
			t.Errorf("without MPI %v: got %+v with the notes %q", noMPI, total, Notes(&s))
		}
	}
}

func TestCaveatsReachTheFigures(t *testing.T) {
	s := counted(func(c *profile.Counters) {
		for i := range c.Counts {
			count := &c.Counts[i]
			count.UserOnly, count.Scaled = count.Event != "task-clock", count.Event == "branches"
		}
	})
	for _, figure := range Wanted(s, profile.WholeRun) {
		if want := figure.Key == "frequency_ghz" || figure.Key == "branch_miss_rate"; figure.Estimate != want {
			t.Errorf("got %+v", figure)
		}
	}
	if marks := Marks(s, "branches"); !slices.Equal(marks, []string{"scaled", "user mode"}) || len(Notes(s)) != 2 {
		t.Errorf("got the marks %q and the notes %q", marks, Notes(s))
	}
}
