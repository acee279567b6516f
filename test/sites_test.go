package test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"goipm/record/statefile"
	"goipm/report/profile"
	"goipm/runtime/recovery"
	"goipm/test/harness"
)

func TestCallSiteHasItsLineOrNoneAtAll(t *testing.T) {
	source, err := os.ReadFile(harness.Program("kernels.c"))
	if err != nil {
		t.Fatal(err)
	}
	kernel := strings.Index(string(source), "void imbalance(")
	call := kernel + strings.Index(string(source[kernel:]), "MPI_Allreduce")
	want := fmt.Sprint("imbalance kernels.c:", 1+strings.Count(string(source[:call]), "\n"))

	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		archive, app := t.TempDir(), filepath.Join(t.TempDir(), "app")
		built := mpi.Build(t, "kernels.c", "-fopenmp")
		harness.Bare(t, []string{"cp", built, archive}).Succeeded()
		harness.Bare(t, []string{"objcopy", "--strip-all", built, app}).Succeeded()
		run := harness.Profiled(t, mpi.Launch(2, app, "imbalance")).Succeeded()
		site := func(flags ...string) string {
			text := harness.Goipm(t, append([]string{"parse", "--format", "csv", run.Log()}, flags...)...).Succeeded().Stdout
			_, rest, _ := strings.Cut(text, "\nsites,,MPI_Allreduce at ")
			name, _, _ := strings.Cut(rest, ",")
			return name
		}
		if got := site(); !strings.HasPrefix(got, "app+0x") {
			t.Errorf("the site in a stripped binary is %q", got)
		}
		if got := site("--symbols", archive); got != want {
			t.Errorf("with a copy at hand the site is %q, want %q", got, want)
		}

		// IPM's block holds no site, so the log must give it back letter for letter.
		block := func(banner string) string {
			before, _, _ := strings.Cut(banner[strings.Index(banner, "##IPM"):], "#\n##")
			return before
		}
		if parsed := harness.Goipm(t, "parse", "--format", "text", run.Log()).Succeeded().Stdout; block(parsed) != block(run.Stdout) {
			t.Errorf("the job printed\n%s\nand goipm parse\n%s", run.Stdout, parsed)
		}
	})
}

// withPlugins runs plugins.c as ./app, beside one.so and two.so, and returns the summary of its log.
func withPlugins(t *testing.T, buildID, script string, variables ...string) *profile.Summary {
	t.Helper()
	return withPluginsOn(t, harness.MPICH(), buildID, script, variables...)
}

func withPluginsOn(t *testing.T, mpi harness.MPI, buildID, script string, variables ...string) *profile.Summary {
	t.Helper()
	folder := t.TempDir()
	id := "-Wl,--build-id=" + buildID
	for name, built := range map[string]string{
		"app":    mpi.Build(t, "plugins.c", id, "-Wl,--no-as-needed", "-fopenmp", "-ldl"),
		"one.so": mpi.Build(t, "plugin.c", id, "-fopenmp", "-shared", "-fPIC"),
		"two.so": mpi.Build(t, "plugin.c", id, "-fopenmp", "-shared", "-fPIC", "-DSECOND"),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(fileText(t, built)), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	// Within one second, as when a program compiles its own plug-ins.
	for i, name := range []string{"one.so", "two.so"} {
		if err := os.Chtimes(filepath.Join(folder, name), time.Time{}, time.Unix(1e9, int64(1+i)*1e6)); err != nil {
			t.Fatal(err)
		}
	}
	command := mpi.Launch(2, append([]string{"./app"}, strings.Fields(script)...)...)
	return summaryOf(t, harness.In(t, folder, command, harness.Profiling(t, variables...)...).Log())
}

// callsByLine counts a function's calls at each line; those without one under "".
func callsByLine(s *profile.Summary, call string) map[string]int64 {
	counts := map[string]int64{}
	for key, total := range s.Sites {
		if key.Call == call {
			counts[lineOf(s, key.Site)] += total.Count
		}
	}
	return counts
}

func lineOf(s *profile.Summary, site profile.SiteKey) string {
	if place := s.Places[site]; place != nil && place.Source.Line > 0 {
		return fmt.Sprint(filepath.Base(place.Source.File), ":", place.Source.Line)
	}
	return ""
}

func wantCallsByLine(t *testing.T, s *profile.Summary, call string, want map[string]int64) {
	t.Helper()
	if got := callsByLine(s, call); !maps.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", call, got, want)
	}
}

func eachBuildID(t *testing.T, test func(t *testing.T, buildID string)) {
	for _, buildID := range []string{"sha1", "none"} {
		t.Run(buildID, func(t *testing.T) { test(t, buildID) })
	}
}

