package test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

// targets are the most that a pattern may add, as multiples of the floor. From C and Fortran, none may add more than the peer.
var targets = map[string]float64{
	"one_size": 1.6, "allreduce": 1.6, "many_sizes": 1.8, "halo": 2.3, "poll": 0.8,
	"ping_pong": 4, "message_rate": 4, "exchange": 12,
	"testany_of_512": 4.5, "waitany_of_512": 7, "alltoallv": 3, "region_border": 7,
	"python_send": 7, "python_long_function": 7,
}

// addedPerCall returns, by tool and pattern, the nanoseconds that are added to a call.
func addedPerCall(b *testing.B, rounds int, command []string, tools map[string]string) map[string]map[string]float64 {
	results := takeTurns(b, rounds, command, tools, readPrinted)
	added := map[string]map[string]float64{}
	for tool := range tools {
		added[tool] = map[string]float64{}
		for pattern := range results["bare"] {
			added[tool][pattern] = results[tool].best(pattern) - results["bare"].best(pattern)
		}
	}
	return added
}

// reportPatterns gives each pattern a line of its own.
func reportPatterns(b *testing.B, added map[string]map[string]float64, floor float64) {
	for _, pattern := range slices.Sorted(maps.Keys(added["goipm"])) {
		b.Run(pattern, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(floor, "floor-ns")
			b.ReportMetric(added["goipm"][pattern], "goipm-ns")
			b.ReportMetric(added["goipm"][pattern]/floor, "goipm/floor")
			// Far below the floor, the peer has not seen the calls: IPM has no wrappers for mpi_f08, and may be built for other Fortran names.
			if peer, ran := added["peer"][pattern]; ran && (peer > floor/2 || !strings.HasPrefix(pattern, "fortran")) {
				b.ReportMetric(peer, "peer-ns")
				b.ReportMetric(peer/floor, "peer/floor")
			}
			if target, has := targets[pattern]; has {
				b.ReportMetric(target, "target/floor")
			}
		})
	}
}

// The floor is a wrapper that only reads the tick counter twice. It is taken on one_size, whose bare time is the smallest.
func BenchmarkCallAgainstFloor(b *testing.B) {
	const rounds = 5
	eachMPI(b, func(b *testing.B, mpi harness.MPI) {
		tools := contenders(mpi)
		tools["floor"] = mpi.Build(b, "baseline.c", "-shared", "-fPIC", "-DFLOOR")
		added := addedPerCall(b, rounds, mpi.Launch(1, mpi.Build(b, "percall.c")), tools)
		floor := added["floor"]["one_size"]
		b.Run("simple", func(b *testing.B) { reportPatterns(b, added, floor) })

		group := func(name string, ranks int, source string) {
			b.Run(name, func(b *testing.B) {
				command := []string{"/usr/bin/python3", harness.Program(source)}
				if name != "python" {
					command = []string{mpi.Build(b, source)}
				}
				reportPatterns(b, addedPerCall(b, rounds, mpi.Launch(ranks, command...), contenders(mpi)), floor)
			})
		}
		group("fortran", 1, "percall.F90")
		if mpi.Name == "openmpi" { // for which the peer and the system's mpi4py are built
			group("arrays", 1, "percall_arrays.c")
			group("pair", 2, "percall_pair.c")
			group("python", 1, "percall.py")
		}
	})
}
