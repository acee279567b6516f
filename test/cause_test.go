package test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

func TestTheRoutineThatOneRankRunsIsNamed(t *testing.T) {
	type frame struct{ Function, File string }
	type finding struct {
		Kind  string
		Ranks []int
		Gain  float64 `json:"gain_seconds"`
		Cause *struct {
			frame
			Frames  []frame
			Seconds float64
		}
	}
	mpi := harness.OpenMPI()
	run := harness.Profiled(t, mpi.Launch(2, mpi.Build(t, "extra_routine.c")), "IPM_SAMPLE=1000")
	var got struct{ Findings []finding }
	run.Report().Decode(t, &got)
	own := run.Own()
	banner := strings.Join(strings.Fields(strings.ReplaceAll(run.Stdout, "#", " ")), " ")

	// However busy the machine is, no other routine may be named, and the loss is the routine's or the machine's.
	for _, f := range got.Findings {
		if f.Cause != nil && f.Cause.Function != "" && f.Cause.Function != "refine" {
			t.Errorf("%s blames %+v", f.Kind, f.Cause)
		}
	}
	i := slices.IndexFunc(got.Findings, func(f finding) bool { return f.Kind == "load_imbalance" })
	if i < 0 {
		// The routine loses 43% of a quiet run, and a finding needs 5%.
		shared := slices.ContainsFunc(got.Findings, func(f finding) bool { return f.Kind == "shared_cpus" || f.Kind == "oversubscribed" })
		if !shared || delayedShare(own) < 0.5 {
			t.Errorf("the machine took %.2f of the run, and there is no load imbalance:\n%s", delayedShare(own), run.Stdout)
		}
		return
	}
	f := got.Findings[i]
	if f.Cause == nil || f.Cause.Function != "refine" || !strings.HasSuffix(f.Cause.File, "extra_routine.c") || !slices.Equal(f.Ranks, []int{1}) ||
		len(f.Cause.Frames) != 3 || f.Cause.Frames[1].Function != "extra_routine" {
		t.Fatalf("got %+v with %+v:\n%s", f, f.Cause, run.Stdout)
	}
	spent, slack := own.Max("refine"), 0.2*own.Max("refine")+own.Max("queued")
	if math.Abs(f.Cause.Seconds-spent) > slack || f.Gain <= 0 || math.Abs(f.Gain-spent/2) > slack/2 {
		t.Errorf("refine took %g s, but is given %g s and a gain of %g s", spent, f.Cause.Seconds, f.Gain)
	}
	// The job reads symbols for a limited time, which a busy machine may take from it.
	if !strings.Contains(banner, "more in refine (extra_routine.c:") && (delayedShare(own) < 0.2 || !strings.Contains(banner, "refine") && !strings.Contains(banner, "the samples lack names")) {
		t.Errorf("the banner does not name refine:\n%s", run.Stdout)
	}
}
