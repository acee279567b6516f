package test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

// findingOf returns the report's finding of a kind, or nil.
func findingOf(report *harness.Report, kind string) *harness.Finding {
	if i := slices.IndexFunc(report.Findings, func(f harness.Finding) bool { return f.Kind == kind }); i >= 0 {
		return &report.Findings[i]
	}
	return nil
}

// faultCase is a program of faults.c. A busy machine may add findings to either
// of its runs, so the test asks only about the one kind.
type faultCase struct {
	kind  string
	ranks []int  // the cause; nil if that is left open
	site  string // a part of the site's name
	run   func(t *testing.T, program, variant string) *harness.Report
}

func TestEachFaultIsFoundAndItsCureIsNot(t *testing.T) {
	mpi := harness.OpenMPI()
	for _, c := range []faultCase{
		{kind: "load_imbalance", ranks: []int{1}, site: "faults.c:"},
		{kind: "late_sender", site: "faults.c:"},
		{kind: "late_receiver", site: "faults.c:"},
		{kind: "wait_at_collective", site: "faults.c:"},
		{kind: "transfer_bound", site: "faults.c:"},
		{kind: "many_small_messages", site: "faults.c:"},
		{kind: "excessive_polling", site: "faults.c:"},
		{kind: "serial_region", site: "faults.c:"},
		{kind: "openmp_imbalance", site: "faults.c:"},
		{kind: "small_io"},
		{kind: "one_rank_io", ranks: []int{0}},
		{kind: "startup"},
		{kind: "oversubscribed", ranks: []int{0, 1}},
		{kind: "bad_binding", ranks: []int{0, 1}, run: onOneCPU},
		{kind: "shared_cpus"},
		{kind: "slow_host", ranks: []int{2, 3}, run: onTwoHosts},
	} {
		t.Run(c.kind, func(t *testing.T) {
			program := mpi.Build(t, "faults.c", "-fopenmp")
			if c.run == nil {
				c.run = func(t *testing.T, program, variant string) *harness.Report {
					return harness.Profiled(t, mpi.Launch(2, program, c.kind, variant)).Report()
				}
			}
			report := c.run(t, program, "fault")
			f := findingOf(report, c.kind)
			if f == nil || f.Advice == "" || !strings.Contains(f.Site, c.site) || c.ranks != nil && !slices.Equal(f.Ranks, c.ranks) {
				t.Fatalf("got %+v, want it on ranks %v at %q", report.Findings, c.ranks, c.site)
			}
			if cured := findingOf(c.run(t, program, "cured"), c.kind); cured != nil && cured.Severity > f.Severity/2 {
				t.Errorf("cured: got %+v, and %+v with the fault", cured, f)
			}
		})
	}
}

// onFirstCPU confines a command to the first CPU that this process may use.
func onFirstCPU(t *testing.T, command ...string) []string {
	t.Helper()
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		t.Fatal(err)
	}
	cpu := regexp.MustCompile(`Cpus_allowed_list:\s*(\d+)`).FindSubmatch(status)[1]
	return append([]string{"taskset", "-c", string(cpu)}, command...)
}

// onOneCPU confines both ranks to one CPU, or leaves them where the launcher put them.
func onOneCPU(t *testing.T, program, variant string) *harness.Report {
	command := []string{program, "computing", variant}
	if variant == "fault" {
		command = onFirstCPU(t, command...)
	}
	return harness.Profiled(t, harness.OpenMPI().Launch(2, command...)).Report()
}

// onTwoHosts runs four ranks here, and moves the last two to another host in the log.
func onTwoHosts(t *testing.T, program, variant string) *harness.Report {
	log := harness.Profiled(t, harness.OpenMPI().Launch(4, program, "slow_host", variant)).Log()
	text, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	tasks := 0
	text = regexp.MustCompile(`</host>`).ReplaceAllFunc(text, func(end []byte) []byte {
		if tasks++; tasks > 2 {
			return []byte("-slow</host>")
		}
		return end
	})
	if err := os.WriteFile(log, text, 0o600); err != nil || tasks != 4 {
		t.Fatalf("%d tasks: %v", tasks, err)
	}
	return harness.Parse(t, log)
}

func TestEstimateSplitsTheKernels(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		for name, serialisation := range map[string]float64{"imbalance": 1, "alternating": 0.75, "pipeline": 0.5} {
			report := harness.Profiled(t, mpi.Launch(2, mpi.Build(t, "kernels.c", "-fopenmp"), name)).Report()
			if report.POP.SplitMethod != "estimated" {
				t.Errorf("%s: the split is %q", name, report.POP.SplitMethod)
			}
			// A busy machine lengthens the MPI calls, but hardly the run on an ideal network.
			harness.WantNear(t, report.POP.Multiplicative, 0.12, map[string]float64{"serialisation": serialisation})
		}
	})
}

func TestLAMMPSWithAtomsInHalfOfTheBoxIsImbalancedUntilBalanced(t *testing.T) {
	run := func(balance string) *harness.Report {
		command := harness.OpenMPI().Launch(2, harness.Need(t, "lmp"), "-in", harness.Program("half_box.lmp"), "-var", "balance", balance, "-log", "none")
		report := harness.Profiled(t, command).Report()
		// On a busy machine other processes do take the CPUs, and the report is right to say so.
		report.Findings = slices.DeleteFunc(report.Findings, func(f harness.Finding) bool { return f.Kind == "shared_cpus" })
		return report
	}
	before := run("0").Findings
	if len(before) == 0 || before[0].Kind != "load_imbalance" || !slices.Equal(before[0].Ranks, []int{1}) {
		t.Fatalf("got %+v, want load imbalance on rank 1 first", before)
	}
	// Another process on one of the CPUs makes a real imbalance, though a smaller one.
	if after := findingOf(run("1"), "load_imbalance"); after != nil && after.Severity > before[0].Severity/2 {
		t.Errorf("after balance: got %+v, and %+v before", after, before[0])
	}
}
