package test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/perf/benchmath"

	"goipm/test/harness"
)

// series holds the figures that the runs of one program printed, by name.
type series map[string][]float64

func (s series) best(name string) float64 { return slices.Min(s[name]) }

func (s series) median(name string) float64 {
	return slices.Sorted(slices.Values(s[name]))[len(s[name])/2]
}

// contenders returns the LD_PRELOAD of goipm and of the profiler that PEER_LIB names, which is built for Open MPI.
func contenders(mpi harness.MPI) map[string]string {
	tools := map[string]string{"goipm": harness.Preload()}
	if peer := os.Getenv("PEER_LIB"); peer != "" && mpi.Name == "openmpi" {
		tools["peer"] = peer
	}
	return tools
}

// takeTurns runs a command bare and under each tool, in an order that turns,
// so that a drift of the machine falls on all alike.
func takeTurns(b *testing.B, rounds int, command []string, tools map[string]string, read func(*harness.Run, series)) map[string]series {
	b.Helper()
	order := append(slices.Sorted(maps.Keys(tools)), "bare")
	results := map[string]series{}
	for round := range rounds {
		for i := range order {
			tool := order[(i+round)%len(order)]
			if results[tool] == nil {
				results[tool] = series{}
			}
			variables := []string{"LD_PRELOAD=" + tools[tool]}
			read(harness.Bare(b, command, variables...).Succeeded(), results[tool])
		}
	}
	b.ReportMetric(0, "ns/op")
	return results
}

var printedFigure = regexp.MustCompile(`(?m)^(?:percall|cost) (\w+) ([\d.]+)`)

func readPrinted(run *harness.Run, into series) {
	for _, found := range printedFigure.FindAllStringSubmatch(run.Stdout, -1) {
		value, _ := strconv.ParseFloat(found[2], 64)
		into[found[1]] = append(into[found[1]], value)
	}
}

func eachMPI(b *testing.B, benchmark func(*testing.B, harness.MPI)) {
	for _, mpi := range []harness.MPI{harness.OpenMPI(), harness.MPICH()} {
		b.Run(mpi.Name, func(b *testing.B) { benchmark(b, mpi) })
	}
}

// addedPerCall returns, by tool and pattern, the nanoseconds that are added to a call.
func addedPerCall(b *testing.B, mpi harness.MPI, rounds int) map[string]map[string]float64 {
	tools := contenders(mpi)
	tools["floor"] = mpi.Build(b, "baseline.c", "-shared", "-fPIC", "-DFLOOR")
	results := takeTurns(b, rounds, mpi.Launch(1, mpi.Build(b, "percall.c")), tools, readPrinted)
	added := map[string]map[string]float64{}
	for tool := range tools {
		added[tool] = map[string]float64{}
		for pattern := range results["bare"] {
			added[tool][pattern] = results[tool].best(pattern) - results["bare"].best(pattern)
		}
	}
	return added
}

// The floor is a wrapper that only reads the tick counter twice.
func BenchmarkCallAgainstFloor(b *testing.B) {
	eachMPI(b, func(b *testing.B, mpi harness.MPI) {
		added := addedPerCall(b, mpi, 21)
		floors := slices.Sorted(maps.Values(added["floor"]))
		floor := floors[len(floors)/2]
		b.ReportMetric(floor, "floor-ns")
		for tool := range contenders(mpi) {
			for pattern, nanoseconds := range added[tool] {
				b.ReportMetric(nanoseconds/floor, tool+"-"+pattern+"/floor")
			}
		}
	})
}

// What a path that was seen before adds to a call that has only its site.
func BenchmarkCallPaths(b *testing.B) {
	mpi := harness.OpenMPI()
	command, results := mpi.Launch(1, mpi.Build(b, "path_costs.c")), map[string]series{"1": {}, "": {}}
	for range 11 {
		for depth, figures := range results {
			readPrinted(harness.Profiled(b, command, "IPM_PATHS="+depth).Succeeded(), figures)
		}
	}
	b.ReportMetric(0, "ns/op")
	for pattern := range results[""] {
		b.ReportMetric(results[""].best(pattern)-results["1"].best(pattern), pattern+"-more-ns")
	}
}

func BenchmarkCallWithManySignaturesAndThreads(b *testing.B) {
	mpi := harness.OpenMPI()
	for _, c := range []struct{ name, base, loaded string }{{"signatures", "few", "many"}, {"threads", "one", "two"}} {
		b.Run(c.name, func(b *testing.B) {
			command := []string{mpi.Launcher, "-n", "1", "--bind-to", "none", mpi.Build(b, "costs.c"), c.name}
			results := takeTurns(b, 11, command, map[string]string{"goipm": harness.Preload()}, readPrinted)
			added := func(name string) float64 { return results["goipm"].best(name) - results["bare"].best(name) }
			b.ReportMetric(added(c.base), c.base+"-ns")
			b.ReportMetric(added(c.loaded)/added(c.base), c.loaded+"/"+c.base)
		})
	}
}

func BenchmarkStartEndAndMemory(b *testing.B) {
	eachMPI(b, func(b *testing.B, mpi harness.MPI) {
		results := takeTurns(b, 21, mpi.Case(b, "costs.c", "nothing"), contenders(mpi), readPrinted)
		b.ReportMetric(results["bare"].median("ends"), "bare-ms")
		for tool := range contenders(mpi) {
			for name, unit := range map[string]string{"ends": "ms", "running": "MB-running", "peak": "MB-peak"} {
				b.ReportMetric(results[tool].median(name)-results["bare"].median(name), tool+"-more-"+unit)
			}
		}
	})
}

func BenchmarkPausesOfAPinnedRank(b *testing.B) {
	mpi := harness.OpenMPI()
	command := []string{mpi.Launcher, "-n", "1", "--bind-to", "hwthread", mpi.Build(b, "costs.c"), "pauses"}
	for tool, figures := range takeTurns(b, 5, command, contenders(mpi), readPrinted) {
		b.ReportMetric(figures.median("call"), tool+"-call-p99.9-us")
		b.ReportMetric(figures.median("drain"), tool+"-slowest-of-2048-p99.9-us")
		b.ReportMetric(figures.median("switches"), tool+"-switches/s")
	}
}

func BenchmarkProcessWithoutMPI(b *testing.B) {
	times := series{}
	for range 500 {
		for tool, preload := range map[string]string{"bare": "", "goipm": harness.Preload()} {
			process := exec.Command(harness.Need(b, "true"))
			process.Env = []string{"LD_PRELOAD=" + preload}
			start := time.Now()
			if err := process.Run(); err != nil {
				b.Fatal(err)
			}
			times[tool] = append(times[tool], time.Since(start).Seconds()*1e3)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times.median("bare"), "bare-ms")
	b.ReportMetric(times.median("goipm")-times.median("bare"), "goipm-more-ms")
}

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
	dearest := slices.Max(slices.Collect(maps.Values(addedPerCall(b, mpi, 3)["goipm"])))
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
