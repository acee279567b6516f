package test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"goipm/report/profile"
	"goipm/report/xmllog"
	"goipm/test/harness"
)

func ranksOf(t *testing.T, log string) (ranks []*profile.Rank) {
	t.Helper()
	file, err := os.Open(log)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for reader := xmllog.NewReader(file); ; {
		rank, err := reader.Next()
		if rank == nil {
			if len(ranks) == 0 {
				t.Fatalf("%s has no rank: %v", log, err)
			}
			return ranks
		}
		ranks = append(ranks, rank)
	}
}

func needWalk(t *testing.T) {
	t.Helper()
	if runtime.GOARCH != "amd64" {
		t.Skip("the stack is walked only on x86-64")
	}
}

// A backtrace is a line of the file that paths.c writes.
type backtrace struct {
	name         string
	calls, known int
	callers      []uint64
}

func backtracesOf(t *testing.T, file string) map[int64]*backtrace {
	t.Helper()
	bySize := map[int64]*backtrace{}
	for line := range strings.Lines(fileText(t, file)) {
		var b backtrace
		var size int64
		if _, err := fmt.Sscan(line, &b.name, &size, &b.calls, &b.known); err != nil {
			t.Fatal(err)
		}
		for _, word := range strings.Fields(line)[4:] {
			address, _ := strconv.ParseUint(word, 10, 64)
			b.callers = append(b.callers, address)
		}
		bySize[size] = &b
	}
	return bySize
}

// wantBacktraces checks each path of a run of paths.c against what backtrace() gave the program.
func wantBacktraces(t *testing.T, run *harness.Run, depth, cases int) {
	t.Helper()
	for _, rank := range ranksOf(t, run.Log()) {
		bySize, names := backtracesOf(t, filepath.Join(run.Folder, fmt.Sprint("paths.", rank.Rank))), map[string]bool{}
		for _, e := range rank.Entries {
			if e.Call != "MPI_Sendrecv" || e.Part {
				continue
			}
			b := bySize[e.Size]
			b.calls, names[b.name] = b.calls-int(e.Count), true
			sites, cut := rank.AppendPath(nil, e.Site, e.Path)
			var got []uint64
			for _, site := range sites[1:] {
				got = append(got, rank.Sites[site].Address)
			}
			frames, wantCut := b.known, b.name != "locked" // where there is no backtrace to go by
			if frames == 0 {
				// Above main are two frames of libc and _start, and above a thread's function two of libc.
				if frames, wantCut = 1+len(b.callers)-3, false; e.Thread != 0 {
					frames++
				}
				if b.name == "destructor" && len(b.callers) == 5 { // nested, at_end, and one more of libc
					frames--
				}
			}
			frames, wantCut = min(frames, depth), wantCut || frames > depth
			if common := min(len(got), len(b.callers)); len(sites) != frames || cut != wantCut || !slices.Equal(got[:common], b.callers[:common]) {
				t.Errorf("%s: the callers are %x, cut %v; want %d of %x, cut %v", b.name, got, cut, frames-1, b.callers, wantCut)
			}
		}
		for _, b := range bySize {
			if b.calls != 0 {
				t.Errorf("%s: %d calls by way of %x are missing", b.name, b.calls, b.callers)
			}
		}
		if len(names) != cases || len(rank.Warnings) > 0 && strings.Contains(strings.Join(rank.Warnings, " "), "path") {
			t.Errorf("got the cases %v and the warnings %q; want %d cases", slices.Sorted(maps.Keys(names)), rank.Warnings, cases)
		}
	}
}

