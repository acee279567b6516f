package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"goipm/test/harness"
)

type sampledReport struct {
	Samples *struct {
		Rate      int
		Event     string
		Lost      float64
		Functions []struct {
			Name        string
			Seconds     float64
			InLibraries float64 `json:"seconds_in_libraries"`
		}
	}
}

func samplesOf(t *testing.T, run *harness.Run) (report sampledReport) {
	t.Helper()
	run.Report().Decode(t, &report)
	return report
}

func wantSilence(t *testing.T, run *harness.Run) {
	t.Helper()
	// On a busy machine the ranks differ, and that finding rightly says why it names no routine.
	banner := regexp.MustCompile(`# +cause: .*\n(# {11}.*\n)*`).ReplaceAllString(run.Stdout, "")
	if run.Stderr != "" || regexp.MustCompile(`sampl(es|ing|er)|not sampled`).MatchString(strings.ReplaceAll(banner, harness.Root(), "")+strings.Join(run.Report().Warnings, "")) {
		t.Errorf("sampling was noticed:\n%s%s", run.Stdout, run.Stderr)
	}
}

func TestUnaskedSamplesKeepTheirWeightAsTheRateFalls(t *testing.T) {
	run := harness.Profiled(t, withoutPrivileges(sampledCase(t, harness.OpenMPI(), "long_run", "-fomit-frame-pointer")))
	stacks, own := sampledStacks(t, run), run.Own()
	inChemistry := func(s sampledStack) bool { return slices.Contains(s.functions, "chemistry") }
	wantSampled(t, "leaf", stacks, own.Sum("outer"), inLeaf)
	wantSampled(t, "chemistry", stacks, own.Sum("chemistry"), inChemistry)
	var late int64
	for _, s := range stacks {
		if inChemistry(s) {
			late += s.count
		}
	}
	if rate := float64(late) / own.Sum("chemistry"); rate > 75 {
		t.Errorf("got %.0f samples a second at the end, want about 50", rate)
	}
	if cut := sampledSeconds(stacks, isCutInLeaf); cut > own.Sum("outer")/4 {
		t.Errorf("%.3f s of stacks do not reach main", cut)
	}
	samples := samplesOf(t, run).Samples
	if second := samples.Functions[1]; second.Name != "chemistry" || second.InLibraries < own.Sum("chemistry")/2 || samples.Event != "cpu-clock" {
		t.Errorf("got %+v", samples)
	}
	wantSilence(t, run)
}

func TestAStrippedProgramIsDividedIntoItsFunctions(t *testing.T) {
	needPerfEvents(t)
	mpi, stripped := harness.OpenMPI(), filepath.Join(t.TempDir(), "bare")
	program := mpi.Build(t, "sampled.cpp", "-fopenmp", "-fomit-frame-pointer")
	harness.Bare(t, []string{"strip", "--remove-section=.note.gnu.build-id", "-o", stripped, program}).Succeeded()
	before, _, _ := strings.Cut(harness.Bare(t, []string{"nm", program}).Succeeded().Stdout, " T _Z4leafv")
	leaf := "[bare+0x" + strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], "0") + "]"
	run := harness.Profiled(t, mpi.Launch(2, stripped, "forks"), "IPM_SAMPLE=250")
	wantSampled(t, leaf, sampledStacks(t, run), run.Own().Sum("outer"), func(s sampledStack) bool { return s.functions[0] == leaf })
}

func TestUnaskedSamplingTakesNoDescriptorAtAnyInstant(t *testing.T) {
	needPerfEvents(t)
	mpi := harness.MPICH()
	program := []string{mpi.Build(t, "sampled.cpp", "-fopenmp", "-fomit-frame-pointer"), "descriptors"}
	for name, before := range map[string][]string{"today": nil, "before Linux 5.9": {mpi.Build(t, "filtered.c"), "refuse", "close_range"}} {
		run := harness.Profiled(t, mpi.Launch(2, slices.Concat(before, program)...)).Succeeded()
		if apart := run.Own().Sum("threads apart"); apart != 2 || samplesOf(t, run).Samples == nil {
			t.Errorf("%s: %g threads have their own descriptors, want one in each rank, and samples", name, apart)
		}
	}
}

