package test

import (
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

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
		// IPM keeps its Fortran wrappers in a library of their own.
		fortran := strings.TrimSuffix(peer, ".so") + "f.so"
		if _, err := os.Stat(fortran); err == nil {
			tools["peer"] = fortran + ":" + peer
		}
	}
	return tools
}

// inTurns measures bare and under each tool, in an order that turns, so that a drift of the machine falls on all alike.
func inTurns(b *testing.B, rounds int, tools map[string]string, measure func(preload string, into series)) map[string]series {
	b.Helper()
	order := append(slices.Sorted(maps.Keys(tools)), "bare")
	results := map[string]series{}
	for round := range rounds {
		for i := range order {
			tool := order[(i+round)%len(order)]
			if results[tool] == nil {
				results[tool] = series{}
			}
			measure(tools[tool], results[tool])
		}
	}
	b.ReportMetric(0, "ns/op")
	return results
}

// takeTurns runs a command in turns, with the tool preloaded into all of its processes.
func takeTurns(b *testing.B, rounds int, command []string, tools map[string]string, read func(*harness.Run, series)) map[string]series {
	b.Helper()
	return inTurns(b, rounds, tools, func(preload string, into series) {
		read(harness.Bare(b, command, "LD_PRELOAD="+preload).Succeeded(), into)
	})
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
		b.ReportMetric(15, "target-more-ms")
		b.ReportMetric(10, "target-more-MB-peak")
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
