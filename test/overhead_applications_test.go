package test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/perf/benchmath"

	"goipm/test/harness"
)

// An application is run on 2 ranks by a command that takes the launcher as its last arguments.
type application struct {
	command []string
	label   string  // in its output, before the time that counts
	share   float64 // of the peer's slowdown, that goipm's may be; 0 if there is no such target
}

// wholeRun is the label of the time from the launch to the end, which includes a profiler's start and its report.
const wholeRun = "the launcher took"

func (a application) run(b *testing.B, preload string) *harness.Run {
	const timer = `start=$(date +%s%N) && "$@" && echo ` + wholeRun + ` $(($(date +%s%N) - start))`
	launcher := harness.OpenMPI().Launch(2, "env", "LD_PRELOAD="+preload)
	command := slices.Concat(a.command, []string{"sh", "-c", timer, "timer"}, launcher)
	return harness.Bare(b, command, "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1").Succeeded()
}

// measure reports the median slowdown of paired runs with its 95% interval, that of the best run over the best bare
// one and, since noise may exceed either, calls times their cost.
func (a application) measure(b *testing.B) {
	const rounds = 31 // with 7, the interval is wider than any of the slowdowns
	mpi := harness.OpenMPI()
	var profiled *harness.Run
	results := inTurns(b, rounds, contenders(mpi), func(preload string, into series) {
		run := a.run(b, preload)
		into["time"] = append(into["time"], numberAfter(b, run.Stdout, a.label))
		if preload == harness.Preload() {
			profiled = run
		}
	})
	paired := map[string]float64{}
	for tool := range contenders(mpi) {
		var percents []float64
		for i, bare := range results["bare"]["time"] {
			percents = append(percents, 100*(results[tool]["time"][i]/bare-1))
		}
		summary := benchmath.AssumeNothing.Summary(benchmath.NewSample(percents, &benchmath.DefaultThresholds), 0.95)
		paired[tool] = summary.Center
		b.ReportMetric(summary.Center, tool+"-paired-%")
		b.ReportMetric(summary.Lo, tool+"-paired-low-%")
		b.ReportMetric(summary.Hi, tool+"-paired-high-%")
		b.ReportMetric(100*(results[tool].best("time")/results["bare"].best("time")-1), tool+"-best-%")
	}
	if a.share > 0 && paired["peer"] > 0 {
		b.ReportMetric(paired["goipm"]/paired["peer"], "goipm/peer")
		b.ReportMetric(a.share, "target/peer")
	}
	reportCallsTimesCost(b, mpi, profiled.Report())
}

// reportCallsTimesCost charges each call with the dearest of the simple patterns.
func reportCallsTimesCost(b *testing.B, mpi harness.MPI, report *harness.Report) {
	var calls float64
	for _, call := range report.Calls {
		calls += float64(call.Count) / float64(report.Ranks)
	}
	added := addedPerCall(b, 2, mpi.Launch(1, mpi.Build(b, "percall.c")), map[string]string{"goipm": harness.Preload()})
	dearest := slices.Max(slices.Collect(maps.Values(added["goipm"])))
	b.ReportMetric(calls, "calls/rank")
	b.ReportMetric(report.Wallclock, "seconds")
	b.ReportMetric(100*calls*dearest/1e9/report.Wallclock, "calls*cost-%")
}

func numberAfter(b *testing.B, text, label string) (number float64) {
	_, rest, _ := strings.Cut(text, label)
	if _, err := fmt.Sscan(rest, &number); err != nil {
		b.Fatalf("no number after %q in:\n%s", label, text)
	}
	return number
}

func editedCopy(b *testing.B, path string, edits ...string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		harness.Missing(b, path)
	}
	edited := filepath.Join(b.TempDir(), "input")
	if err := os.WriteFile(edited, []byte(strings.NewReplacer(edits...).Replace(string(text))), 0o644); err != nil {
		b.Fatal(err)
	}
	return edited
}

// Few calls, with much computing between them.
func BenchmarkLAMMPSMelt32000Atoms(b *testing.B) {
	input := editedCopy(b, "/usr/share/lammps/examples/melt/in.melt", "0 10 0 10 0 10", "0 20 0 20 0 20")
	application{command: []string{"sh", "-c", `"$@" lmp -in "$0"`, input}, label: "Loop time of"}.measure(b)
}

// A step of 25 microseconds, with nine calls.
func BenchmarkLAMMPSBalancedBonds(b *testing.B) {
	application{command: []string{"sh", harness.Program("applications/lammps-bonds.sh")}, label: "Loop time of"}.measure(b)
}

// Millions of calls a second, most of them the empty polls of RandomAccess.
func BenchmarkHPCC(b *testing.B) {
	harness.Need(b, "hpcc")
	input := editedCopy(b, "/usr/share/doc/hpcc/examples/_hpccinf.txt", "2            Ps", "1            Ps", "1000         Ns", "2000         Ns")
	const script = `cp "$0" hpccinf.txt && "$@" hpcc && grep -q Success=1 hpccoutf.txt`
	application{command: []string{"sh", "-c", script, input}, label: wholeRun, share: 1. / 3}.measure(b)
}
