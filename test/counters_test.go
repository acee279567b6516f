package test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"goipm/internal/perfevent"
	"goipm/test/harness"
)

func countedCase(t testing.TB, mpi harness.MPI, arguments ...string) []string {
	t.Helper()
	return mpi.Launch(2, append([]string{mpi.Build(t, "counted.c", "-fopenmp")}, arguments...)...)
}

func needPerfEvents(t testing.TB) perfevent.Status {
	t.Helper()
	status := perfevent.Check()
	if status.Software != nil {
		harness.Missing(t, fmt.Sprintf("perf_event_open (%v)", status.Software))
	}
	return status
}

// withoutPrivileges makes root an ordinary user to the kernel's counters.
func withoutPrivileges(command []string) []string {
	if os.Getuid() != 0 {
		return command
	}
	return append([]string{"setpriv", "--bounding-set=-perfmon,-sys_admin,-ipc_lock", "--inh-caps=-all"}, command...)
}

type countedFigure struct {
	Value       *float64
	Estimated   bool
	NotMeasured string `json:"not_measured"`
}

type countedRun struct {
	Events map[string]struct {
		Total, Useful countedFigure
		Marks         []string
	}
	Figures map[string]countedFigure
	Notes   []string
}

func computationOf(t testing.TB, report *harness.Report) countedRun {
	t.Helper()
	var all struct{ Computation countedRun }
	report.Decode(t, &all)
	return all.Computation
}

func TestPageFaultsAreCountedByRegion(t *testing.T) {
	needPerfEvents(t)
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		// The sampler touches some 60 pages for its first sample, in the region that this fell in.
		run := harness.Profiled(t, countedCase(t, mpi, "regions"), "IPM_NESTED_REGIONS=1", "IPM_SAMPLE=0")
		report := run.Report()
		harness.WantNear(t, report.Region(t, "inner").Counters, 80, map[string]float64{"page-faults": 2 * 100 * 40})
		harness.WantNear(t, report.Region(t, "outer").Counters, 200, map[string]float64{"page-faults": 2 * 100 * 50})
		if run.Stderr != "" {
			t.Errorf("the default events have something to say: %s", run.Stderr)
		}
	})
}

func TestAnOrdinaryUserCountsUserModeAndContextSwitches(t *testing.T) {
	needPerfEvents(t)
	run := harness.Profiled(t, withoutPrivileges(countedCase(t, harness.OpenMPI(), "regions")))
	report := run.Report()
	harness.WantNear(t, report.Region(t, "outer").Counters, 200, map[string]float64{"page-faults": 2 * 100 * 50})
	switches := run.Own().Sum("switches")
	harness.WantNear(t, report.Region(t, "naps").Counters, 0.1*switches, map[string]float64{"context-switches": switches})
	level, err := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	if err != nil {
		t.Fatal(err)
	}
	events, restricted := computationOf(t, report).Events, strings.TrimSpace(string(level)) == "2"
	if marked := len(events["page-faults"].Marks) > 0; marked != restricted || (events["cpu-migrations"].Total.Value == nil) != restricted {
		t.Errorf("at perf_event_paranoid %s: got %+v", level, events)
	}
}

// usefulOverOwn returns the report's useful CPU time over the program's own.
func usefulOverOwn(t testing.TB, run *harness.Run) float64 {
	t.Helper()
	clock := computationOf(t, run.Report()).Events["task-clock"]
	if clock.Useful.Value == nil {
		t.Fatalf("the useful time is not measured: %+v", clock)
	}
	return *clock.Useful.Value / 1e9 / run.Own().Sum("useful")
}

func TestSpinningInMPIIsNotUseful(t *testing.T) {
	needPerfEvents(t)
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		if ratio := usefulOverOwn(t, harness.Profiled(t, countedCase(t, mpi, "waits"))); math.Abs(ratio-1) > 0.1 {
			t.Errorf("the useful CPU time is %.3f of what the program measured", ratio)
		}
	})
}

// How good the estimate is depends on the machine: package counters tests it on a model, and the benchmark here.
func TestTheSplitOfBriefCallsIsAnEstimate(t *testing.T) {
	needPerfEvents(t)
	events := computationOf(t, harness.Profiled(t, countedCase(t, harness.OpenMPI(), "brief_calls", "4")).Report()).Events
	if e := events["task-clock"]; e.Useful.Value == nil || e.Total.Estimated || !e.Useful.Estimated || *e.Useful.Value <= 0 || *e.Useful.Value >= *e.Total.Value {
		t.Errorf("want an exact total, and a part of it as an estimate: %+v", e)
	}
	const touched = 2 * (5000*4 + 512)
	harness.WantNear(t, map[string]*float64{"page-faults": events["page-faults"].Total.Value}, 0.02*touched, map[string]float64{"page-faults": touched})
}

