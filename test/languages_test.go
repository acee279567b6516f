package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goipm/report/load"
	"goipm/test/harness"
)

// wantBindingCalls checks a run of one of the bindings programs. marker is on the line of its reduction.
func wantBindingCalls(t *testing.T, run *harness.Run, source, marker string) *harness.Report {
	t.Helper()
	report := run.Report()
	report.WantCounts(t, map[string]int64{"MPI_Allreduce": 20, "MPI_Barrier": 20, "MPI_Irecv": 2, "MPI_Isend": 2, "MPI_Waitall": 2})
	if got := []int64{report.Call("MPI_Allreduce").Bytes, report.Call("MPI_Irecv").Received}; !slices.Equal(got, []int64{640, 48}) {
		t.Errorf("bytes reduced and received: got %v, want 640 and 48", got)
	}

	text, err := os.ReadFile(harness.Program(source))
	if err != nil {
		t.Fatal(err)
	}
	line := 1 + slices.IndexFunc(strings.Split(string(text), "\n"), func(line string) bool { return strings.Contains(line, marker) })
	analysed, err := load.Report([]string{run.Log()}, load.Options{Symbols: true})
	if err != nil {
		t.Fatal(err)
	}
	var sites []string
	for site := range analysed.Summary.Sites {
		if site.Call == "MPI_Allreduce" {
			sites = append(sites, analysed.Summary.Describe(site.Site))
		}
	}
	if want := fmt.Sprintf("%s:%d", filepath.Base(source), line); len(sites) != 1 || !strings.HasSuffix(sites[0], want) {
		t.Errorf("sites of MPI_Allreduce: got %q, want %s", sites, want)
	}
	return report
}

func TestFortranCallsCountOnceAtTheirOwnLine(t *testing.T) {
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		for _, binding := range []string{"MPIF_H", "USE_MPI", "USE_MPI_F08"} {
			if mpi.Fortran == "" {
				continue
			}
			t.Run(binding, func(t *testing.T) {
				run := harness.Profiled(t, mpi.Launch(2, mpi.Build(t, "bindings.F90", "-D"+binding)))
				report := wantBindingCalls(t, run, "bindings.F90", "MPI_Allreduce")
				if binding == "MPIF_H" { // the modules declare MPI_Pcontrol without a name
					report.Region(t, "named").WantCounts(t, map[string]int64{"MPI_Waitall": 2, "MPI_Barrier": 0})
				}
			})
		}
	})
}

func TestCxxCallsCountOnceAtTheirOwnLine(t *testing.T) {
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		wantBindingCalls(t, harness.Profiled(t, mpi.Launch(2, mpi.Build(t, "bindings.cpp"))), "bindings.cpp", "MPI_Allreduce")
	})
}

func TestPythonCallsCountOnceAtTheirOwnLine(t *testing.T) {
	run := harness.Profiled(t, harness.OpenMPI().Launch(2, "/usr/bin/python3", harness.Program("bindings.py")))
	wantBindingCalls(t, run, "bindings.py", "Allreduce")
}