func TestAnUnloadedPluginKeepsItsOwnLines(t *testing.T) {
	eachBuildID(t, func(t *testing.T, buildID string) {
		s := withPlugins(t, buildID, "open ./one.so work 60 close open ./two.so cd / work 30 work 30 close", "IPM_SAMPLE=500")
		wantCallsByLine(t, s, "MPI_Barrier", map[string]int64{"one.c:101": 2, "two.c:201": 4})
		regions := map[string]int64{}
		for site, region := range s.OpenMP.Regions {
			regions[lineOf(s, site)] += region.Entries
		}
		if want := map[string]int64{"one.c:102": 2, "two.c:202": 4}; !maps.Equal(regions, want) {
			t.Errorf("parallel regions: got %v, want %v", regions, want)
		}
		sampled := map[string]bool{}
		for site := range s.Places {
			sampled[lineOf(s, site)] = true
		}
		if !sampled["one.c:105"] || !sampled["two.c:205"] {
			t.Errorf("the loops were not both sampled: %v", sampled)
		}
	})
}

func TestPluginsThatShareAnAddressLendNoLines(t *testing.T) {
	const rounds = 140 // past the places that are kept empty
	s := withPlugins(t, "sha1", fmt.Sprint("open ./one.so work 0 close open ./two.so work 0 work 0 close rounds ", rounds))
	got := callsByLine(s, "MPI_Barrier")
	if one := got["one.c:101"]; one < 2*100 || got["two.c:201"] > 2*(one+2) || got["two.c:201"] < 2*(one-2) || one+got["two.c:201"]+got[""] != 6*rounds {
		t.Errorf("got %v", got)
	}
}

func TestTheComponentsThatMPIUnloadsTakeNoPluginsPlace(t *testing.T) {
	const rounds = 125 // just within the places that are kept empty
	s := withPluginsOn(t, harness.OpenMPI(), "sha1", fmt.Sprint("open ./one.so work 0 close open ./two.so work 0 close rounds ", rounds))
	wantCallsByLine(t, s, "MPI_Barrier", map[string]int64{"one.c:101": 2 * rounds, "two.c:201": 2 * rounds})
}

func TestABinaryThatIsDeletedOrReplacedKeepsItsLines(t *testing.T) {
	eachBuildID(t, func(t *testing.T, buildID string) {
		s := withPlugins(t, buildID, "open ./one.so work 0 remove app move two.so one.so work 0")
		wantCallsByLine(t, s, "MPI_Allreduce", map[string]int64{"plugins.c:300": 4})
		wantCallsByLine(t, s, "MPI_Barrier", map[string]int64{"one.c:101": 4})
		if filepath.Base(s.Job.Executable) != "app" {
			t.Errorf("the executable is %q", s.Job.Executable)
		}
	})
}

func TestAReplacedPluginNeverGetsItsSuccessorsLines(t *testing.T) {
	eachBuildID(t, func(t *testing.T, buildID string) {
		for _, script := range []string{
			"open ./one.so move two.so one.so work 0",
			"open ./one.so work 0 close move two.so one.so",
			"open ./one.so work 0 close move two.so one.so open ./one.so",
		} {
			if got := callsByLine(withPlugins(t, buildID, script), "MPI_Barrier"); got[""]+got["one.c:101"] != 2 {
				t.Errorf("%s: got %v", script, got)
			}
		}
	})
}

// The dynamic linker frees a library's path as it unloads it, while another thread may be taking notes.
func TestLibrariesThatThreadsUnloadSideBySideKeepTheirPaths(t *testing.T) {
	mpi, state := harness.MPICH(), t.TempDir()
	var plugins []string
	for i := range 4 {
		plugins = append(plugins, harness.Build(t, "gcc", "strange_fortran.c", "-DLIBRARY", fmt.Sprint("-DCOPY=", i), "-shared", "-fPIC"))
	}
	harness.Profiled(t, mpi.Case(t, "churn.c", plugins...), "IPM_STATEDIR="+state)
	jobs, problems := recovery.Find([]string{state})
	if len(jobs) != 1 || len(problems) > 0 {
		t.Fatalf("found %v and %v", jobs, problems)
	}
	for _, file := range jobs[0].Files {
		decoded, err := statefile.Decode([]byte(fileText(t, file.Path)))
		if err != nil {
			t.Fatal(err)
		}
		noted := map[string]bool{}
		for _, object := range statefile.Notes[struct{ Path []byte }](decoded, "object") {
			path := string(object.Path)
			if _, err := os.Stat(path); err != nil && !strings.HasPrefix(path, "linux-vdso") {
				t.Fatalf("rank %d has noted %q", file.Rank(), path)
			}
			noted[path] = true
		}
		for _, plugin := range plugins {
			if !noted[plugin] {
				t.Errorf("rank %d has not noted %s", file.Rank(), plugin)
			}
		}
	}
}
