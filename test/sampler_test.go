package test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	pb "github.com/google/pprof/profile"

	"goipm/test/harness"
)

const keepFramePointers = "-fno-omit-frame-pointer"

func sampledCase(t *testing.T, mpi harness.MPI, name string, flags ...string) []string {
	t.Helper()
	needPerfEvents(t)
	return mpi.Launch(2, mpi.Build(t, "sampled.cpp", append([]string{"-fopenmp"}, flags...)...), name)
}

// sampledStack is a sample of a pprof profile.
type sampledStack struct {
	functions    []string // the innermost first
	count        int64
	seconds      float64
	rank, thread int64
	region, call string
}

func pprofFile(t *testing.T, run *harness.Run) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cpu.pb.gz")
	harness.Goipm(t, "parse", "--format", "pprof", "-o", path, run.Log()).Succeeded()
	return path
}

func sampledStacks(t *testing.T, run *harness.Run) (stacks []sampledStack) {
	t.Helper()
	content, err := os.ReadFile(pprofFile(t, run))
	if err != nil {
		t.Fatal(err)
	}
	p, err := pb.Parse(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	for _, sample := range p.Sample {
		if sample.Value[0] == 0 {
			continue
		}
		stack := sampledStack{
			count: sample.Value[0], seconds: float64(sample.Value[1]) / 1e9, rank: sample.NumLabel["rank"][0], thread: sample.NumLabel["thread"][0],
			region: sample.Label["region"][0], call: strings.Join(sample.Label["call"], ""),
		}
		for _, location := range sample.Location {
			for _, line := range location.Line {
				stack.functions = append(stack.functions, line.Function.Name)
			}
		}
		stacks = append(stacks, stack)
	}
	return stacks
}

func sampledSeconds(stacks []sampledStack, test func(sampledStack) bool) (seconds float64) {
	for _, stack := range stacks {
		if test(stack) {
			seconds += stack.seconds
		}
	}
	return seconds
}

func wantSampled(t *testing.T, what string, stacks []sampledStack, want float64, test func(sampledStack) bool) {
	t.Helper()
	if got := sampledSeconds(stacks, test); math.Abs(got-want) > 0.2*want {
		t.Errorf("%s: got %.3f s, want %.3f", what, got, want)
	}
}

func inLeaf(s sampledStack) bool { return s.functions[0] == "leaf" }

func isCutInLeaf(s sampledStack) bool { return inLeaf(s) && !slices.Contains(s.functions, "main") }

func TestSamplesCarryRankRegionAndMPI(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		run := harness.Profiled(t, withoutPrivileges(sampledCase(t, mpi, "regions")), "IPM_SAMPLE=250")
		stacks, own := sampledStacks(t, run), run.Own()
		for rank := range int64(2) {
			wantSampled(t, "leaf", stacks, own.Sum(fmt.Sprint("outer of rank ", rank)), func(s sampledStack) bool {
				return inLeaf(s) && s.rank == rank && s.thread == 0 && s.region == "solve" && s.call == ""
			})
		}
		var stray int64
		for _, s := range stacks {
			if (s.region == "wait") != (s.call != "") {
				stray += s.count
			}
		}
		// The kernel tells user time from system time by samples of its own, so a little of it proves nothing.
		waiting := sampledSeconds(stacks, func(s sampledStack) bool { return s.region == "wait" && s.call == "MPI_Barrier" })
		if spun := own.Sum("user time in the barrier"); waiting < (spun-0.05)/2 || stray > 3 {
			t.Errorf("got %.3f s of the %.3f in the barrier, and %d samples whose region and call disagree", waiting, spun, stray)
		}
	})
}

// The thread's buffer is drained many times, and a sample must be matched with a call of microseconds.
func TestSamplesInBriefCallsAreInsideMPI(t *testing.T) {
	stacks := sampledStacks(t, harness.Profiled(t, sampledCase(t, harness.OpenMPI(), "brief_calls"), "IPM_SAMPLE=1000"))
	computes := func(s sampledStack) bool { return s.functions[0] == "brief_calls" }
	copies := func(s sampledStack) bool {
		return strings.Contains(strings.Join(s.functions, " "), "[mca_pml_ob1.so+0x")
	}
	for want, test := range map[string]func(sampledStack) bool{"": computes, "MPI_Sendrecv": copies} {
		all := sampledSeconds(stacks, test)
		if right := sampledSeconds(stacks, func(s sampledStack) bool { return test(s) && s.call == want }); all == 0 || right < 0.97*all {
			t.Errorf("%.3f of %.3f s have the call %q", right, all, want)
		}
	}
}

