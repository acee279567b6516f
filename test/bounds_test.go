package test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/test/harness"
)

// habits returns the command that runs cases of bounds.c, given as "CASE N CASE N".
func habits(t testing.TB, mpi harness.MPI, ranks int, cases string) []string {
	t.Helper()
	return mpi.Launch(ranks, append([]string{mpi.Build(t, "bounds.c", "-rdynamic")}, strings.Fields(cases)...)...)
}

// costOfHabits returns the first rank's peak memory in MB, and its CPU seconds.
func costOfHabits(t testing.TB, run *harness.Run) (megabytes, seconds float64) {
	t.Helper()
	_, line, _ := strings.Cut(run.Succeeded().Stdout, "peak ")
	if _, err := fmt.Sscanf(line, "%g cpu %g", &megabytes, &seconds); err != nil {
		t.Fatalf("%v in\n%s", err, run.Stdout)
	}
	return megabytes * 1024 / 1e6, seconds
}

func wantLogWithin(t *testing.T, log string, least, most int64) {
	t.Helper()
	if info, err := os.Stat(log); err != nil || info.Size() < least || info.Size() > most {
		t.Errorf("got a log of %d bytes, want %d to %d", info.Size(), least, most)
	}
}

func wantWarningWith(t *testing.T, report *harness.Report, words string, want bool) {
	t.Helper()
	if strings.Contains(strings.Join(report.Warnings, "\n"), words) != want {
		t.Errorf("a warning with %q is wanted: %t; got %q", words, want, report.Warnings)
	}
}

const notMeasured = -1

// wantBytes compares the bytes of functions, which may be notMeasured.
func wantBytes(t *testing.T, report *harness.Report, want map[string]int64) {
	t.Helper()
	var all struct {
		Calls []struct {
			Name  string
			Bytes *int64
		}
	}
	report.Decode(t, &all)
	got := map[string]int64{}
	for _, call := range all.Calls {
		if _, wanted := want[call.Name]; wanted {
			if got[call.Name] = notMeasured; call.Bytes != nil {
				got[call.Name] = *call.Bytes
			}
		}
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("bytes:\n%s", difference)
	}
}

const everyHabit = "regions 2000 sites 1 sizes 200000 open_requests 32000 forgotten_sends 50000 files 500 regions_never_entered 100 regions_never_left 5000"

func TestEveryHabitAtOnceStaysWithinTheBoundsAndIsCounted(t *testing.T) {
	run := harness.Profiled(t, habits(t, harness.OpenMPI(), 2, everyHabit))
	wantLogWithin(t, run.Log(), 0, 2e6)
	report := run.Report()
	report.WantCounts(t, map[string]int64{"MPI_Barrier": 2 * (2000 + 4096), "MPI_Bcast": 2 * 200000, "MPI_Isend": 2 * 82000})
	wantBytes(t, report, map[string]int64{"MPI_Bcast": 200000 * 199999, "MPI_Isend": 2 * (2*32000 + 50000), "MPI_Irecv": 2 * (2*32000 + 5)})
	for _, words := range []string{"too many regions", "some call sites", "message sizes", "not all were followed", "only the first few are named"} {
		wantWarningWith(t, report, words, true)
	}
	var cost struct {
		Self struct {
			State struct{ Max float64 } `json:"state_bytes"`
		}
	}
	if report.Decode(t, &cost); cost.Self.State.Max == 0 || cost.Self.State.Max > 18e6 {
		t.Errorf("the state has %g bytes, of which 18 MB would leave no room for the rest", cost.Self.State.Max)
	}
}

func TestSendsThatAreNeverWaitedForCostNoOtherRequestItsBytes(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		const n = 100000
		report := harness.Profiled(t, habits(t, mpi, 2, fmt.Sprint("forgotten_sends ", n))).Report()
		wantBytes(t, report, map[string]int64{"MPI_Isend": 2 * n, "MPI_Irecv": 2 * 5, "MPI_Start": 2 * 7, "MPI_Recv": 2 * (n + 7)})
		wantWarningWith(t, report, "counts, times and bytes are whole", true)
	})
}

