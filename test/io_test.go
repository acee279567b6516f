package test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goipm/test/harness"
)

// goipmRun returns the command that runs another under goipm run.
func goipmRun(command ...string) []string {
	return append([]string{filepath.Join(harness.BuildFolder(), "bin", "goipm"), "run", "--"}, command...)
}

// runVariables are what goipm run needs in a test, followed by the given ones.
func runVariables(t testing.TB, variables ...string) []string {
	return append([]string{"LD_PRELOAD=" + os.Getenv("GOIPM_TEST_PRELOAD"), "IPM_STATEDIR=" + t.TempDir()}, variables...)
}

func underGoipmRun(t testing.TB, command []string, variables ...string) *harness.Run {
	t.Helper()
	return harness.Bare(t, goipmRun(command...), runVariables(t, variables...)...)
}

// filesCase returns the command of a case of files.c, whose calls the compiler leaves as they are written.
func filesCase(t testing.TB, name string, flags ...string) []string {
	t.Helper()
	if harness.Sanitized() {
		flags = append([]string{"-DSANITIZED"}, flags...)
	}
	return []string{harness.Build(t, "gcc", "files.c", append([]string{"-fno-builtin", "-U_FORTIFY_SOURCE"}, flags...)...), name}
}

type fileUse struct {
	Path          string
	Ranks         int
	Reads, Writes int64
	BytesRead     int64 `json:"bytes_read"`
	BytesWritten  int64 `json:"bytes_written"`
}

type fileIO struct {
	Files  struct{ Total int64 }
	ByFile []fileUse `json:"by_file"`
	Others fileUse   `json:"other_files"`
	Sizes  []struct {
		Name  string
		UpTo  int64 `json:"up_to"`
		Count int64
	}
}

func fileIOOf(t testing.TB, report *harness.Report) *fileIO {
	t.Helper()
	var document struct{ IO *fileIO }
	if report.Decode(t, &document); document.IO == nil {
		t.Fatal("no file I/O was measured")
	}
	return document.IO
}

func (io *fileIO) file(name string) fileUse {
	for _, file := range io.ByFile {
		if filepath.Base(file.Path) == name {
			file.Path = ""
			return file
		}
	}
	return fileUse{}
}

func (io *fileIO) written() int64 {
	bytes := io.Others.BytesWritten
	for _, file := range io.ByFile {
		bytes += file.BytesWritten
	}
	return bytes
}

// callsAndBytes has the count and the bytes of each function.
type callsAndBytes map[string][2]int64

func fileCallsOf(scope harness.Scope) callsAndBytes {
	calls := callsAndBytes{}
	for _, call := range scope.Calls {
		if !strings.HasPrefix(call.Name, "MPI_") {
			calls[call.Name] = [2]int64{call.Count, call.Bytes}
		}
	}
	return calls
}