func TestNoCallerIsFalse(t *testing.T) {
	const rest = " inner middle outer regions main "
	chains := []string{"leaf solver::kernel<16, 16>" + rest, "leaf solver::kernel<16, 64> solver::inlined" + rest}
	for _, c := range []struct {
		name  string
		flags []string
		whole bool
	}{
		{"with frame pointers", []string{keepFramePointers}, true},
		{"without", []string{"-fomit-frame-pointer"}, false},
		{"without optimisation or PIE", []string{"-O0", "-no-pie"}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := harness.Profiled(t, sampledCase(t, harness.OpenMPI(), "regions", c.flags...), "IPM_SAMPLE=250")
			stacks := sampledStacks(t, run)
			wantSampled(t, "leaf", stacks, run.Own().Sum("outer of rank 0")+run.Own().Sum("outer of rank 1"), inLeaf)
			if cut := sampledSeconds(stacks, isCutInLeaf); cut > sampledSeconds(stacks, inLeaf)/2 {
				t.Errorf("%.3f s of stacks are cut", cut)
			}
			for _, stack := range stacks {
				known, cut := strings.CutSuffix(strings.Join(stack.functions, " ")+" ", "(callers unknown) ")
				truthful := slices.ContainsFunc(chains, func(chain string) bool { return known == chain || cut && strings.HasPrefix(chain, known) })
				if inLeaf(stack) && (!truthful || cut && c.whole) {
					t.Errorf("got the stack %q", stack.functions)
				}
			}
		})
	}
}

func TestOpenMPThreadsAndPlainThreadsAreSampled(t *testing.T) {
	run := harness.Profiled(t, sampledCase(t, harness.MPICH(), "threads", keepFramePointers), "IPM_SAMPLE=250")
	stacks, own := sampledStacks(t, run), run.Own()
	for thread := range int64(2) {
		wantSampled(t, "a thread of the team", stacks, own.Sum(fmt.Sprint("outer of thread ", thread)), func(s sampledStack) bool {
			return slices.Contains(s.functions, "outer") && s.thread == thread && s.region == "solve"
		})
	}
	// A plain thread is found only some time after its start.
	plain := sampledSeconds(stacks, func(s sampledStack) bool {
		return slices.Contains(s.functions, "pooled") && s.thread > 1 && s.region == "solve"
	})
	if all := own.Sum("pooled"); plain < all/2 || plain > 1.08*all {
		t.Errorf("got %.3f s of the plain threads' %.3f", plain, all)
	}
}

func TestAForkedChildIsNeitherHarmedNorSampled(t *testing.T) {
	run := harness.Profiled(t, sampledCase(t, harness.MPICH(), "forks", keepFramePointers), "IPM_SAMPLE=250")
	wantSampled(t, "leaf", sampledStacks(t, run), run.Own().Sum("outer"), inLeaf)
}

func TestGoToolPprofShowsCPUTimeOrElseMPITime(t *testing.T) {
	command := sampledCase(t, harness.OpenMPI(), "regions")
	for rate, want := range map[string]string{
		"100": `(?s)Type: cpu\n.* leaf \S+sampled.cpp`,
		"off": `(?s)Type: mpi\n.* MPI_Barrier\n.* regions \S+sampled.cpp:\d+`,
	} {
		file := pprofFile(t, harness.Profiled(t, command, "IPM_SAMPLE="+rate))
		if top := harness.Bare(t, []string{"go", "tool", "pprof", "-top", "-lines", file}).Succeeded().Stdout; !regexp.MustCompile(want).MatchString(top) {
			t.Errorf("IPM_SAMPLE=%s: got\n%s", rate, top)
		}
	}
}

func TestABadRateGetsOneLineAndTheJobRuns(t *testing.T) {
	run := harness.Profiled(t, sampledCase(t, harness.OpenMPI(), "nothing"), "IPM_SAMPLE=often")
	if run.Log(); strings.Count(run.Stderr, "\n") != 1 || !strings.Contains(run.Stderr, `IPM_SAMPLE="often"`) {
		t.Errorf("got on stderr: %s", run.Stderr)
	}
}

// BenchmarkCountersAndSamplingInLAMMPS reports LAMMPS's loop time with each, over that with the profiler's other modules.
func BenchmarkCountersAndSamplingInLAMMPS(b *testing.B) {
	needPerfEvents(b)
	input := filepath.Join(b.TempDir(), "in.melt")
	script := `units lj
lattice fcc 0.8442
region box block 0 12 0 12 0 12
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify every 20 delay 0 check no
fix 1 all nve
run 1000
`
	if err := os.WriteFile(input, []byte(script), 0o644); err != nil {
		b.Fatal(err)
	}
	command := harness.OpenMPI().Launch(2, harness.Need(b, "lmp"), "-in", input, "-log", "none")
	settings := [][]string{{"IPM_HPM=none", "IPM_SAMPLE=0"}, {"IPM_HPM=default", "IPM_SAMPLE=0"}, {"IPM_HPM=none", "IPM_SAMPLE=100"}}
	times := make([][]float64, len(settings))
	for b.Loop() {
		for round := range 9 {
			for turn := range settings {
				i := (round + turn) % len(settings)
				output := harness.Profiled(b, command, append(settings[i], "OMP_NUM_THREADS=1")...).Succeeded().Stdout
				_, after, _ := strings.Cut(output, "Loop time of ")
				seconds, err := strconv.ParseFloat(strings.Split(after, " ")[0], 64)
				if err != nil {
					b.Fatalf("%v in %s", err, output)
				}
				times[i] = append(times[i], seconds)
			}
		}
	}
	b.ReportMetric(slices.Min(times[1])/slices.Min(times[0]), "counters/none")
	b.ReportMetric(slices.Min(times[2])/slices.Min(times[0]), "100Hz/none")
}