func TestThreadsThatForgetSendsKeepTheirReceives(t *testing.T) {
	const n, threads = 20000, 2 * 3
	report := harness.Profiled(t, habits(t, harness.OpenMPI(), 2, fmt.Sprint("threads_forget_sends ", n))).Report()
	wantBytes(t, report, map[string]int64{"MPI_Isend": 4 * n * threads, "MPI_Start": 4 * n * threads})
	wantWarningWith(t, report, "not all were followed", true)
}

func TestBytesOfTooManyRequestsAreRightOrNotMeasured(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		for _, c := range []struct {
			cases string
			want  map[string]int64
			lost  bool
		}{
			{"open_requests 32768", map[string]int64{"MPI_Isend": 4 * 32768, "MPI_Irecv": 4 * 32768}, false},
			{"open_requests 50000 open_requests 10", map[string]int64{"MPI_Isend": 4 * 50010, "MPI_Irecv": notMeasured}, true},
			// The oldest are given up, and these are never started again.
			{"forgotten_persistent 50000", map[string]int64{"MPI_Start": 2 * 3 * 50000}, false},
			{"persistent_requests 50000", map[string]int64{"MPI_Start": notMeasured, "MPI_Recv": 2 * 3 * 50000}, true},
		} {
			report := harness.Profiled(t, habits(t, mpi, 2, c.cases)).Report()
			wantBytes(t, report, c.want)
			wantWarningWith(t, report, "are not measured", c.lost)
		}
	})
}

// pairsOf returns the traffic of all_pairs.
func pairsOf(ranks int, sizes int64) (links []harness.Link) {
	for pair := range ranks * ranks {
		if from, to := pair/ranks, pair%ranks; from != to {
			links = append(links, harness.Link{From: from, To: to, Messages: sizes, Bytes: sizes * (sizes + 1) / 2})
		}
	}
	return links
}

func TestTheRootsLimitFoldsSizesAndKeepsTheTraffic(t *testing.T) {
	const ranks, sizes = 4, 400
	mpi := harness.OpenMPI()
	rank := habits(t, mpi, ranks-1, fmt.Sprint("all_pairs ", sizes))[1:]
	for limit, within := range map[string][2]int64{"50kB": {0, ranks * 50e3}, "none": {ranks * 400e3, 1e9}} {
		first := slices.Concat([]string{"env", "IPM_LOG_LIMIT=" + limit}, rank[2:])
		run := harness.Profiled(t, slices.Concat(mpi.Launch(1, first...), []string{":"}, rank), "IPM_LOG_LIMIT=300kB")
		wantLogWithin(t, run.Log(), within[0], within[1])
		report := run.Report()
		if difference := cmp.Diff(pairsOf(ranks, sizes), report.Traffic); difference != "" {
			t.Errorf("%s:\n%s", limit, difference)
		}
		wantBytes(t, report, map[string]int64{"MPI_Irecv": ranks * (ranks - 1) * sizes * (sizes + 1) / 2})
		wantWarningWith(t, report, "message sizes within a power of two;", limit != "none")
	}
}

func TestAFewRanksWriteTheLogAndTakeSignalsMeanwhile(t *testing.T) {
	for writer, want := range map[string][]int{"serial": {0}, "parallel": {0, 4}} {
		run := harness.Profiled(t, habits(t, harness.OpenMPI(), 6, "report_writes 1"), "IPM_LOGWRITER="+writer)
		if run.Report().Ranks != 6 || strings.Count(run.Stdout, "writes with") != len(want) {
			t.Errorf("%s: want writes by the ranks %v:\n%s", writer, want, run.Stdout)
		}
		for _, rank := range want {
			wantPatterns(t, run.Stdout, fmt.Sprintf("^rank %d writes with SIGTERM open$", rank))
		}
	}
}

