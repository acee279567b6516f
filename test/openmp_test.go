package test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"goipm/test/harness"
)

type ompToolchain struct {
	name, compiler, runtime string
	flags                   []string
}

func ompToolchains() []ompToolchain {
	return []ompToolchain{
		{"gcc", "gcc", "GCC", []string{"-fopenmp"}},
		{"clang", "clang", "LLVM", []string{"-fopenmp"}},
		{"gcc_on_libomp", "gcc", "LLVM", []string{"-fopenmp", "-l:libomp.so.5"}},
	}
}

type ompTimes struct {
	Entries                               int64
	Useful, MPI, Critical, Lock, Taskwait float64
	Implicit                              float64 `json:"implicit_barrier"`
	Explicit                              float64 `json:"explicit_barrier"`
}

type ompRegion struct {
	ompTimes
	Site      string
	Nested    bool
	Threads   int
	Wallclock struct{ Total float64 }
	Serial    float64    `json:"serial_before"`
	Share     *float64   `json:"share_of_loss"`
	ByThread  []ompTimes `json:"by_thread"`
	Loss      *float64
}

// ompCheck is one run's report.
type ompCheck struct {
	Runtime   string      `json:"openmp_runtime"`
	Regions   []ompRegion `json:"openmp_regions"`
	Early     []ompRegion `json:"openmp_regions_before_init"`
	Wallclock float64
	PerRank   []struct{ Wallclock float64 } `json:"per_rank"`
	POP       struct {
		Additive map[string]*float64
		Reasons  map[string]string `json:"not_measured"`
	}

	t      *testing.T
	source string
	own    harness.Readings
}

func ompRead(t *testing.T, source string, report *harness.Report) *ompCheck {
	t.Helper()
	c := &ompCheck{t: t, source: source}
	report.Decode(t, c)
	return c
}

// find returns the region whose line of source ends in the comment.
func (c *ompCheck) find(regions []ompRegion, comment string) ompRegion {
	c.t.Helper()
	text, err := os.ReadFile(harness.Program(c.source))
	if err != nil {
		c.t.Fatal(err)
	}
	line := 1 + slices.IndexFunc(strings.Split(string(text), "\n"), func(line string) bool {
		return strings.HasSuffix(line, "/* "+comment+" */") || strings.HasSuffix(line, "! "+comment)
	})
	place := fmt.Sprintf("%s:%d", c.source, line)
	var sites []string
	for _, region := range regions {
		if strings.HasSuffix(region.Site, place) {
			return region
		}
		sites = append(sites, region.Site)
	}
	c.t.Fatalf("region %q: no %s among %q", comment, place, sites)
	return ompRegion{}
}

func (c *ompCheck) unseen(reason string) {
	c.t.Helper()
	for _, key := range []string{"thread", "openmp_region", "serial_region"} {
		if c.POP.Additive[key] != nil || !strings.Contains(c.POP.Reasons[key], reason) {
			c.t.Errorf("%s: want it not measured because of %q, got %v and the reason %q", key, reason, c.POP.Additive[key], c.POP.Reasons[key])
		}
	}
}

func (c *ompCheck) seen() {
	c.t.Helper()
	if c.POP.Additive["thread"] == nil {
		c.t.Errorf("the thread efficiency is not measured: %s", c.POP.Reasons["thread"])
	}
}

func ompHybrid(t *testing.T, mpi harness.MPI, name string) []string {
	t.Helper()
	return mpi.Launch(2, mpi.Build(t, "omp_hybrid.c", "-fopenmp"), name)
}

func TestOnlyMPIMeasuresOpenMPFromMPIInitOn(t *testing.T) {
	mpi := harness.OpenMPI()
	for _, flags := range [][]string{{"-fopenmp"}, {"-fopenmp", "-l:libomp.so.5"}} {
		command := mpi.Launch(2, mpi.Build(t, "omp_hybrid.c", flags...), "early")
		c := ompRead(t, "omp_hybrid.c", harness.Profiled(t, command, "IPM_ONLY_MPI=1").Report())
		if c.seen(); len(c.Early) != 0 || c.find(c.Regions, "uneven").Entries != 2 {
			t.Errorf("%v: got %+v before MPI_Init and %+v after", flags, c.Early, c.Regions)
		}
	}
}

