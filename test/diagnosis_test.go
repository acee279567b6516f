package test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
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
	kind      string
	ranks     []int  // the cause; nil if that is left open
	site      string // a part of the site's name
	aboutCPUs bool   // the fault is a lack of CPUs, which no further lack can hide
	run       func(t *testing.T, program, variant string) (*harness.Report, harness.Readings)
}

// delayedShare returns the share of its run that faults.c says the machine took from a rank.
func delayedShare(own harness.Readings) float64 {
	return max(own.Max("queued"), own.Max("overslept")) / own.Max("runtime")
}

func reportAndOwn(run *harness.Run) (*harness.Report, harness.Readings) {
	return run.Report(), run.Own()
}

// leastFault is the share of the run that each fault of faults.c loses, beyond what makes a finding.
const leastFault = 0.15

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
		{kind: "oversubscribed", aboutCPUs: true}, // on a busy machine one rank may wait far longer than the other
		{kind: "bad_binding", ranks: []int{0, 1}, aboutCPUs: true, run: onOneCPU},
		{kind: "shared_cpus", aboutCPUs: true},
		{kind: "slow_host", ranks: []int{2, 3}, run: onTwoHosts},
	} {
		t.Run(c.kind, func(t *testing.T) {
			program := mpi.Build(t, "faults.c", "-fopenmp")
			if c.run == nil {
				c.run = func(t *testing.T, program, variant string) (*harness.Report, harness.Readings) {
					return reportAndOwn(harness.Profiled(t, mpi.Launch(2, program, c.kind, variant)))
				}
			}
			report, own := c.run(t, program, "fault")
			f := findingOf(report, c.kind)
			if f == nil || f.Advice == "" || !strings.Contains(f.Site, c.site) || c.ranks != nil && !slices.Equal(f.Ranks, c.ranks) {
				// Where the machine took more than the fault did, that is the run's cause, and the report must say so.
				if c.aboutCPUs || delayedShare(own) < leastFault || !blamesCPUs(report) {
					t.Fatalf("got %+v, want it on ranks %v at %q; the machine took %.2f of the run", report.Findings, c.ranks, c.site, delayedShare(own))
				}
				t.Logf("the machine took %.2f of the run, and the report says so", delayedShare(own))
			}
			report, own = c.run(t, program, "cured")
			most := delayedShare(own)
			if f != nil {
				most = max(most, f.Severity/2)
			}
			if cured := findingOf(report, c.kind); cured != nil && cured.Severity > most {
				t.Errorf("cured: got %+v, and %+v with the fault; the machine took %.2f of the run", cured, f, delayedShare(own))
			}
		})
	}
}

func blamesCPUs(report *harness.Report) bool {
	return findingOf(report, "shared_cpus") != nil || findingOf(report, "oversubscribed") != nil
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
func onOneCPU(t *testing.T, program, variant string) (*harness.Report, harness.Readings) {
	command := []string{program, "computing", variant}
	if variant == "fault" {
		command = onFirstCPU(t, command...)
	}
	return reportAndOwn(harness.Profiled(t, harness.OpenMPI().Launch(2, command...)))
}

// onTwoHosts runs four ranks here, and moves the last two to another host in the log.
func onTwoHosts(t *testing.T, program, variant string) (*harness.Report, harness.Readings) {
	run := harness.Profiled(t, harness.OpenMPI().Launch(4, program, "slow_host", variant))
	log := run.Log()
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
	return harness.Parse(t, log), run.Own()
}

// In each step of these kernels both ranks wait for the slower, so on an ideal network the run takes the sum of the slower steps.
func TestEstimateSplitsTheKernels(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		for _, name := range []string{"imbalance", "alternating", "pipeline"} {
			report, own := reportAndOwn(harness.Profiled(t, mpi.Launch(2, mpi.Build(t, "kernels.c", "-fopenmp"), name)))
			if report.POP.SplitMethod != "estimated" {
				t.Fatalf("%s: the split is %q", name, report.POP.SplitMethod)
			}
			var ideal float64
			var work [2]float64
			for step := range 50 {
				reading := fmt.Sprint("step ", step)
				ideal, work = ideal+own.Max(reading), [2]float64{work[0] + own[0][reading], work[1] + own[1][reading]}
			}
			// What the run took beyond that is mostly a rank without its CPU, which an estimate may take for either.
			beyond, busiest := own.Max("runtime")-ideal, max(work[0], work[1])
			least, most := busiest/(ideal+beyond)-0.05, busiest/max(ideal-beyond, busiest)+0.05
			if got := *report.POP.Multiplicative["serialisation"]; got < least || got > most {
				t.Errorf("%s: the serialisation efficiency is %.3f, want %.3f to %.3f", name, got, least, most)
			}
		}
	})
}

// lammpsImbalance returns, from LAMMPS's own table, the seconds that the average rank computed less than the busiest,
// the share of the run that was not in its loop, and the most that the machine can have taken from a rank.
func lammpsImbalance(t *testing.T, run *harness.Run, wallclock float64) (seconds, outside, delayed float64) {
	t.Helper()
	figures := func(pattern string) (values []float64) {
		match := regexp.MustCompile(pattern).FindStringSubmatch(run.Stdout)
		if match == nil {
			t.Fatalf("no match for %s in\n%s", pattern, run.Stdout)
		}
		for _, text := range match[1:] {
			value, _ := strconv.ParseFloat(text, 64)
			values = append(values, value)
		}
		return values
	}
	for _, section := range []string{"Pair", "Neigh"} {
		times := figures(`\n` + section + ` +\| \S+ +\| (\S+) +\| (\S+)`)
		seconds += times[1] - times[0]
	}
	// The CPU use is the mean of two ranks.
	return seconds, 1 - figures(`Loop time of (\S+)`)[0]/wallclock, max(2*(1-figures(`([\d.]+)% CPU use`)[0]/100), 0)
}

func TestLAMMPSWithAtomsInHalfOfTheBoxIsImbalancedUntilBalanced(t *testing.T) {
	for _, balance := range []string{"0", "1"} {
		command := harness.OpenMPI().Launch(2, harness.Need(t, "lmp"), "-in", harness.Program("half_box.lmp"), "-var", "balance", balance, "-log", "none")
		run := harness.Profiled(t, command)
		report := run.Report()
		seconds, outside, delayed := lammpsImbalance(t, run, report.Wallclock)
		own, tolerance := seconds/report.Wallclock, 0.1+outside // the table's other rows hold some computing too
		harness.WantNear(t, report.POP.Additive, tolerance, map[string]float64{"load_balance": 1 - own})
		var found harness.Finding
		if f := findingOf(report, "load_imbalance"); f != nil {
			found = *f
		}
		if found.Severity > own+tolerance || found.Severity < own-tolerance-delayed {
			t.Errorf("balance %s: got %+v, and LAMMPS measured %.3f, with %.3f taken by the machine", balance, report.Findings, own, delayed)
		}
		if balance == "1" {
			continue
		}
		causes := slices.DeleteFunc(slices.Clone(report.Findings), func(f harness.Finding) bool { return f.Kind == "shared_cpus" })
		first := len(causes) > 0 && causes[0].Kind == "load_imbalance" && slices.Equal(causes[0].Ranks, []int{1})
		if !first && (delayed < leastFault || !blamesCPUs(report)) {
			t.Errorf("got %+v, want load imbalance on rank 1 first; the machine took %.2f of the run", report.Findings, delayed)
		}
	}
}
