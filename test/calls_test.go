package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/test/harness"
)

// tally is every MPI call of a job, and its traffic.
type tally struct {
	Calls map[string][4]int64 // count, bytes, sent, received
	Links map[[2]int64][2]int64
}

// ownTally adds up what the ranks wrote with tally.h.
func ownTally(t *testing.T, folder string) tally {
	t.Helper()
	sum := tally{map[string][4]int64{}, map[[2]int64][2]int64{}}
	files, _ := filepath.Glob(filepath.Join(folder, "tally.*"))
	if len(files) < 2 {
		t.Fatalf("got the tallies %v, want one from each rank", files)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			var name string
			var n [4]int64
			if _, err := fmt.Sscan(line, &name, &n[0], &n[1], &n[2], &n[3]); err != nil {
				t.Fatal(err)
			}
			if pair := [2]int64{n[0], n[1]}; name == "link" {
				sum.Links[pair] = [2]int64{sum.Links[pair][0] + n[2], sum.Links[pair][1] + n[3]}
				continue
			}
			for i, earlier := range sum.Calls[name] {
				n[i] += earlier
			}
			sum.Calls[name] = n
		}
	}
	return sum
}

func wantOwnTally(t *testing.T, run *harness.Run) *harness.Report {
	t.Helper()
	report := run.Report()
	got := tally{map[string][4]int64{}, map[[2]int64][2]int64{}}
	for _, call := range report.Calls {
		if strings.HasPrefix(call.Name, "MPI_") {
			got.Calls[call.Name] = [4]int64{call.Count, call.Bytes, call.Sent, call.Received}
		}
	}
	for _, link := range report.Traffic {
		got.Links[[2]int64{int64(link.From), int64(link.To)}] = [2]int64{link.Messages, link.Bytes}
	}
	if difference := cmp.Diff(ownTally(t, run.Folder), got); difference != "" {
		t.Errorf("the program's tally (-) and goipm's (+) differ:\n%s", difference)
	}
	return report
}

func TestCallsOfRandomProgramsEqualTheirOwnTally(t *testing.T) {
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		program := mpi.Build(t, "random.c")
		for seed, setting := range []string{"IPM_TRACE=0", "IPM_TRACE=1"} {
			seed := fmt.Sprint(10*len(mpi.Name) + seed)
			report := wantOwnTally(t, harness.Profiled(t, mpi.Launch(3, program, seed, "400"), setting))
			for _, warning := range report.Warnings {
				if strings.Contains(warning, "never completed") {
					t.Errorf("seed %s: every receive was completed or cancelled, yet: %s", seed, warning)
				}
			}
		}
	})
}

func TestCallsInTheCornersOfMPIEqualTheirOwnTally(t *testing.T) {
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		cases := []string{
			"intercommunicator", "neighbours", "one_sided", "files", "errors", "many_requests", "past_2_to_the_31",
			"completed_by_another_thread", "threads_at_once",
		}
		if mpi.Name != "openmpi" { // which is MPI 3.1
			cases = append(cases, "persistent_collective", "partitioned", "nonblocking_exchange", "session")
		}
		if mpi.Name == "mpich5" || mpi.Name == "openmpi" { // seconds each, so one for each layout of a status
			cases = append(cases, "huge_status")
		}
		for _, name := range cases {
			t.Run(name, func(t *testing.T) { wantOwnTally(t, harness.Profiled(t, mpi.Case(t, "features.c", name))) })
		}
	})
}

func TestAFailedCallHasNoBytesWhateverItsHandlerDoes(t *testing.T) {
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) {
		bare, run := harness.Bare(t, mpi.Case(t, "failures.c")), harness.Profiled(t, mpi.Case(t, "failures.c"))
		if handled := regexp.MustCompile(`handled [1-9]\d*`); handled.FindString(run.Stderr) != handled.FindString(bare.Stderr) || !handled.MatchString(bare.Stderr) {
			t.Errorf("without the profiler it printed\n%s\nand with it\n%s", bare.Stderr, run.Stderr)
		}
		if warnings := strings.Join(wantOwnTally(t, run).Warnings, "\n"); strings.Contains(warnings, "truncated") || strings.Contains(warnings, "never completed") {
			t.Error(warnings)
		}
	})
}

func TestATruncatedReceiveIsWarnedOf(t *testing.T) {
	forms := []string{"recv", "sendrecv", "mrecv", "wait", "waitall", "persistent"}
	try := func(t *testing.T, mpi harness.MPI, forms ...string) {
		report := wantOwnTally(t, harness.Profiled(t, mpi.Case(t, "failures.c", forms...)))
		wantSaid(t, strings.Join(report.Warnings, "\n"), "truncated", "(rank 0)")
	}
	harness.EveryMPI(t, func(t *testing.T, mpi harness.MPI) { try(t, mpi, forms...) })
	for _, form := range forms { // alone, since one warning stands for all
		t.Run(form, func(t *testing.T) { try(t, harness.Conda("mpich5"), form) })
	}
}

func TestAProgramWhoseMPIInitFailsIsNotOneWithoutMPI(t *testing.T) {
	mpi := harness.MPICH()
	tool := mpi.Build(t, "failed_init.c", "-DLIBRARY", "-shared", "-fPIC")
	run := harness.Profiled(t, mpi.Case(t, "failed_init.c"), "LD_PRELOAD="+harness.Preload()+" "+tool).Succeeded()
	if wantOneLine(t, run, "MPI_Init failed"); len(run.Logs()) > 0 || run.Stdout != "" {
		t.Errorf("it has the logs %v, and printed\n%s", run.Logs(), run.Stdout)
	}
}