// BenchmarkSplitOfBriefCalls reports the estimate of useful CPU time over the truth. A preemption during readings skews it.
func BenchmarkSplitOfBriefCalls(b *testing.B) {
	needPerfEvents(b)
	var ratios []float64
	for b.Loop() {
		for range 7 {
			ratios = append(ratios, usefulOverOwn(b, harness.Profiled(b, countedCase(b, harness.OpenMPI(), "brief_calls"))))
		}
	}
	slices.Sort(ratios)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ratios[len(ratios)/2], "estimate/truth")
}

func TestThreadsAreCountedInTheMainThreadsRegion(t *testing.T) {
	needPerfEvents(t)
	report := harness.Profiled(t, countedCase(t, harness.MPICH(), "team", "4")).Report()
	harness.WantNear(t, report.Region(t, "team").Counters, 300, map[string]float64{"page-faults": 2 * 4 * 1000})
}

func TestThreadsThatHaveEndedAreCounted(t *testing.T) {
	needPerfEvents(t)
	report := harness.Profiled(t, countedCase(t, harness.MPICH(), "brief_threads")).Report()
	harness.WantNear(t, report.Region(t, "threads").Counters, 1500, map[string]float64{"page-faults": 2 * 20 * 500})
}

func TestManyThreadsLeaveTheProgramItsDescriptors(t *testing.T) {
	needPerfEvents(t)
	const limit = 128
	command := append([]string{"prlimit", "--nofile=" + strconv.Itoa(limit)}, countedCase(t, harness.MPICH(), "team", "64")...)
	var bare, profiled int
	run := harness.Profiled(t, command).Succeeded()
	for count, text := range map[*int]string{&bare: harness.Bare(t, command).Succeeded().Stdout, &profiled: run.Stdout} {
		if _, err := fmt.Sscanf(text, "opened %d", count); err != nil {
			t.Fatalf("%v in %s", err, text)
		}
	}
	if profiled < bare-limit/4-2 {
		t.Errorf("the program could open %d files, and %d without the profiler", profiled, bare)
	}
	if report := run.Report(); report.Counters["page-faults"] != nil || !strings.Contains(strings.Join(report.Warnings, " "), "ulimit -n") {
		t.Errorf("half of the threads had no counters, and yet: %v, with the warnings %q", report.Counters, report.Warnings)
	}
}

func TestADescriptorThatTheProgramTookIsLeftAlone(t *testing.T) {
	needPerfEvents(t)
	report := harness.Profiled(t, countedCase(t, harness.OpenMPI(), "takes_descriptors")).Report()
	harness.WantNear(t, report.Region(t, "after").Counters, 100, map[string]float64{"page-faults": 2 * 5000})
	if !strings.Contains(strings.Join(report.Warnings, " "), "closed the descriptors") {
		t.Errorf("got the warnings %q", report.Warnings)
	}
}

func TestAnUnknownEventGetsOneLineAndTheRestAreCounted(t *testing.T) {
	needPerfEvents(t)
	run := harness.Profiled(t, countedCase(t, harness.OpenMPI(), "regions"), "IPM_HPM=faults,instrucions")
	if counters := run.Report().Counters; len(counters) != 1 || counters["page-faults"] == nil {
		t.Errorf("got %v", counters)
	}
	if line := run.Stderr; strings.Count(line, "\n") != 1 || !strings.Contains(line, `"instrucions"`) || !strings.Contains(line, "instructions") {
		t.Errorf("got on stderr: %s", line)
	}
}

func TestLibpfmsNamesAreCounted(t *testing.T) {
	needPerfEvents(t)
	const name = "perf::PERF_COUNT_SW_PAGE_FAULTS"
	run := harness.Profiled(t, countedCase(t, harness.OpenMPI(), "regions"), "IPM_HPM="+name)
	if strings.Contains(run.Stderr, "libpfm4 is not installed") {
		harness.Missing(t, "libpfm4")
	}
	harness.WantNear(t, run.Report().Region(t, "outer").Counters, 200, map[string]float64{name: 2 * 100 * 50})
}

