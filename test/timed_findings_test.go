package test

import (
	"slices"
	"testing"

	"goipm/report/findings"
	"goipm/test/harness"
)

type timedFinding struct {
	Kind, Evidence string
	Ranks          []int
	Severity       float64
	From, To       float64
	Times          int
	Written        int64   `json:"bytes_written"`
	Full           float64 `json:"limit_reached_seconds"`
	Cause          struct{ Function, Reason string }
}

func TestTheMainLoopAloneKeepsItsMemoryGrowthAndLimit(t *testing.T) {
	mpi := harness.OpenMPI()
	log := harness.Profiled(t, mpi.Launch(2, mpi.Build(t, "timed_faults.c"), "memory_growth", "fault")).Log()
	var part struct{ Findings []timedFinding }
	harness.Parse(t, "--phase", "loop", log).Decode(t, &part)
	if !slices.ContainsFunc(part.Findings, func(f timedFinding) bool { return f.Kind == "memory_growth" && f.Full > f.To }) {
		t.Errorf("got %+v", part.Findings)
	}
}

func TestEachFaultWithATimeIsFoundAndItsCureIsNot(t *testing.T) {
	mpi := harness.OpenMPI()
	for _, c := range []struct {
		kind, routine string
		rank          int
		holds         func(f timedFinding, wall float64) bool
	}{
		{"serial_setup", "make_mesh", 0, func(f timedFinding, _ float64) bool { return f.From < 0.2 && f.To > 0.6 && f.To < 1 }},
		{"recurring_stall", "checkpoint", 0, func(f timedFinding, _ float64) bool { return f.Times == 4 && f.Written > 2<<20 }},
		{"growing_imbalance", "", 1, func(f timedFinding, wall float64) bool { return f.From < wall/2 && f.To > 0.9*wall }},
		{"slow_spell", "", 1, func(f timedFinding, wall float64) bool { return f.From > 0.15 && f.To < wall-0.15 && f.To-f.From > 0.6 }},
		{"memory_growth", "", 1, func(f timedFinding, wall float64) bool { return f.Severity == 0 && f.Full > wall }},
	} {
		t.Run(c.kind, func(t *testing.T) {
			run := func(variant string) (found *timedFinding, report *harness.Report, delayed float64) {
				report, own := reportAndOwn(harness.Profiled(t, mpi.Launch(2, mpi.Build(t, "timed_faults.c"), c.kind, variant)))
				var all struct{ Findings []timedFinding }
				report.Decode(t, &all)
				if i := slices.IndexFunc(all.Findings, func(f timedFinding) bool { return f.Kind == c.kind }); i >= 0 {
					found = &all.Findings[i]
				}
				return found, report, delayedShare(own)
			}
			f, report, delayed := run("fault")
			switch {
			case f != nil && slices.Equal(f.Ranks, []int{c.rank}) && c.holds(*f, report.Wallclock):
				if f.Cause.Function != c.routine && (f.Cause.Function != "" || f.Cause.Reason == "") {
					t.Errorf("got %+v, want %q or the reason why no routine is named", f.Cause, c.routine)
				}
			// A delay that is a finding itself can shift the fault's edges or take its loss. The report must then name the one or the other.
			case c.kind == "memory_growth" || delayed < findings.Threshold || !blamesCPUs(report) && (f == nil || !slices.Contains(f.Ranks, c.rank)):
				t.Errorf("got %+v among %+v; the machine took %.2f of the run", f, report.Findings, delayed)
			}
			if f, _, delayed := run("cured"); f != nil && (f.Severity > delayed || f.Severity == 0) {
				t.Errorf("cured: got %+v; the machine took %.2f of the run", f, delayed)
			}
		})
	}
}
