package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goipm/report/load"
	"goipm/report/profile"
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
	summary := summaryOf(t, run.Log())
	var sites []string
	for site := range summary.Sites {
		if site.Call == "MPI_Allreduce" {
			sites = append(sites, summary.Describe(site.Site))
		}
	}
	if want := fmt.Sprintf("%s:%d", filepath.Base(source), line); len(sites) != 1 || !strings.HasSuffix(sites[0], want) {
		t.Errorf("sites of MPI_Allreduce: got %q, want %s", sites, want)
	}
	return report
}

// wantOnlyTheProgramsCalls checks that no call of a run of bindings.F90 is the binding's, or is sited there.
func wantOnlyTheProgramsCalls(t *testing.T, run *harness.Run, report *harness.Report) {
	t.Helper()
	report.WantCounts(t, map[string]int64{"MPI_Init": 2, "MPI_Bcast": 2, "MPI_Send": 2, "MPI_Type_contiguous": 2, "MPI_Type_commit": 2, "MPI_Type_free": 2})
	if got := []int64{report.Call("MPI_Bcast").Bytes, report.Call("MPI_Send").Bytes}; !slices.Equal(got, []int64{64, 0}) {
		t.Errorf("bytes of the array section and of the failed send: got %v, want 64 and 0", got)
	}
	summary := summaryOf(t, run.Log())
	for site := range summary.Sites {
		// Not the line: gfortran gives some calls through an interface that of the program statement.
		if place := summary.Places[site.Site]; place == nil || filepath.Base(place.Source.File) != "bindings.F90" {
			t.Errorf("%s is sited at %s", site.Call, summary.Describe(site.Site))
		}
	}
}

func summaryOf(t *testing.T, log string) *profile.Summary {
	t.Helper()
	analysed, err := load.Report([]string{log}, load.Options{Symbols: true})
	if err != nil {
		t.Fatal(err)
	}
	return analysed.Summary
}

func TestFortranOnAnUnknownMPIIsToldSo(t *testing.T) {
	for name, flag := range map[string]string{"with C": "-DWITH_C", "without C": "-DFORTRAN_ONLY", "serial": "-DSERIAL"} {
		t.Run(name, func(t *testing.T) {
			library := harness.Build(t, "gcc", "strange_fortran.c", flag, "-DLIBRARY", "-shared", "-fPIC")
			run := harness.Profiled(t, []string{harness.Build(t, "gcc", "strange_fortran.c", "-fopenmp", library)}).Succeeded()
			if name == "serial" {
				run.Log()
			} else if wantOneLine(t, run, "not profiling", library); len(run.Logs()) > 0 {
				t.Error("its OpenMP got a log, in which waiting in MPI would count as work")
			}
		})
	}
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
				wantOnlyTheProgramsCalls(t, run, report)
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