func wantSame[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func eachFormOfFileCalls(t *testing.T, name string, test func(*testing.T, *harness.Report)) {
	for form, flags := range map[string][]string{
		"plain":            {"-O0"},
		"64-bit":           {"-D_FILE_OFFSET_BITS=64"},
		"fortified":        {"-D_FORTIFY_SOURCE=2", "-fno-builtin-__fprintf_chk"},
		"fortified 64-bit": {"-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"},
	} {
		t.Run(form, func(t *testing.T) { test(t, underGoipmRun(t, filesCase(t, name, flags...)).Report()) })
	}
}

func TestEveryFormOfAPOSIXCallCountsUnderItsName(t *testing.T) {
	eachFormOfFileCalls(t, "descriptors", func(t *testing.T, report *harness.Report) {
		wantSame(t, "calls", fileCallsOf(report.Scope), callsAndBytes{
			"open": {2, 0}, "openat": {1, 0}, "creat": {1, 0}, "close": {1, 0},
			"fsync": {1, 0}, "fdatasync": {1, 0}, "ftruncate": {1, 0}, "lseek": {1, 0},
			"write": {4, 2050}, "pwrite": {1, 7}, "writev": {1, 30}, "pwritev": {1, 10}, "pwritev2": {1, 20}, "dprintf": {1, 5},
			"read": {1, 100}, "pread": {1, 9}, "readv": {1, 30}, "preadv": {1, 10}, "preadv2": {1, 20},
			"sendfile": {1, 11}, "copy_file_range": {1, 12},
		})
		io := fileIOOf(t, report)
		wantSame(t, "data", io.file("data"), fileUse{Ranks: 1, Reads: 5, BytesRead: 169, Writes: 9, BytesWritten: 2122})
		wantSame(t, "copy", io.file("copy"), fileUse{Ranks: 1, Writes: 2, BytesWritten: 23})
		sizes := map[int64]int64{}
		for _, size := range io.Sizes {
			if size.Name == "write" {
				sizes[size.UpTo] = size.Count
			}
		}
		wantSame(t, "sizes of write", sizes, map[int64]int64{0: 1, 1: 1, 1024: 1, 2048: 1})
	})
}

func TestEveryFormOfAStdioCallCountsUnderItsName(t *testing.T) {
	eachFormOfFileCalls(t, "streams", func(t *testing.T, report *harness.Report) {
		wantSame(t, "calls", fileCallsOf(report.Scope), callsAndBytes{
			"fopen": {1, 0}, "freopen": {1, 0}, "fclose": {1, 0}, "fflush": {1, 0}, "fseek": {1, 0},
			"fprintf": {1, 8}, "vfprintf": {1, 7}, "fputs": {1, 3}, "fputc": {1, 1}, "putc": {1, 1}, "fwrite": {2, 10008},
			"fgets": {1, 8}, "getline": {1, 7}, "fscanf": {1, 3}, "fgetc": {2, 1}, "getc": {1, 1}, "fread": {3, 10008},
			"printf": {1, 3}, "puts": {1, 5},
		})
	})
}

func TestFscanfCountsTheBytesThatItConsumed(t *testing.T) {
	const size = 10*2 + 90*3 + 900*4 + 9000*5 + 20000*6
	report := underGoipmRun(t, filesCase(t, "scans")).Report()
	wantSame(t, "fscanf", fileCallsOf(report.Scope)["fscanf"], [2]int64{30001, size})
}

func TestPipesSocketsDevicesAndMemoryAreNoFiles(t *testing.T) {
	report := underGoipmRun(t, filesCase(t, "no_files")).Report()
	wantSame(t, "calls", fileCallsOf(report.Scope), callsAndBytes{"open": {2, 0}, "write": {1, 3}})
}

func TestFileCallsKeepErrno(t *testing.T) {
	underGoipmRun(t, filesCase(t, "keeps_errno")).Log()
}

func TestTheBusiestFilesAreNamedAndTheRestFolded(t *testing.T) {
	run := underGoipmRun(t, filesCase(t, "many_files"))
	io := fileIOOf(t, run.Report())
	outranked := run.Own().Sum("small files that took as long as a large one weighs") > 32-3
	for _, name := range []string{"large0", "large1", "large2"} {
		if file := io.file(name); file != (fileUse{}) || !outranked {
			wantSame(t, name, file, fileUse{Ranks: 1, Writes: 32, BytesWritten: 32 << 20})
		}
	}
	wantSame(t, "named files", len(io.ByFile), 32)
	wantSame(t, "files", io.Files.Total, 2003)
	wantSame(t, "bytes of all files", io.written(), 3*32<<20+2000*10)
}

func TestMoreOpenFilesThanTheTableHoldsLoseNothing(t *testing.T) {
	io := fileIOOf(t, underGoipmRun(t, filesCase(t, "many_open_files")).Report())
	wantSame(t, "files and bytes", [2]int64{io.Files.Total, io.written()}, [2]int64{600, 6000})
}

func TestFileCallsOfManyThreadsAreExact(t *testing.T) {
	report := underGoipmRun(t, filesCase(t, "threads")).Report()
	wantSame(t, "data", fileIOOf(t, report).file("data"), fileUse{Ranks: 1, Writes: 200 * 1000, BytesWritten: 200 * 10 * 5050})
	var document struct {
		PerRank []struct {
			FileIO float64 `json:"file_io"`
		} `json:"per_rank"`
	}
	report.Decode(t, &document)
	if got, want := document.PerRank[0].FileIO, report.Call("fopen").Seconds; math.Abs(got-want) > 2e-6 {
		t.Errorf("the main thread's file time is %g s, but its only call took %g s", got, want)
	}
}

func TestFileCallsInSignalHandlersAreExact(t *testing.T) {
	run := underGoipmRun(t, filesCase(t, "signals"))
	report := run.Report()
	var writes, fwrites int64
	if _, err := fmt.Sscan(run.Stdout, &writes, &fwrites); err != nil {
		t.Fatal(err)
	}
	report.WantCounts(t, map[string]int64{"write": writes, "close": writes, "fwrite": fwrites})
}

func TestThreadsCanBeCancelledInFileCalls(t *testing.T) {
	io := fileIOOf(t, underGoipmRun(t, filesCase(t, "cancellation")).Report())
	wantSame(t, "after", io.file("after"), fileUse{Ranks: 1, Writes: 1, BytesWritten: 5})
}

func TestChildrenDoNotCountOrConfuseTheParentsFiles(t *testing.T) {
	io := fileIOOf(t, underGoipmRun(t, filesCase(t, "forks")).Report())
	wantSame(t, "data", io.file("data"), fileUse{Ranks: 1, Writes: 2, BytesWritten: 200})
	wantSame(t, "bytes of all files", io.written(), 200)
}

func TestFileCallsBeforeAndAfterMainCount(t *testing.T) {
	report := underGoipmRun(t, filesCase(t, "around_main")).Report()
	wantSame(t, "write", fileCallsOf(report.Scope)["write"], [2]int64{3, 7})
}

func TestOddFileNamesStayTextAndStayApart(t *testing.T) {
	run := underGoipmRun(t, filesCase(t, "odd_names"), "IPM_REPORT=full")
	if io := fileIOOf(t, run.Report()); io.Files.Total != 4 || io.written() != 15 {
		t.Errorf("got %+v, want 4 files and 15 bytes", io)
	}
	if strings.Contains(run.Stderr, "\033") || !strings.Contains(run.Stderr, `<a href="x">`) {
		t.Errorf("the banner is\n%s", run.Stderr)
	}
}

func TestLanguageRuntimesAreSeen(t *testing.T) {
	t.Run("C++", func(t *testing.T) {
		report := underGoipmRun(t, []string{harness.Build(t, "g++", "files.cpp")}).Report()
		data, calls := fileIOOf(t, report).file("data"), fileCallsOf(report.Scope)
		wantSame(t, "bytes", [2]int64{data.BytesWritten, data.BytesRead}, [2]int64{1100000, 1100000})
		wantSame(t, "bytes of write and writev", calls["write"][1]+calls["writev"][1], 1100000)
	})
	t.Run("Fortran", func(t *testing.T) {
		report := underGoipmRun(t, []string{harness.Build(t, "gfortran", "files.f90")}).Report()
		io := fileIOOf(t, report)
		wantSame(t, "bytes", [3]int64{io.file("text").BytesWritten, io.file("data").BytesWritten, report.Call("write").Bytes}, [3]int64{10000, 80000, 90000})
	})
	t.Run("Python", func(t *testing.T) {
		const script = "with open('data', 'w') as f:\n for i in range(10000): f.write('123456789\\n')\nopen('data').read()"
		data := fileIOOf(t, underGoipmRun(t, []string{"/usr/bin/python3", "-S", "-c", script}).Report()).file("data")
		wantSame(t, "bytes", [2]int64{data.BytesWritten, data.BytesRead}, [2]int64{100000, 100000})
	})
}

func TestOnlyTheApplicationsOwnIOWithinTheWindowCounts(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		report := harness.Profiled(t, mpi.Launch(2, mpi.Build(t, "files_mpi.c", "-fopenmp"))).Report()
		wantSame(t, "calls", fileCallsOf(report.Scope), callsAndBytes{"open": {2, 0}, "close": {2, 0}, "write": {22, 20200}})
		wantSame(t, "checkpoint", fileCallsOf(report.Region(t, "checkpoint")), callsAndBytes{"open": {2, 0}, "close": {2, 0}, "write": {20, 20000}})
		io := fileIOOf(t, report)
		wantSame(t, "common", io.file("common"), fileUse{Ranks: 2, Writes: 2, BytesWritten: 200})
		wantSame(t, "data.1", io.file("data.1"), fileUse{Ranks: 1, Writes: 10, BytesWritten: 10000})
	})
}