func TestModifiersCountOneModeOrAreRefused(t *testing.T) {
	status := needPerfEvents(t)
	const byLibpfm = "perf::PERF_COUNT_SW_PAGE_FAULTS:k"
	const list = "IPM_HPM=page-faults,page-faults:u,page-faults:k," + byLibpfm + ",minor-faults:pp,task-clock:k"
	check := func(command []string, seesKernel bool) {
		run := harness.Profiled(t, command, list, "IPM_SAMPLE=0") // see TestPageFaultsAreCountedByRegion
		if strings.Contains(run.Stderr, "libpfm4 is not installed") {
			harness.Missing(t, "libpfm4")
		}
		wantSaid(t, run.Stderr, `"minor-faults:pp" is left out`, "task-clock:k cannot be counted")
		counts := run.Report().Region(t, "modes").Counters
		want := map[string]float64{"page-faults:u": 2 * 3000}
		if seesKernel {
			want["page-faults"], want["page-faults:k"], want[byLibpfm] = 2*4000, 2*1000, 2*1000
		} else if wantSaid(t, run.Stderr, "this user may not count"); counts["page-faults:k"] != nil || counts[byLibpfm] != nil {
			t.Errorf("the kernel cannot be seen, and yet: %v", counts)
		}
		harness.WantNear(t, counts, 100, want)
	}
	command := countedCase(t, harness.OpenMPI(), "modes")
	check(command, !status.UserOnly)
	level, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	check(withoutPrivileges(command), strings.TrimSpace(string(level)) != "2")
}

// The counters take longer to open than this job runs.
func TestTheCountsOfABriefMPIJobLackNothing(t *testing.T) {
	needPerfEvents(t)
	got := computationOf(t, harness.Profiled(t, countedCase(t, harness.OpenMPI(), "nothing")).Report())
	if faults := got.Events["page-faults"].Total; faults.Value == nil || faults.Estimated || strings.Contains(strings.Join(got.Notes, " "), "lack the first") {
		t.Errorf("got %+v with the notes %q", faults, got.Notes)
	}
}

func perfStat(t *testing.T, event string, command []string) float64 {
	t.Helper()
	run := harness.Bare(t, append([]string{"perf", "stat", "-x,", "-e", event, "--"}, command...)).Succeeded()
	for line := range strings.Lines(run.Stderr) {
		if count, err := strconv.ParseFloat(strings.Split(line, ",")[0], 64); err == nil {
			return count
		}
	}
	t.Fatalf("perf stat gave no count of %s: %s", event, run.Stderr)
	return 0
}

// perf counts start-up too, so it runs the program with and without the work. One rank keeps spinning out of that.
func TestCountsAgreeWithPerfStat(t *testing.T) {
	status := needPerfEvents(t)
	mpi := harness.MPICH()
	program := mpi.Build(t, "counted.c", "-fopenmp")
	report := harness.Profiled(t, mpi.Launch(2, program, "work", "2"), "IPM_HPM=page-faults:u,instructions:u,cycles:u").Report()
	events := []string{"page-faults"}
	if ipc := computationOf(t, report).Figures["ipc"]; status.Hardware == nil {
		events = append(events, "instructions")
	} else if ipc.Value != nil || ipc.NotMeasured != status.Hardware.Error() {
		t.Errorf("IPC without a PMU: got %+v", ipc)
	}
	for _, event := range events {
		want := 2 * (perfStat(t, event+":u", []string{program, "work", "2"}) - perfStat(t, event+":u", []string{program, "work", "0"}))
		harness.WantNear(t, report.Region(t, "work").Counters, 0.02*want, map[string]float64{event: want})
	}
}

func TestEventsSaysWhatCanBeCountedAndWhyNot(t *testing.T) {
	status := needPerfEvents(t)
	countable, rest, _ := strings.Cut(harness.Goipm(t, "events").Succeeded().Stdout, "\n\n")
	if !strings.Contains(countable, "page-faults") || strings.Contains(countable, "PAPI_TOT_INS") != (status.Hardware == nil) ||
		status.Hardware != nil && !strings.Contains(rest, status.Hardware.Error()) {
		t.Errorf("got\n%s\n\n%s", countable, rest)
	}
	harness.Goipm(t, "events", "task-clock").Succeeded()
	if run := harness.Goipm(t, "events", "cylces"); run.Status != 1 || !strings.Contains(run.Stderr, "is cycles") {
		t.Errorf("got exit status %d and %s", run.Status, run.Stderr)
	}
}