func TestAKillWhileTheLogIsWrittenLeavesNothingOnceItIsRecovered(t *testing.T) {
	for _, writer := range []string{"serial", "parallel"} {
		state, elsewhere := t.TempDir(), t.TempDir()
		run := harness.Profiled(t, habits(t, harness.MPICH(), 2, "sizes 20000 die_at_write 0"), "IPM_LOGWRITER="+writer, "IPM_STATEDIR="+state, "IPM_LOG_LIMIT=60kB")
		if left, _ := os.ReadDir(run.Folder); run.Status == 0 || len(run.Logs()) > 0 || writer == "parallel" && len(left) != 1 {
			t.Fatalf("%s: the job was not killed while it wrote: status %d, files %v", writer, run.Status, left)
		}
		for limit, within := range map[string][2]int64{"": {0, 2 * 60e3}, "none": {2 * 2e6, 1e9}} {
			log := filepath.Join(elsewhere, limit+"killed.ipm.xml")
			harness.Bare(t, []string{filepath.Join(harness.BuildFolder(), "bin", "goipm"), "recover", state, "-o", log}, "IPM_LOG_LIMIT="+limit).Succeeded()
			wantLogWithin(t, log, within[0], within[1])
			wantBytes(t, harness.Parse(t, log), map[string]int64{"MPI_Bcast": 20000 * 19999})
		}
		if left, _ := os.ReadDir(run.Folder); len(left) > 0 {
			t.Errorf("%s: %v is left", writer, left)
		}
	}
}

func TestFoldersAboveAUsersStateStayOpenToOthers(t *testing.T) {
	const everyones, private = fs.ModeSticky | 0o777, fs.FileMode(0o700)
	for _, c := range []struct {
		around fs.FileMode
		path   string
		want   []fs.FileMode
	}{
		{everyones, "goipm/state/go", []fs.FileMode{everyones, everyones, private}},
		{everyones, "ipm-go/4711/state/", []fs.FileMode{private, private, private}},
		{0o755, "goipm/go", []fs.FileMode{0o755, private}},
		{fs.ModeSetgid | 0o770, "goipm/go", []fs.FileMode{fs.ModeSetgid | fs.ModeSticky | 0o770, fs.ModeSetgid | private}},
	} {
		folder := t.TempDir()
		if err := os.Chmod(folder, c.around); err != nil {
			t.Fatal(err)
		}
		command := append([]string{"sh", "-c", `umask 077; exec "$@"`, "sh"}, habits(t, harness.MPICH(), 2, "")...)
		harness.Profiled(t, command, "USER=go", "IPM_STATEDIR="+folder+"/"+c.path).Log()
		for i, want := range c.want {
			folder = filepath.Join(folder, strings.Split(c.path, "/")[i])
			if info, err := os.Stat(folder); err != nil || info.Mode() != fs.ModeDir|want {
				t.Errorf("%s, in a folder of mode %v: got %v and %v, want %v", folder, c.around, info, err, want)
			}
		}
	}
}

// BenchmarkMemoryOfHabits gives the memory that the profiler adds to a rank, and fails above the bound.
func BenchmarkMemoryOfHabits(b *testing.B) {
	for _, cases := range []string{
		"sizes 1000000", "forgotten_sends 10000000", "forgotten_persistent 500000", "open_requests 1500000", "regions 100000",
		"regions_never_entered 1000000", "regions_never_left 1000000", "sites 1", "handles 100000", "files 100000", "brief_threads 100000", everyHabit,
	} {
		const bound = 32
		name := strings.Fields(cases)[0]
		if cases == everyHabit {
			name = "all"
		}
		b.Run(name, func(b *testing.B) {
			command := habits(b, harness.OpenMPI(), 1, cases)
			for b.Loop() {
				bare, _ := costOfHabits(b, harness.Bare(b, command))
				profiled, _ := costOfHabits(b, harness.Profiled(b, command))
				if b.ReportMetric(profiled-bare, "added-MB"); profiled-bare > bound {
					b.Errorf("%.1f MB were added", profiled-bare)
				}
			}
		})
	}
}

// BenchmarkManyOpenRequests gives the CPU time added to a request among 3 million, over that among 300,000.
func BenchmarkManyOpenRequests(b *testing.B) {
	added := func(cases string) float64 {
		command := habits(b, harness.OpenMPI(), 1, cases)
		bare, profiled := 1e9, 1e9
		for range 3 {
			_, without := costOfHabits(b, harness.Bare(b, command))
			_, with := costOfHabits(b, harness.Profiled(b, command))
			bare, profiled = min(bare, without), min(profiled, with)
		}
		return (profiled - bare) / 3e6 * 1e9
	}
	for b.Loop() {
		few, many := added(strings.Repeat("open_requests 150000 ", 10)), added("open_requests 1500000")
		b.ReportMetric(many, "ns/request")
		b.ReportMetric(many/few, "many/few")
	}
}