func TestEachModuleGoesOffAndLeavesTheOthersOn(t *testing.T) {
	mpi := harness.OpenMPI()
	command := mpi.Launch(2, mpi.Build(t, "files_mpi.c", "-fopenmp"))
	for list, want := range map[string]string{
		"":              "mpi openmp posixio counters self",
		"-mpi":          "openmp posixio counters self",
		"-openmp":       "mpi posixio counters self",
		"-posixio":      "mpi openmp counters self",
		"-counters":     "mpi openmp posixio self",
		"-self":         "mpi openmp posixio counters",
		"MPI":           "mpi",
		"posixio, self": "posixio self",
	} {
		t.Run(list, func(t *testing.T) {
			report := harness.Profiled(t, command, "IPM_MODULES="+list).Report()
			var document struct {
				OpenMP   any `json:"openmp_runtime"`
				IO, Self any
			}
			report.Decode(t, &document)
			var on []string
			for _, module := range []struct {
				name string
				on   bool
			}{
				{"mpi", report.Call("MPI_File_write_at_all").Count > 0}, {"openmp", document.OpenMP != nil},
				{"posixio", document.IO != nil}, {"counters", len(report.Counters) > 0}, {"self", document.Self != nil},
			} {
				if module.on {
					on = append(on, module.name)
				}
			}
			wantSame(t, "modules", strings.Join(on, " "), want)
			if strings.Contains(want, "mpi") && document.IO != nil {
				wantSame(t, "bytes written", fileIOOf(t, report).written(), 20200)
			}
		})
	}
}