func TestOpenMPWithoutMPIStaysSilentWhenToldTo(t *testing.T) {
	for _, toolchain := range ompToolchains() {
		for _, setting := range []string{"IPM_ONLY_MPI=1", "IPM_OFF=1"} {
			program := harness.Build(t, toolchain.compiler, "omp_constructs.c", toolchain.flags...)
			if run := harness.Profiled(t, []string{program, "tasks"}, setting).Succeeded(); run.Stderr != "" || len(run.Logs()) != 0 {
				t.Errorf("%s with %s: got the logs %q and\n%s", toolchain.name, setting, run.Logs(), run.Stderr)
			}
		}
	}
}

func TestBannerAndLogHaveIPMsOpenMPLines(t *testing.T) {
	run := harness.Profiled(t, ompHybrid(t, harness.OpenMPI(), "early"), "IPM_REPORT=full")
	log, err := os.ReadFile(run.Log())
	if err != nil {
		t.Fatal(err)
	}
	_, solve, _ := strings.Cut(run.Stdout, "# region    :'solve'")
	own := run.Own()
	inRegions := own.Sum("uneven: wallclock") + own.Sum("even: wallclock")
	idle := ownSeconds(own, "uneven", "implicit_barrier") - own.Sum("uneven: queued")
	for _, want := range []struct {
		text, pattern string
		least         float64
	}{
		{run.Stdout, `# omp_thrds : 2 +%omp +: ([\d.]+)`, 100 * (inRegions - ompTolerance - own.Sum("uneven: queued") - own.Sum("even: queued")) / (2 * run.Report().Wallclock)},
		{run.Stdout, `# OMP       : +([\d.]+)`, 12 * ompUnit}, // a sleep is never short
		{run.Stdout, `# OMP idle  : +([\d.]+)`, idle/2 - ompTolerance},
		{solve, `# OMP       : +([\d.]+)`, 8 * ompUnit},
		{run.Stdout, `<%loss>\n# +([\d.]+) `, 4 * ompUnit},
		{string(log), `<module name="OMP" time="([^"]+)" idletime="[^"]+" maxthreads="2"`, 6 * ompUnit},
	} {
		match := regexp.MustCompile(want.pattern).FindStringSubmatch(want.text)
		if match == nil {
			t.Fatalf("no line matches %q in\n%s", want.pattern, want.text)
		}
		if got, _ := strconv.ParseFloat(match[1], 64); got < want.least-0.005 {
			t.Errorf("%s: want at least %g", match[0], want.least)
		}
	}
}

// ompWheel builds a plugin with a renamed copy of libgomp of its own, as auditwheel does.
func ompWheel(t *testing.T, letter string, flags ...string) string {
	t.Helper()
	runtime, err := os.ReadFile(strings.TrimSpace(harness.Bare(t, []string{"gcc", "-print-file-name=libgomp.so.1"}).Succeeded().Stdout))
	if err != nil {
		t.Fatal(err)
	}
	folder, name := t.TempDir(), "libgom"+letter+".so.1"
	renamed := bytes.ReplaceAll(runtime, []byte("libgomp.so.1\x00"), []byte(name+"\x00"))
	if err := os.WriteFile(filepath.Join(folder, name), renamed, 0o600); err != nil {
		t.Fatal(err)
	}
	compile := []string{"gcc", "-O2", "-g", "-fPIC", "-fopenmp", "-c", harness.Program("omp_plugin.c")}
	harness.In(t, folder, append(compile, flags...)).Succeeded()
	harness.In(t, folder, []string{"gcc", "-shared", "omp_plugin.o", "-o", "plugin.so", name, "-Wl,-rpath,$ORIGIN,-Bsymbolic,-z,lazy"}).Succeeded()
	return filepath.Join(folder, "plugin.so")
}

