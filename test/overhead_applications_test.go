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

// measureApplication reports the median slowdown of paired runs with its 95%
// interval and, since that is wider than the effect, calls times their cost.
func measureApplication(b *testing.B, rounds int, command []string, seconds func(*harness.Run) float64) {
	mpi := harness.OpenMPI()
	var last *harness.Report
	results := takeTurns(b, rounds, command, contenders(mpi), func(run *harness.Run, into series) {
		into["time"] = append(into["time"], seconds(run))
		if logs := run.Logs(); len(logs) == 1 && strings.Contains(run.Stdout, logs[0]) {
			last = run.Report()
		}
	})
	for tool := range contenders(mpi) {
		var percents []float64
		for i, bare := range results["bare"]["time"] {
			percents = append(percents, 100*(results[tool]["time"][i]/bare-1))
		}
		summary := benchmath.AssumeNothing.Summary(benchmath.NewSample(percents, &benchmath.DefaultThresholds), 0.95)
		b.ReportMetric(summary.Center, tool+"-paired-%")
		b.ReportMetric(summary.Lo, tool+"-paired-low-%")
		b.ReportMetric(summary.Hi, tool+"-paired-high-%")
	}
	var calls float64
	for _, call := range last.Calls {
		calls += float64(call.Count) / float64(last.Ranks)
	}
	dearest := slices.Max(slices.Collect(maps.Values(addedPerCall(b, 3, mpi.Launch(1, mpi.Build(b, "percall.c")), map[string]string{"goipm": harness.Preload()})["goipm"])))
	b.ReportMetric(calls, "calls/rank")
	b.ReportMetric(100*calls*dearest/1e9/last.Wallclock, "calls*cost-%")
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

func BenchmarkLAMMPSMelt32000Atoms(b *testing.B) {
	input := editedCopy(b, "/usr/share/lammps/examples/melt/in.melt", "0 10 0 10 0 10", "0 20 0 20 0 20")
	measureApplication(b, 12, harness.OpenMPI().Launch(2, "lmp", "-in", input), func(run *harness.Run) float64 {
		return numberAfter(b, run.Stdout, "Loop time of")
	})
}

func BenchmarkHPCC(b *testing.B) {
	input := editedCopy(b, "/usr/share/doc/hpcc/examples/_hpccinf.txt", "2            Ps", "1            Ps")
	script := `cp "$0" hpccinf.txt && start=$(date +%s%N) && "$@" && grep -q Success=1 hpccoutf.txt && echo hpcc took $(($(date +%s%N) - start))`
	command := append([]string{"sh", "-c", script, input}, harness.OpenMPI().Launch(2, harness.Need(b, "hpcc"))...)
	measureApplication(b, 8, command, func(run *harness.Run) float64 { return numberAfter(b, run.Stdout, "hpcc took") })
}
