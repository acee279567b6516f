package test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"goipm/report/load"
	"goipm/report/pop"
	"goipm/test/harness"
)

// BenchmarkEstimateAgainstReplay traces real applications, and sets the serialisation efficiency that the
// profile alone gives beside the replay's. It reports the run with the median error, and how many of the
// runs' ranges missed the replay. Tune the estimate on the first set only.
func BenchmarkEstimateAgainstReplay(b *testing.B) {
	sets := []struct {
		name         string
		applications []string
	}{
		{"tuned", []string{"lammps-bonds", "lammps-peptide", "hpcc", "openfoam", "espresso", "meep", "gerris"}},
		{"aside", []string{"gromacs", "cp2k", "abinit", "gpaw", "liggghts"}},
	}
	for _, set := range sets {
		for _, application := range set.applications {
			for _, transport := range []string{"vader", "tcp"} {
				b.Run(set.name+"/"+application+"/"+transport, func(b *testing.B) { compareWithReplay(b, application, transport) })
			}
		}
	}
}

func compareWithReplay(b *testing.B, application, transport string) {
	const runs = 3
	type result struct{ estimate, least, most, replay, communication float64 }
	var results []result
	missed := 0.0
	for range runs {
		// Only the ranks are profiled, and not the steps that prepare their input.
		launcher := harness.OpenMPI().Launch(2, append([]string{"env"}, harness.Profiling(b, "IPM_TRACE=1")...)...)
		run := harness.Bare(b, append([]string{"sh", harness.Program("applications/" + application + ".sh")}, launcher...),
			"OMPI_MCA_btl=self,"+transport, "OMPI_MCA_btl_tcp_if_include=lo", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
		report, err := load.Report([]string{run.Succeeded().Log()}, load.Options{Replay: true})
		if err != nil || !report.Waits.Replayed {
			b.Fatalf("no replay: %v\n%s", err, run.Stdout)
		}
		estimate, replay := report.EstimatedPOP().Multiplicative[pop.Serialisation], report.POP.Multiplicative
		least, most := estimate.Range()
		r := result{estimate.Number, least, most, replay[pop.Serialisation].Number, replay[pop.Communication].Number}
		if results = append(results, r); r.replay < least || r.replay > most {
			missed++
		}
	}
	slices.SortFunc(results, func(x, y result) int {
		return cmp.Compare(math.Abs(x.estimate-x.replay), math.Abs(y.estimate-y.replay))
	})
	median := results[runs/2]
	for unit, value := range map[string]float64{
		"ns/op": 0, "estimate": median.estimate, "least": median.least, "most": median.most, "replay": median.replay,
		"communication": median.communication, "missed": missed,
	} {
		b.ReportMetric(value, unit)
	}
}