func TestTheProfilerReportsItsOwnCost(t *testing.T) {
	mpi := harness.MPICH()
	run := harness.Profiled(t, mpi.Launch(2, mpi.Build(t, "files_mpi.c", "-fopenmp")), "IPM_REPORT=full")
	var document struct{ Self map[string]any }
	run.Report().Decode(t, &document)
	for _, key := range []string{
		"setup_seconds", "core_seconds", "estimated_wrapper_seconds", "state_bytes", "estimated_runtime_bytes", "table_entries", "table_fill",
	} {
		figure, _ := document.Self[key].(map[string]any)
		if least, _ := figure["min"].(float64); least <= 0 {
			t.Errorf("%s is %v, want more than 0 on each rank", key, document.Self[key])
		}
	}
	wantSame(t, "dropped", document.Self["dropped"], any(0.0))
	for _, text := range []string{"The profiler's own cost", "dropped calls", "Busiest files", "data.1"} {
		if !strings.Contains(run.Stdout, text) {
			t.Errorf("the full banner lacks %q:\n%s", text, run.Stdout)
		}
	}
}

// BenchmarkFwrite reports what the profiler adds to an fwrite of 8 bytes, while it counts and while it is idle.
func BenchmarkFwrite(b *testing.B) {
	command := filesCase(b, "fwrite_cost")
	bare, idle, counting := math.Inf(1), math.Inf(1), math.Inf(1)
	take := func(best *float64, run *harness.Run) {
		nanoseconds, err := strconv.ParseFloat(strings.TrimSpace(run.Succeeded().Stdout), 64)
		if err != nil {
			b.Fatal(err)
		}
		*best = min(*best, nanoseconds)
	}
	for b.Loop() {
		for range 5 {
			take(&bare, harness.Bare(b, command))
			take(&idle, harness.Profiled(b, command))
			take(&counting, underGoipmRun(b, command))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bare, "bare-ns")
	b.ReportMetric(counting-bare, "added-ns")
	b.ReportMetric(counting/bare, "x-bare")
	b.ReportMetric(idle-bare, "idle-added-ns")
}
