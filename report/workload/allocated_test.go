package workload_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"goipm/report/profile"
	"goipm/report/workload"
)

// step is a run of 2 ranks for an hour, which starts some hours into May, in an allocation of 8 cores.
type step struct {
	program, user, id string
	start             float64
	knowsBeginning    bool // the allocation's, at hour 0
}

func (s step) log() []byte { return s.logSeeing(8) }

func (s step) logSeeing(cores int64) []byte {
	j := job{s.program, s.user, time.May, 2, 1, 0.5}
	ranks := []*profile.Rank{j.rank(0), j.rank(1)}
	for _, r := range ranks {
		r.Allocation = &profile.Allocation{Scheduler: profile.Slurm, Hosts: 1, Cores: cores, HostCores: cores}
		if s.knowsBeginning {
			r.Allocation.Began = r.Start.Unix()
		}
		r.Start = r.Start.Add(time.Duration(s.start * float64(time.Hour)))
		r.End, r.Startup = r.Start.Add(time.Hour), 0
		r.Job.ID, r.Job.Start, r.Job.End = s.id, r.Start, r.End
	}
	return logOf(ranks...)
}

func stepsIn(t *testing.T, steps ...step) string {
	t.Helper()
	folder := t.TempDir()
	for i, s := range steps {
		save(t, folder, fmt.Sprint(i), s.log())
	}
	return folder
}

func TestAllocationCountsOnceHoweverManyStepsItHas(t *testing.T) {
	for name, c := range map[string]struct {
		steps []step
		hours float64
	}{
		"one run":                 {[]step{{"a", "al", "1", 0, false}}, 8},
		"one run, an hour late":   {[]step{{"a", "al", "1", 1, true}}, 16},
		"side by side":            {[]step{{"a", "al", "1", 0.5, false}, {"b", "al", "1", 0, false}, {"a", "al", "1", 0.25, false}}, 12},
		"in turn, with a pause":   {[]step{{"a", "al", "1", 3, true}, {"b", "al", "1", 0, true}}, 32},
		"perhaps queued again":    {[]step{{"a", "al", "1", 3, false}, {"b", "al", "1", 0, false}}, 16},
		"two jobs":                {[]step{{"a", "al", "1", 0, true}, {"a", "al", "2", 0, true}}, 16},
		"two users with one ID":   {[]step{{"a", "al", "1", 0, true}, {"a", "bo", "1", 0, true}}, 16},
		"an impossible beginning": {[]step{{"a", "al", "1", 24 * 400, true}}, 8},
	} {
		s := scan(t, stepsIn(t, c.steps...), workload.Options{})
		var ofApplications float64
		for _, g := range s.Applications {
			ofApplications += g.Allocated.CoreHours
		}
		if got := s.Total.Allocated; math.Abs(got.CoreHours-c.hours)+math.Abs(ofApplications-c.hours) > 1e-6 || got.Used != 2*float64(len(c.steps)) {
			t.Errorf("%s: got %+v and %v over the applications, want %v hours", name, got, ofApplications, c.hours)
		}
	}
}

func TestStepsThatSeeDifferentCoresShareOneAllocation(t *testing.T) {
	folder := stepsIn(t, step{"a", "al", "1", 1, true})
	save(t, folder, "before", step{"b", "al", "1", 0, true}.logSeeing(4))
	save(t, folder, "after", step{"b", "al", "1", 2, true}.logSeeing(2))
	if got := scan(t, folder, workload.Options{}).Total.Allocated.CoreHours; math.Abs(got-(8*2+2)) > 1e-6 {
		t.Errorf("got %v hours, want 8 cores for two hours and 2 for the third", got)
	}
}

func TestCopiesDoNotRaiseTheShareThatWasUsed(t *testing.T) {
	a, b := step{"a", "al", "1", 0, true}, step{"b", "al", "1", 1, true}
	if got := scan(t, stepsIn(t, a, b, a, b), workload.Options{}).Total.Allocated; math.Abs(got.CoreHours-32) > 1e-6 || got.Used != 8 {
		t.Errorf("got %+v, want 8 of 32 hours, a quarter as in each log", got)
	}
}

func TestStepKeepsItsShareUnderAFilterAndAcrossFolders(t *testing.T) {
	s := filtered(t, stepsIn(t, step{"a", "al", "1", 0, true}), "", workload.Choice{Programs: []string{"a"}})
	if err := s.Scan(t.Context(), stepsIn(t, step{"b", "al", "1", 0, true}), workload.Options{}); err != nil || s.Total.Allocated.CoreHours != 4 {
		t.Errorf("got %+v; %v", s.Total.Allocated, err)
	}
}

func TestLogsWithoutAnAllocationAreNotMeasured(t *testing.T) {
	folder := stepsIn(t, step{"a", "al", "1", 0, true})
	save(t, folder, "old", job{"b", "bo", time.May, 2, 3, 0.5}.log())
	var out strings.Builder
	if err := scan(t, folder, workload.Options{}).WriteText(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"Those whose logs tell their allocation were given 8.00 core hours, and used 25.0% of them.",
		"al 1 2.00 25.0% 8.00 25.0% 1.00", "bo 1 6.00 75.0% not measured not measured 3.00", "allocation covers 25.0%", "Allocation not measured: 1 log.",
	} {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("the text lacks %q:\n%s", want, out.String())
		}
	}
}
