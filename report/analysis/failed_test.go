package analysis_test

import (
	"bytes"
	"slices"
	"testing"

	"goipm/report/analysis"
	"goipm/report/hotspots"
	"goipm/report/load"
	"goipm/report/pop"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/xmllog"
)

func TestAModuleThatFailedOnOneRankLeavesItsFiguresNotMeasured(t *testing.T) {
	const reason = " module failed on rank 1"
	for module, c := range map[string]struct {
		figure func(*analysis.Report) profile.Value
		reason string
	}{
		"mpi":     {func(r *analysis.Report) profile.Value { return r.POP.Additive[pop.LoadBalance] }, reason},
		"openmp":  {func(r *analysis.Report) profile.Value { return r.POP.Additive[pop.Thread] }, reason},
		"posixio": {func(r *analysis.Report) profile.Value { return r.POP.FileIO }, reason},
		"sampler": {func(r *analysis.Report) profile.Value { return profile.NotMeasured(hotspots.Absent(r.Summary)) }, reason},
		"counters": {func(r *analysis.Report) profile.Value {
			total, _ := r.Summary.Counters.Count(profile.WholeRun, "cycles")
			return total
		}, " module failed on 1 rank"},
	} {
		ranks := make([]*profile.Rank, 3)
		for i := range ranks {
			ranks[i] = profiletest.Counted()
			ranks[i].Rank, ranks[i].Job.Size, ranks[i].FileIO = i, len(ranks), 1
		}
		ranks[1].Failed = []string{module}
		log := xmllog.AppendHeader(nil, &ranks[0].Job)
		for _, r := range ranks {
			log = xmllog.AppendRank(log, r, false)
		}
		read, err := load.Summary([]string{load.Stdin}, load.Options{Stdin: bytes.NewReader(xmllog.AppendFooter(log, nil))})
		if err != nil {
			t.Fatal(err)
		}
		merged := profiletest.Summarise(ranks[2])
		merged.Merge(profiletest.Summarise(ranks[:2]...))
		for way, s := range map[string]*profile.Summary{"from the log": read, "merged in the job": merged} {
			if got, want := c.figure(analysis.Analyse(s, nil)), profile.NotMeasured("the "+module+c.reason); got != want {
				t.Errorf("%s, %s: got %+v, want %+v", module, way, got, want)
			}
			if want := "the " + module + reason + ", so its figures are not measured"; !slices.Contains(s.Notes(), want) {
				t.Errorf("%s, %s: the notes are %q", module, way, s.Notes())
			}
		}
		if len(ranks[1].Entries) == 0 || len(ranks[1].Regions[0].Calls) == 0 || ranks[1].Counters == nil {
			t.Errorf("%s: summarising changed the rank", module)
		}
	}
}

// Rank 1 lacks its time in MPI, which would read as its having more work.
func TestAFailedMPIModuleGivesNoAdvice(t *testing.T) {
	ranks := []*profile.Rank{profiletest.Stencil(0, 2), profiletest.Stencil(1, 2)}
	ranks[1].MPI, ranks[1].Failed = 0, []string{"mpi"}
	r := analysis.Analyse(profiletest.Summarise(ranks...), nil)
	if len(r.Findings) > 0 || len(r.Clusters) > 0 || len(r.Waits.Sites) > 0 {
		t.Errorf("there are findings %v, clusters %v or waits %v", r.Findings, r.Clusters, r.Waits.Sites)
	}
	if got, want := r.Verdict(), "The job's efficiency is not measured: the mpi module failed on rank 1."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFailureInALogOfTheFirstReleaseIsKnownByItsWarning(t *testing.T) {
	for _, warning := range []string{
		"the mpi module failed, and its figures are missing", "the mpi module failed, and its figures may be missing: index out of range",
	} {
		r := profiletest.Rank(0, 1, 10)
		r.Warnings = []string{warning}
		log := xmllog.AppendFooter(xmllog.AppendRank(xmllog.AppendHeader(nil, &r.Job), r, false), nil)
		report, err := load.Report([]string{load.Stdin}, load.Options{Stdin: bytes.NewReader(log)})
		if err != nil {
			t.Fatal(err)
		}
		if got := report.POP.Additive[pop.Parallel]; got != profile.NotMeasured("the mpi module failed on rank 0") {
			t.Errorf("after %q the efficiency is %+v", warning, got)
		}
	}
}
