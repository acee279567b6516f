package test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

func TestAProgramWithMuslRunsAsEver(t *testing.T) {
	for _, variable := range []string{"IPM_OFF=0", "IPM_RUN=1-a"} {
		run := harness.Profiled(t, []string{harness.Build(t, "musl-gcc", "guest/plain.c")}, variable).Succeeded()
		wantSame(t, "output", run.Stdout+run.Stderr, plainAnswer)
	}
	wantSaid(t, sameAnswers(t, []string{harness.Build(t, "musl-gcc", "guest/asks.c")}).Stdout, "host: MPI_Init 0 0\n")
	wantSame(t, "namesakes", harness.Profiled(t, []string{namesake(t, "musl-gcc")}).Stdout, namesakesAnswer)
}

func TestTheTarballProfilesWithGlibc228(t *testing.T) {
	mpi := harness.Conda("mpich5") // it is built for an older glibc still
	tools := filepath.Dir(filepath.Dir(filepath.Dir(mpi.CC)))
	roots, _ := filepath.Glob(filepath.Join(tools, "glibc228", "*", "sysroot"))
	if len(roots) == 0 {
		harness.Missing(t, "glibc 2.28")
	}
	old := filepath.Join(roots[0], "lib64")
	program := mpi.Build(t, "guest/old_glibc.c", "--sysroot="+roots[0], "-B"+roots[0]+"/usr/lib64", "-L"+roots[0]+"/usr/lib64", "-L"+old)

	library := filepath.Join(unpackedTarball(t), "lib", "libgoipm.so")
	run := harness.Bare(t, mpi.Launch(2, "env", "LD_PRELOAD="+library, filepath.Join(old, "ld-2.28.so"), "--library-path", old, program),
		"IPM_STATEDIR="+t.TempDir())
	run.Report().WantCounts(t, map[string]int64{"MPI_Barrier": 2 * 5000})
	wantSame(t, "stderr", run.Stderr, "")
	wantSaid(t, run.Stdout, "glibc 2.28, close_range 0\n")
}

func TestAarch64UnderEmulation(t *testing.T) {
	if runtime.GOARCH == "arm64" {
		t.Skip("every other test runs that code here")
	}
	const compiler = "aarch64-linux-gnu-gcc"
	library := filepath.Join(harness.BuildFolder(), "aarch64", "lib", "libgoipm.so")
	if _, err := os.Stat(library); err != nil {
		t.Fatalf("%v: run make aarch64", err)
	}
	emulated := func(command ...string) *harness.Run {
		return harness.Bare(t, slices.Concat([]string{"qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", "LD_PRELOAD=" + library}, command),
			"IPM_STATEDIR="+t.TempDir(), "OMP_NUM_THREADS=2")
	}

	wantSame(t, "namesakes", emulated(namesake(t, compiler)).Succeeded().Stdout, namesakesAnswer)
	wantSame(t, "files", emulated(harness.Build(t, compiler, "guest/plain.c")).Succeeded().Stdout, plainAnswer)
	if answers := emulated(harness.Build(t, compiler, "guest/asks.c")).Succeeded().Stdout; strings.Contains(answers, " 1") || answers == "" {
		t.Errorf("a program without MPI found some:\n%s", answers)
	}
	opens, needs := harness.Build(t, compiler, "guest/opens.c"), harness.Build(t, compiler, "guest/stub.c", sharedFlags...)
	has := harness.Build(t, compiler, "guest/stub.c", append(sharedFlags, "-DANSWER=10")...)
	wantSame(t, "plug-ins", emulated(opens, needs, "global", has, needs, "use").Stdout, "host: opened 0\nhost: opened 1\nhost: opened 1\nhost: 11 10\n")

	run := emulated(openMPWithoutMPI(t, compiler)...)
	wantBanners(t, run, 1)
	report := run.Report()
	wantSame(t, "data", fileIOOf(t, report).file("data"), fileUse{Ranks: 1, Writes: 3, BytesWritten: 120})
	var openmp struct {
		Regions []struct{ Threads int } `json:"openmp_regions"`
	}
	report.Decode(t, &openmp)
	wantSame(t, "regions", openmp.Regions, []struct{ Threads int }{{2}})

	// Its wrapper is in assembly. The program checks the order of its iterations, each of which waits for the one before.
	doacross := ompRead(t, "omp_constructs.c", emulated(harness.Build(t, compiler, "omp_constructs.c", "-fopenmp"), "doacross").Report())
	if region := doacross.find(doacross.Regions, "doacross"); region.Entries != 1 || region.Critical <= 0 {
		t.Errorf("want one entry with a wait for an iteration, got %+v", region)
	}
}
