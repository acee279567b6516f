package main

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goipm/record/event"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	tt "goipm/report/replay/trace/tracetest"
	"goipm/report/xmllog"
)

// phasedLog writes a run of 16 s. The last rank works alone for 4 s. Then come two loops in which all work for 90% of the time:
// one until 14 s, and one from 15 s on. change may be nil.
func phasedLog(t *testing.T, size int, change func(*profile.Rank)) string {
	t.Helper()
	job := profiletest.Job(size)
	log := xmllog.AppendHeader(nil, &job)
	for rank := range size {
		r := profiletest.Working(rank, size, 16, func(at profile.Seconds) float64 {
			if at >= 4 {
				return 0.9
			}
			return float64((rank + 1) / size)
		})
		r.Loops = &profile.Loops{List: []profile.MainLoop{{From: 4, To: 14, Iterations: 100}, {From: 15, To: 16, Iterations: 20}}}
		if change != nil {
			change(r)
		}
		log = xmllog.AppendRank(log, r, false)
	}
	path := filepath.Join(t.TempDir(), "app.ipm.xml")
	if err := os.WriteFile(path, xmllog.AppendFooter(log, nil), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

type partReport struct {
	Wallclock float64
	Verdict   string
	Warnings  []string
	POP       struct{ Multiplicative map[string]*float64 }
	Part      struct {
		Phase    string
		From, To float64
		Traced   bool
		Whole    []string `json:"whole_run"`
	}
	Intervals []struct{ From, To, Parallel float64 }
	Calls     []struct{ Count, Seconds, Share float64 }
	Findings  []struct{ Ranks []int }
}

func parsePart(t *testing.T, stdin string, arguments ...string) (r partReport) {
	t.Helper()
	got := commandLine(stdin, append([]string{"parse", "--format", "json"}, arguments...)...)
	if err := json.Unmarshal([]byte(got.stdout), &r); got.status != 0 || err != nil {
		t.Fatalf("%v: %v, %s", arguments, err, got.stderr)
	}
	return r
}

// about allows for the rounding of intervals in a log.
func about(got, want float64) bool { return math.Abs(got-want) < 0.002 }

func TestAPartHasItsOwnEfficienciesAlsoFromAPipeAndInALargeJob(t *testing.T) {
	for _, size := range []int{2, profile.MaxSeries + 72} {
		log := contentOf(t, phasedLog(t, size, nil))
		for options, want := range map[string]struct{ from, to, parallel float64 }{
			"--phase loop": {4, 14, 0.9}, "--phase loop:2": {15, 16, 0.9}, "--phase setup": {0, 4, 1 / float64(size)},
			"--to 1400ms": {0, 1.4, 1 / float64(size)}, "--from 5.3": {5.3, 16, 0.9}, "--from 2s --to 1h30m": {2, 16, (2/float64(size) + 10.8) / 14},
		} {
			r := parsePart(t, log, append(strings.Fields(options), "-")...)
			if parallel := *r.POP.Multiplicative["parallel"]; !about(parallel, want.parallel) || !about(r.Wallclock, want.to-want.from) || r.Part.From != want.from {
				t.Errorf("%d ranks, %s: got %v in %v s from %v, want %+v", size, options, parallel, r.Wallclock, r.Part.From, want)
			}
			if first, last := r.Intervals[0], r.Intervals[len(r.Intervals)-1]; first.To <= want.from || first.From > want.from || last.From >= want.to || last.To < want.to {
				t.Errorf("%d ranks, %s: the intervals run from %v to %v", size, options, first, last)
			}
		}
	}
}

func TestWithoutATraceCallsStayThoseOfTheWholeRunAndSaySo(t *testing.T) {
	log := phasedLog(t, 2, nil)
	whole, setup := parsePart(t, "", log), parsePart(t, "", "--phase", "setup", log)
	if !slices.Equal(setup.Calls, whole.Calls) || !slices.Contains(setup.Part.Whole, "calls") || slices.Contains(setup.Part.Whole, "pop") {
		t.Errorf("got the calls %v against %v, and %v are said to be of the whole run", setup.Calls, whole.Calls, setup.Part.Whole)
	}
	if !strings.HasPrefix(setup.Verdict, "Set-up 1 spent 50%") || len(setup.Findings) != 1 || !slices.Equal(setup.Findings[0].Ranks, []int{1}) {
		t.Errorf("got %q and %v", setup.Verdict, setup.Findings)
	}
	for _, format := range []string{"text", "csv", "html"} {
		got := commandLine("", "parse", "--full", "--format", format, "--phase", "loop", "-o", "-", log)
		if !strings.Contains(got.stdout, "is of the whole run, and not of the part") || !strings.Contains(got.stdout, "This report is of main loop 1") {
			t.Errorf("%s does not say what it is of: %s", format, got.stderr)
		}
	}
	if got := commandLine("", "parse", "--phase", "loop:2", log); !strings.HasSuffix(got.stdout, "app.loop-2.ipm.html\n") {
		t.Errorf("the page of a part is %q", got.stdout)
	}
}

func TestWithATraceCallsFollowThePart(t *testing.T) {
	job := tt.New(2, 16)
	job[0].Call("MPI_Allreduce", 0, 4, tt.Joins(tt.World, event.NoPeer, 8, 0))
	job[1].Call("MPI_Allreduce", 4, 4, tt.Joins(tt.World, event.NoPeer, 8, 0))
	for second := 5.0; second <= 16; second++ {
		for _, thread := range job {
			thread.Call("MPI_Allreduce", second-0.1, second, tt.Joins(tt.World, event.NoPeer, 8, 0))
		}
	}
	folder, _ := job.Write(t)
	log := phasedLog(t, 2, func(r *profile.Rank) { r.Journal = folder })
	r := parsePart(t, "", "--from", "4.5s", "--to", "9.5s", log)
	if !r.Part.Traced || len(r.Calls) != 1 || r.Calls[0].Count != 10 || !about(r.Calls[0].Share, 0.1) || slices.Contains(r.Part.Whole, "calls") {
		t.Fatalf("got %+v, %+v and the warnings %v", r.Part, r.Calls, r.Warnings)
	}
	if transfer := r.POP.Multiplicative["transfer"]; transfer == nil || !about(*transfer, 0.9) {
		t.Errorf("got the transfer efficiency %v", transfer)
	}
	for _, format := range []string{"text", "csv", "html", "cube", "perfetto", "dot"} {
		if got := commandLine("", "parse", "--format", format, "--phase", "loop", "-o", "-", log); got.status != 0 {
			t.Errorf("%s: %s", format, got.stderr)
		}
	}
}

func TestAPartOfAKilledJobHasOnlyItsOwnShareOfAPendingCall(t *testing.T) {
	log := phasedLog(t, 2, func(r *profile.Rank) {
		if r.Unfinished = true; r.Rank == 0 {
			r.Pending = []profile.Pending{{Call: "MPI_Recv", For: 0.05}}
		}
	})
	for options, stopped := range map[string]bool{"--phase loop": false, "--from 15s": true} {
		r := parsePart(t, "", append(strings.Fields(options), log)...)
		unfinished := slices.ContainsFunc(r.Warnings, func(w string) bool { return strings.Contains(w, "did not run to its end") })
		if !about(*r.POP.Multiplicative["parallel"], 0.9) || strings.Contains(r.Verdict, "inside MPI_Recv") != stopped || !unfinished {
			t.Errorf("%s: got %v, %q and the warnings %q", options, *r.POP.Multiplicative["parallel"], r.Verdict, r.Warnings)
		}
	}
}

func TestATraceThatEndsEarlyServesOnlyThePartsThatItHolds(t *testing.T) {
	job := tt.New(2, 16)
	for _, thread := range job {
		for second := 5.0; second <= 9; second++ {
			thread.Call("MPI_Allreduce", second-0.1, second, tt.Joins(tt.World, event.NoPeer, 8, 0))
		}
		thread.About.Closed = 0
	}
	folder, _ := job.Write(t)
	log := phasedLog(t, 2, func(r *profile.Rank) { r.Journal = folder })
	if r := parsePart(t, "", "--from", "4.5s", "--to", "8.5s", log); !r.Part.Traced || len(r.Calls) != 1 || r.Calls[0].Count != 8 {
		t.Errorf("within the trace: got %+v, %+v and the warnings %q", r.Part, r.Calls, r.Warnings)
	}
	r := parsePart(t, "", "--phase", "loop", log)
	said := slices.ContainsFunc(r.Warnings, func(w string) bool { return strings.Contains(w, "does not hold all of it") })
	if r.Part.Traced || !said || !slices.Contains(r.Part.Whole, "calls") || !about(*r.POP.Multiplicative["parallel"], 0.9) {
		t.Errorf("beyond the trace: got %+v and the warnings %q", r.Part, r.Warnings)
	}
}

func TestTheBannerLeavesOutAPhaseThatTookNoTime(t *testing.T) {
	if got := commandLine("", "parse", "--format", "text", phasedLog(t, 2, nil)); !strings.Contains(got.stdout, ": set-up 5.00 s, 2 loops 11.00 s (120 iterations)\n") {
		t.Error(got.stdout)
	}
}

func TestCheckCompareAndScalingTakeThePart(t *testing.T) {
	two, four := phasedLog(t, 2, nil), phasedLog(t, 4, nil)
	if whole, loop := commandLine("", "check", "--min", "parallel=0.89", two), commandLine("", "check", "--min", "parallel=0.89", "--phase", "loop", two); whole.status == 0 || loop.status != 0 {
		t.Errorf("got %v for the run and %v for its loop", whole, loop)
	}
	for _, command := range []string{"compare", "scaling"} {
		got := commandLine("", command, "--phase", "loop", two, four)
		if !strings.Contains(got.stdout, "10.0 s") || strings.Contains(got.stdout, "16.0 s") || !strings.Contains(got.stdout, "main loop 1 of each run") {
			t.Errorf("%s: got %v", command, got)
		}
	}
}

func TestAPartThatCannotBeCutIsAnError(t *testing.T) {
	log, old := phasedLog(t, 2, nil), stencilLog(t, 2)
	loopless := phasedLog(t, 2, func(r *profile.Rank) { r.Loops.List = nil })
	for _, c := range []struct{ options, log, want string }{
		{"--phase loop", loopless, "no main loop was found"},
		{"--to 1s", old, "the log has no profile over time"},
		{"--phase end", log, "it has setup:1, loop:1, setup:2, loop:2"},
		{"--phase loop:3", log, "no phase loop:3"},
		{"--phase loop:0", log, "counted from 1"},
		{"--phase main", log, "the phases are setup, loop and end"},
		{"--from 1m", log, "the run ends at 16.0 s"},
		{"--from 5s --to 2s", log, "must end after it starts"},
		{"--from -1s", log, "write a time"},
		{"--to NaN", log, "write a time"},
		{"--phase loop --to 5s", log, "give one"},
		{"--phase loop --format pprof", log, "always of the whole run"},
		{"--phase loop --format cube", log, "needs a trace"},
	} {
		got := commandLine("", append(append([]string{"parse"}, strings.Fields(c.options)...), c.log)...)
		if got.status == 0 || !strings.Contains(got.stderr, c.want) {
			t.Errorf("%s: got %v, want %q", c.options, got, c.want)
		}
	}
}