func TestAJobRunsOnInSilenceWhereSamplingIsForbidden(t *testing.T) {
	mpi := harness.OpenMPI()
	program, filtered := mpi.Build(t, "sampled.cpp", "-fopenmp", "-fomit-frame-pointer"), mpi.Build(t, "filtered.c")
	for name, before := range map[string][]string{
		"a filter that refuses": {filtered, "refuse", "perf_event_open"},
		"a filter that kills":   {filtered, "kill", "perf_event_open"},
		"a filter that traps":   {filtered, "trap", "perf_event_open"},
		"no locked memory":      {"prlimit", "--memlock=0"},
		"IPM_SAMPLE=0":          {"env", "IPM_SAMPLE=0"},
	} {
		t.Run(name, func(t *testing.T) {
			run := harness.Profiled(t, mpi.Launch(2, append(before, program, "many_threads")...)).Succeeded()
			if own := run.Own(); samplesOf(t, run).Samples != nil || own.Sum("rings of rank 0") != 0 {
				t.Errorf("the run was sampled: %v", own)
			}
			wantSilence(t, run)
		})
	}
}

func TestUnaskedRingsAreFewAndLeaveLockedMemory(t *testing.T) {
	needPerfEvents(t)
	if os.Getpagesize() != 4096 {
		harness.Missing(t, "pages of 4 KB")
	}
	mpi := harness.OpenMPI()
	program := mpi.Build(t, "sampled.cpp", "-fopenmp", "-fomit-frame-pointer")
	for limit, most := range map[int]float64{8 << 20: 704 << 10, 256 << 10: 64 << 10} {
		run := harness.Profiled(t, withoutPrivileges(mpi.Launch(2, "prlimit", "--memlock="+strconv.Itoa(limit), program, "many_threads"))).Succeeded()
		if rings := run.Own().Sum("rings of rank 0") + run.Own().Sum("rings of rank 1"); rings == 0 || rings > 2*most {
			t.Errorf("under a limit of %d two ranks have %g bytes of rings, want at most %g each", limit, rings, most)
		}
		wantSilence(t, run)
	}
}

func TestSamplingWaitsForNoLockOfTheDynamicLinker(t *testing.T) {
	run := harness.Profiled(t, sampledCase(t, harness.OpenMPI(), "listing_objects", "-fomit-frame-pointer")).Succeeded()
	if samplesOf(t, run).Samples == nil {
		t.Error("nothing was sampled")
	}
}

func TestALateLibraryIsFoundAsACaller(t *testing.T) {
	library := harness.Build(t, "gcc", "clearing.c", sharedFlags...)
	run := harness.Profiled(t, append(sampledCase(t, harness.OpenMPI(), "late_library", "-fomit-frame-pointer"), library))
	called := func(s sampledStack) bool { return slices.Contains(s.functions, "clear_often") }
	if got := sampledSeconds(sampledStacks(t, run), called); got < 0.5 {
		t.Errorf("%.2f s are under clear_often, where two ranks spent 1 s", got)
	}
}

func TestThreadsThatAreNotSampledCountAsLost(t *testing.T) {
	run := harness.Profiled(t, sampledCase(t, harness.OpenMPI(), "unsampled_threads", "-fomit-frame-pointer"), "OMP_WAIT_POLICY=passive")
	// Each rank has 8 threads too many, with 6 periods each. Some get the place of one that has finished.
	if lost := samplesOf(t, run.Succeeded()).Samples.Lost; lost < 48 || lost > 192 {
		t.Errorf("%g samples were lost, want about 96", lost)
	}
}

// BenchmarkUnaskedSampling reports what sampling takes from a pinned rank as a run grows, with a shallow stack and a deep
// one. The program adds up the gaps in its own clock, which resolves what the noise of whole runs hides.
func BenchmarkUnaskedSampling(b *testing.B) {
	needPerfEvents(b)
	mpi := harness.OpenMPI()
	for _, kB := range []int{4, 40} {
		b.Run(fmt.Sprint(kB, "kB"), func(b *testing.B) {
			command := []string{mpi.Launcher, "-n", "1", "--bind-to", "hwthread", mpi.Build(b, "gaps.c"), strconv.Itoa(kB), "45"}
			on, off := series{}, series{}
			readPrinted(harness.Profiled(b, command).Succeeded(), on)
			readPrinted(harness.Profiled(b, command, "IPM_SAMPLE=0").Succeeded(), off)
			b.ReportMetric(0, "ns/op")
			for name := range on {
				b.ReportMetric(on.best(name)-off.best(name), "more-"+name)
			}
		})
	}
}