func TestCallPathsAreThoseOfBacktraceOrEndEarly(t *testing.T) {
	needWalk(t)
	const cases = 20
	plugin := func(frame string) string {
		return harness.Build(t, "cc", "paths.c", "-shared", "-fPIC", "-DPLUGIN="+frame)
	}
	for _, c := range []struct {
		mpi     harness.MPI
		flags   []string
		setting string
		depth   int
	}{
		{harness.OpenMPI(), []string{"-fopenmp"}, "", 32},
		{harness.MPICH(), []string{"-fopenmp", "-O1", "-fno-omit-frame-pointer", "-no-pie"}, "7", 7},
		{harness.MPICH(), []string{"-fopenmp", "-O1", "-fno-omit-frame-pointer", "-no-pie"}, "1", 1},
	} {
		t.Run(fmt.Sprint(c.mpi.Name, c.depth), func(t *testing.T) {
			command := c.mpi.Launch(2, c.mpi.Build(t, "paths.c", c.flags...), plugin("1000"), plugin("2000"))
			wantBacktraces(t, harness.Profiled(t, command, "IPM_PATHS="+c.setting, "IPM_LOG_LIMIT=none").Succeeded(), c.depth, cases)
		})
	}
}

// wantPaths checks the calls of a function by the names in their paths.
func wantPaths(t *testing.T, log, call string, want map[string]int64) {
	t.Helper()
	summary, got := summaryOf(t, log), map[string]int64{}
	for _, rank := range ranksOf(t, log) {
		for _, e := range rank.Entries {
			if e.Call != call {
				continue
			}
			var names []string
			sites, cut := rank.AppendPath(nil, e.Site, e.Path)
			for _, site := range sites {
				name, _, _ := strings.Cut(summary.Describe(rank.Key(site)), " ")
				names = append(names, name)
			}
			if cut {
				names = append(names, "...")
			}
			got[strings.Join(names, " ")] += e.Count
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("the paths of %s are %v, want %v", call, got, want)
	}
}

func TestCallPathsOfFortranBeginAboveTheBinding(t *testing.T) {
	needWalk(t)
	for binding, mpi := range map[string]harness.MPI{"USE_MPI": harness.MPICH(), "USE_MPI_F08": harness.OpenMPI()} {
		program := mpi.Build(t, "paths.F90", "-D"+binding, "-O1", "-fno-inline", "-fstack-arrays")
		wantPaths(t, harness.Profiled(t, mpi.Launch(2, program)).Succeeded().Log(), "MPI_Allreduce",
			map[string]int64{"sums::global_sum sums::residual paths main": 6, "sums::global_sum sums::time_step paths main": 10})
	}
}

func TestCallPathsOfPythonAreItsOwnFrames(t *testing.T) {
	run := harness.Profiled(t, harness.OpenMPI().Launch(2, "/usr/bin/python3", harness.Program("paths.py")), "IPM_PATHS=deep").Succeeded()
	wantPaths(t, run.Log(), "MPI_Allreduce", map[string]int64{"global_sum residual <module>": 6, "global_sum time_step <module>": 10})
	wantSaid(t, run.Stderr, `IPM_PATHS="deep" is not valid`)
}

func TestCallsBeyondTheBoundOfPathsKeepTheirSite(t *testing.T) {
	needWalk(t)
	mpi := harness.OpenMPI()
	run := harness.Profiled(t, mpi.Launch(2, mpi.Build(t, "paths.c", "-fopenmp"))).Succeeded()
	summary := summaryOf(t, run.Log())
	for _, site := range summary.MergedSites() {
		if name := summary.Describe(site.Site); site.Call == "MPI_Barrier" && (site.Count != 2<<15 || !strings.HasPrefix(name, "fan_out")) {
			t.Errorf("got %d barriers at %s", site.Count, name)
		}
	}
	wantSaid(t, run.Stdout, "too many distinct call paths")
	if size := len(fileText(t, run.Log())); size > 2e6 {
		t.Errorf("the log has %d bytes", size)
	}
}

func TestCallPathsSurviveAKill(t *testing.T) {
	needWalk(t)
	job := startLiveJob(t, harness.MPICH(), 2, "race")
	job.kill()
	for _, rank := range ranksOf(t, harness.Goipm(t, "recover", job.state).Log()) {
		for _, e := range rank.Entries {
			want := map[string]int{"MPI_Barrier": 1, "MPI_Send": 2}[e.Call] // main, and race
			if sites, cut := rank.AppendPath(nil, e.Site, e.Path); want > 0 && (len(sites) != want || cut) {
				t.Fatalf("the path of %s has %d frames, cut %v; want %d", e.Call, len(sites), cut, want)
			}
		}
	}
}