func TestEachPluginKeepsItsOwnOpenMPRuntime(t *testing.T) {
	host := harness.Build(t, "gcc", "omp_host.c")
	a, b, atLoad := ompWheel(t, "A"), ompWheel(t, "B"), ompWheel(t, "C", "-DAT_LOAD")
	llvm := harness.Build(t, "clang", "omp_plugin.c", "-fopenmp", "-shared", "-fPIC", "-Wl,-Bsymbolic")
	for name, steps := range map[string][]string{
		"two local copies":               {"local=" + a, "local=" + b, "run", "run"},
		"two lazy copies":                {"lazy=" + a, "lazy=" + b, "run", "run"},
		"a copy that turns global later": {"local=" + a, "global=" + b, "run"},
		"a global copy first":            {"global=" + a, "local=" + b, "run"},
		"GCC beside LLVM":                {"local=" + a, "local=" + llvm, "run"},
		"a region in a constructor":      {"lazy=" + atLoad, "local=" + a, "run"},
		"another at the same address":    {"local=" + a, "local=" + b, "run", "unload", "local=" + ompWheel(t, "D"), "run"},
	} {
		t.Run(name, func(t *testing.T) {
			run := harness.Profiled(t, append([]string{host}, steps...))
			c := ompRead(t, "omp_plugin.c", run.Report())
			computed := strings.Count(run.Stdout, "\n")
			if computed < 2 || run.Stdout != strings.Repeat("336 336\n", computed) {
				t.Errorf("the plugins computed\n%s", run.Stdout)
			}
			var entries int64
			for _, region := range c.Regions {
				entries += region.Entries
			}
			if slices.Contains(steps, "lazy="+atLoad) {
				computed++
			}
			if c.seen(); entries != int64(computed) || c.find(c.Regions, "plugin").Threads != 3 {
				t.Errorf("want %d entries with 3 threads, got %+v", computed, c.Regions)
			}
		})
	}
}

func TestAProgramWithoutOpenMPFindsNoRuntime(t *testing.T) {
	if got := harness.Profiled(t, []string{harness.Build(t, "gcc", "omp_host.c"), "look"}).Succeeded().Stdout; got != "0\n" {
		t.Errorf("it printed %q", got)
	}
}

func TestAnotherOMPTToolKeepsWorking(t *testing.T) {
	tool := harness.Build(t, "clang", "omp_tool.c", "-shared", "-fPIC")
	plain := harness.Build(t, "clang", "omp_threads.c", "-fopenmp")
	for name, way := range map[string]struct{ program, variable string }{
		"listed":         {plain, "OMP_TOOL_LIBRARIES=/nowhere/tool.so:" + tool},
		"preloaded":      {plain, "LD_PRELOAD=" + harness.Preload() + " " + tool},
		"in the program": {harness.Build(t, "clang", "omp_threads.c", "-fopenmp", harness.Program("omp_tool.c")), "OMP_TOOL=enabled"},
	} {
		t.Run(name, func(t *testing.T) {
			run := harness.Profiled(t, []string{way.program, "region"}, way.variable)
			if run.Stdout != "the tool saw a region\n" {
				t.Errorf("the tool printed %q", run.Stdout)
			}
			ompRead(t, "", run.Report()).unseen("OMPT tool")
		})
	}
	ompRead(t, "", harness.Profiled(t, []string{plain, "region"}, "OMP_TOOL_LIBRARIES=/nowhere/tool.so:"+harness.Library()).Report()).seen()
}

func TestThreadsThatRanUnseenAreNotGivenAnEfficiency(t *testing.T) {
	mpi := harness.OpenMPI()
	static := []string{"-Wl,-Bstatic", "-lgomp", "-Wl,-Bdynamic,--as-needed"}
	for name, c := range map[string]struct {
		flags, steps     []string
		variable, reason string
	}{
		"plain threads":              {nil, []string{"thread_computes"}, "", "outside OpenMP"},
		"plain threads beside teams": {nil, []string{"region", "thread_computes"}, "", "outside OpenMP"},
		"regions of another thread":  {nil, []string{"region", "thread_region"}, "", "other than the main one"},
		"static libgomp":             {static, []string{"team_computes"}, "", "linked statically"},
		"the module off":             {nil, []string{"region"}, "IPM_MODULES=mpi", "IPM_MODULES"},
		"OMPT off":                   {[]string{"-l:libomp.so.5"}, []string{"region"}, "OMP_TOOL=disabled", "OMP_TOOL"},
	} {
		t.Run(name, func(t *testing.T) {
			program := mpi.Build(t, "omp_threads.c", append([]string{"-fopenmp", "-DWITH_MPI"}, c.flags...)...)
			report := harness.Profiled(t, mpi.Launch(2, append([]string{program}, c.steps...)...), strings.Fields(c.variable)...).Report()
			// Their 0.3 s of CPU time count only if that is over 5% of the run, which a busy machine can stretch.
			if strings.HasSuffix(c.steps[len(c.steps)-1], "_computes") && 0.3 < 0.06*report.Wallclock && report.POP.Additive["thread"] != nil {
				return
			}
			ompRead(t, "", report).unseen(c.reason)
			harness.WantNear(t, report.POP.Additive, 0, map[string]float64{"parallel": *report.POP.Additive["process"]})
		})
	}
}

