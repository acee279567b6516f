package test

import (
	"os"
	"path/filepath"
	"testing"

	"goipm/test/harness"
)

func TestTargetAndTeamsConstructsMakeNoRegions(t *testing.T) {
	for _, toolchain := range ompToolchains()[:2] { // LLVM's runtime lacks the entry points of GCC's target constructs
		for name, want := range map[string]struct {
			region  string
			entries int64
			onLLVM  string // why the efficiencies are withheld; libgomp runs all this on the threads that meet it
		}{
			"brief_nowait": {}, "long_nowait": {onLLVM: "helper threads"}, "in_region": {"around target", 1, "helper threads"},
			"one_team": {"in teams", 1, ""}, "two_teams": {"in teams", 2, "teams construct"}, "plain_teams": {onLLVM: "teams construct"},
		} {
			t.Run(toolchain.name+"/"+name, func(t *testing.T) {
				command := []string{harness.Build(t, toolchain.compiler, "omp_offload.c", toolchain.flags...), name}
				c := ompRead(t, "omp_offload.c", harness.Profiled(t, command, "KMP_TEAMS_THREAD_LIMIT=4", "LIBOMP_NUM_HIDDEN_HELPER_THREADS=2").Report())
				entries := map[string]int64{"last": 1}
				if want.region != "" {
					entries[want.region] = want.entries
				}
				if len(c.Regions) != len(entries) {
					t.Errorf("want the regions %v, got %+v", entries, c.Regions)
				}
				for comment, count := range entries {
					if region := c.find(c.Regions, comment); region.Entries != count || region.Threads != 2 || region.Nested {
						t.Errorf("%s: want %d entries of 2 threads, not nested, got %+v", comment, count, region)
					}
				}
				if toolchain.runtime == "LLVM" && want.onLLVM != "" {
					c.unseen(want.onLLVM)
					return
				}
				if c.seen(); name == "in_region" && c.find(c.Regions, want.region).Useful < 4*ompUnit*0.99 {
					t.Errorf("the target task is not useful: %+v", c.Regions)
				}
			})
		}
	}
}

func TestTargetConstructsWaitForTheirDependences(t *testing.T) {
	ompTimed(t, "omp_offload.c", []string{harness.Build(t, "gcc", "omp_offload.c", "-fopenmp"), "dependences"}).threads("dependences", 1, 1)
}

func TestTheWaitsOfGCC17AreMeasured(t *testing.T) {
	folder, source := t.TempDir(), harness.Program("omp_new_gcc.c")
	if err := os.WriteFile(filepath.Join(folder, "versions"), []byte("GOMP_6.0.2 { global: GOMP_*; };"), 0o600); err != nil {
		t.Fatal(err)
	}
	gcc := func(arguments ...string) {
		harness.In(t, folder, append([]string{"gcc", "-O2", "-g", "-fopenmp", source}, arguments...)).Succeeded()
	}
	standIn := []string{"-DRUNTIME", "-shared", "-fPIC", "-Wl,--version-script=versions", "-o", "libnew.so"}
	gcc(standIn...)
	gcc("-o", "program", "-L.", "-lnew", "-Wl,-rpath,$ORIGIN")
	check := func(cancelled string) {
		run := harness.Profiled(t, []string{filepath.Join(folder, "program")})
		c := ompRead(t, "omp_new_gcc.c", run.Report())
		c.own = run.Own()
		c.threads("new calls", 1, 1)
		wantSame(t, "the kinds of barrier that were cancelled", run.Stdout, cancelled)
	}
	check("4\n")
	gcc(append(standIn, "-DWITHOUT")...)
	check("0\n")
}