func TestIdleHelpersAndBusyTeamsAreNotUnseenThreads(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		harness.WantNear(t, harness.Profiled(t, ompHybrid(t, mpi, "no_threads")).Report().POP.Additive, 0, map[string]float64{"thread": 1})
		program := mpi.Build(t, "omp_threads.c", "-fopenmp", "-DWITH_MPI")
		ompRead(t, "", harness.Profiled(t, mpi.Launch(2, program, "team_computes", "thread_rests")).Report()).seen()
		watched := harness.Profiled(t, mpi.Launch(2, program, "thread_rests")).Report()
		harness.WantNear(t, watched.POP.Additive, 0, map[string]float64{"thread": 1})
	})
}

func TestAForkedChildAddsNoRegions(t *testing.T) {
	for _, toolchain := range ompToolchains() {
		program := harness.Build(t, toolchain.compiler, "omp_threads.c", toolchain.flags...)
		c := ompRead(t, "omp_threads.c", harness.Profiled(t, []string{program, "region", "forks", "region"}).Report())
		if len(c.Regions) != 1 || c.find(c.Regions, "even").Entries != 2 {
			t.Errorf("%s: got %+v", toolchain.name, c.Regions)
		}
	}
}

func TestTooManyParallelRegionsAreSummedAndNotLost(t *testing.T) {
	report := harness.Profiled(t, []string{harness.Build(t, "gcc", "omp_many.c", "-fopenmp")}).Report()
	var entries, workers int64
	for _, region := range ompRead(t, "", report).Regions {
		entries, workers = entries+region.Entries, workers+region.ByThread[1].Entries
	}
	if entries != 5000 || workers != 5000 || !strings.Contains(strings.Join(report.Warnings, "\n"), "too many") {
		t.Errorf("got %d entries, %d of workers, and the warnings %q", entries, workers, report.Warnings)
	}
}

func TestAKilledProgramsRegionsAreRecovered(t *testing.T) {
	state, log := t.TempDir(), filepath.Join(t.TempDir(), "killed.ipm.xml")
	harness.Profiled(t, []string{harness.Build(t, "gcc", "omp_threads.c", "-fopenmp"), "region", "region", "killed"}, "IPM_STATEDIR="+state)
	harness.Goipm(t, "recover", state, "-o", log).Succeeded()
	report := harness.Parse(t, log)
	c := ompRead(t, "omp_threads.c", report)
	if even := c.find(c.Regions, "even"); even.Entries != 2 || even.Useful < 8*ompUnit*0.99 || report.Wallclock < even.Wallclock.Total {
		t.Errorf("got %+v in a run of %g s", even, report.Wallclock)
	}
	if killed := c.find(c.Regions, "killed"); killed.Entries != 1 {
		t.Errorf("got %+v", killed)
	}
}

// BenchmarkEmptyParallelRegion reports what the profiler adds to a region. The threads pay side by side, so that is also the cost for each.
func BenchmarkEmptyParallelRegion(b *testing.B) {
	for _, toolchain := range ompToolchains()[:2] {
		for _, threads := range []string{"1", "2"} {
			b.Run(toolchain.name+"/threads="+threads, func(b *testing.B) {
				command := []string{harness.Build(b, toolchain.compiler, "omp_empty.c", toolchain.flags...)}
				variables := []string{"OMP_NUM_THREADS=" + threads, "OMP_WAIT_POLICY=active", "OMP_PROC_BIND=true"}
				nanoseconds := func(run *harness.Run) float64 {
					value, err := strconv.ParseFloat(strings.TrimSpace(run.Succeeded().Stdout), 64)
					if err != nil {
						b.Fatal(err)
					}
					return value
				}
				bare, profiled := math.Inf(1), math.Inf(1)
				for b.Loop() {
					for range 30 {
						bare = min(bare, nanoseconds(harness.Bare(b, command, variables...)))
						profiled = min(profiled, nanoseconds(harness.Profiled(b, command, variables...)))
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(bare, "bare-ns")
				b.ReportMetric(profiled-bare, "added-ns")
				b.ReportMetric(profiled/bare, "x-bare")
			})
		}
	}
}
