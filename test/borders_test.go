package test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goipm/internal/fold"
	"goipm/report/load"
	"goipm/report/profile"
	"goipm/report/replay/trace"
	"goipm/report/xmllog"
	"goipm/test/harness"
)

const oftenEntered = 5000 // borders.c's OFTEN

// regionsOfFirstRank returns the regions by name, as a log has them.
func regionsOfFirstRank(t *testing.T, log string) (*profile.Rank, map[string]profile.Region) {
	t.Helper()
	file, err := os.Open(log)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rank, err := xmllog.NewReader(file).Next()
	if err != nil {
		t.Fatal(err)
	}
	regions := map[string]profile.Region{}
	for _, region := range rank.Regions {
		regions[region.Name] = region
	}
	return rank, regions
}

type exitsAndSends struct{ Exits, Sends int64 }

func exitsAndSendsOf(region profile.Region) exitsAndSends {
	got := exitsAndSends{Exits: region.Exits}
	for _, call := range region.Calls {
		if call.Name == "MPI_Send" {
			got.Sends += call.Count
		}
	}
	return got
}

func regionWarnings(rank *profile.Rank) []string {
	return slices.DeleteFunc(slices.Clone(rank.Warnings), func(text string) bool { return !strings.Contains(text, "region") })
}

func TestFrequentBordersKeepCountsExact(t *testing.T) {
	const n, inner = oftenEntered, "a name of more than two words"
	mpi := harness.MPICH()
	plugin := mpi.Build(t, "borders.c", "-DPLUGIN", "-shared", "-fPIC")
	for name, c := range map[string]struct {
		want     map[string]exitsAndSends
		warnings int
	}{
		"nested":     {map[string]exitsAndSends{"outer": {n, n}, inner: {n, 2 * n}, profile.NoRegion: {1, 4 * n}}, 0},
		"reused":     {map[string]exitsAndSends{"step": {2 * n, 5 * n}, "steps": {n, 2 * n}}, 0},
		"gone":       {map[string]exitsAndSends{"on a page": {n, n}, "in a plugin": {n, n}, "pcontrol_on": {1, 1}}, 0},
		"switched":   {map[string]exitsAndSends{"named": {n, n}, "pcontrol_off": {n + 1, 2 * n}}, 0},
		"unbalanced": {map[string]exitsAndSends{"outer": {n + 1, 0}, "inner": {n, n}}, 2},
		"threads":    {map[string]exitsAndSends{"shared": {20 * n, 20 * n}, "even": {4400, 400}, "odd": {4400, 800}}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			rank, regions := regionsOfFirstRank(t, harness.Profiled(t, mpi.Case(t, "borders.c", name, plugin), "IPM_NESTED_REGIONS=1").Succeeded().Log())
			var topLevel profile.Seconds
			for name, want := range c.want {
				wantSame(t, name, exitsAndSendsOf(regions[name]), want)
				if regions[name].Parent == 0 {
					topLevel += regions[name].Wall
				}
			}
			if topLevel > rank.Wall*1.001 {
				t.Errorf("the regions took %v s of a run of %v", topLevel, rank.Wall)
			}
			if warnings := regionWarnings(rank); len(warnings) != c.warnings {
				t.Errorf("got the warnings %q, want %d", warnings, c.warnings)
			}
		})
	}
}

func TestFrequentBordersPastTheLimitAreCountedTogether(t *testing.T) {
	rank, regions := regionsOfFirstRank(t, harness.Profiled(t, harness.MPICH().Case(t, "borders.c", "crowded")).Succeeded().Log())
	var all exitsAndSends
	for _, region := range rank.Regions[1:] {
		got := exitsAndSendsOf(region)
		if all.Sends += got.Sends; region.Parent == 0 {
			all.Exits += got.Exits
			if region.Name != fold.FurtherRegions {
				wantSame(t, "exits of "+region.Name, got.Exits, 3)
			}
		}
	}
	wantSame(t, "all regions", all, exitsAndSends{3 * oftenEntered, 3 * oftenEntered})
	if len(rank.Regions) > 1024 || regions[fold.FurtherRegions].Exits < 3*(oftenEntered-1024) {
		t.Errorf("got %d regions, and %+v", len(rank.Regions), regions[fold.FurtherRegions])
	}
}

// A child that another thread forks during a search finds the dynamic linker's lock taken for good.
func TestANameThatIsNoConstantIsSearchedForOnce(t *testing.T) {
	mpi := harness.MPICH()
	run := harness.Profiled(t, mpi.Launch(1, mpi.Build(t, "searches.c", "-rdynamic")), "IPM_SAMPLE=0").Succeeded()
	if got := run.Own().Sum("searches"); got < 1 || got > 8 {
		t.Errorf("the loaded objects were searched %v times for two names", got)
	}
	_, regions := regionsOfFirstRank(t, run.Log())
	wantSame(t, "exits", []int64{regions["on the stack"].Exits, regions["on the heap"].Exits}, []int64{250000, 250000})
}

func TestOnlyBriefRegionsHaveEstimates(t *testing.T) {
	needPerfEvents(t)
	mpi := harness.MPICH()
	run := harness.Profiled(t, mpi.Launch(1, mpi.Build(t, "borders.c"), "computes"), "IPM_SAMPLE=1000").Succeeded()
	rank, regions := regionsOfFirstRank(t, run.Log())
	add, subtract, long := regions["add"], regions["subtract"], regions["long"]
	if own := run.Own(); float64(add.Wall) < 0.999*own.Sum("least") || float64(add.Wall) > 1.001*own.Sum("most") {
		t.Errorf("got %v s, want between %v and %v", add.Wall, own.Sum("least"), own.Sum("most"))
	}
	if !add.EstimatedCPU || !subtract.EstimatedCPU || long.EstimatedCPU {
		t.Errorf("got %+v\n%+v\n%+v", add, subtract, long)
	}
	whole := rank.User + rank.System - long.User - long.System
	if brief := add.User + add.System + subtract.User + subtract.System; brief < 0.7*whole || brief > 1.1*whole {
		t.Errorf("the brief regions have %v s of CPU time, of %v", brief, whole)
	}

	spread := map[string]bool{}
	for _, count := range rank.Counters.Counts {
		spread[rank.Regions[count.Region].Name] = spread[rank.Regions[count.Region].Name] || count.Spread
	}
	if !spread["add"] || !spread["subtract"] || spread["long"] {
		t.Errorf("counts that are marked as shared: %v", spread)
	}
	harness.WantNear(t, run.Report().Region(t, "long").Counters, 300, map[string]float64{"page-faults": 5 * 2000})

	var right, wrong int64
	for _, s := range sampledStacks(t, run) {
		switch s.functions[0] {
		case s.region:
			right += s.count
		case "add", "subtract":
			wrong += s.count
		}
	}
	// A sample's time is taken a little after its address, and these visits last microseconds.
	if right < 50 || wrong > right/10 {
		t.Errorf("%d samples are in the right region, and %d in another", right, wrong)
	}
}

func TestATraceHasEachFrequentBorderBetweenItsCalls(t *testing.T) {
	run := traced(t, harness.MPICH().Case(t, "borders.c", "nested"))
	summary, err := load.Summary([]string{run.Log()}, load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	folders, _ := filepath.Glob(filepath.Join(filepath.Dir(run.Log()), "*.ipm.trace"))
	journals, err := trace.Open(strings.Join(folders, ""), summary)
	if err != nil {
		t.Fatal(err)
	}
	defer journals.Close()
	for _, r := range journals.Present() {
		stream, now, moves, strays := journals.Stream(r, r.Threads[0]), 0, 0, 0
		stream.OnRegion = func(_ float64, region int) { now, moves = region, moves+1 }
		for call := (trace.Call{}); stream.Next(&call); {
			if int(call.Events[0].Region) != now {
				strays++
			}
		}
		wantSame(t, "moves, and calls outside their region", []int{moves, strays}, []int{4 * oftenEntered, 0})
	}
}

func TestAKilledJobKeepsItsFrequentBordersAndItsOpenRegion(t *testing.T) {
	state := t.TempDir()
	harness.Profiled(t, harness.MPICH().Case(t, "borders.c", "killed"), "IPM_STATEDIR="+state)
	_, regions := regionsOfFirstRank(t, harness.Goipm(t, "recover", state).Log())
	wantSame(t, "outer", exitsAndSendsOf(regions["outer"]), exitsAndSends{oftenEntered, oftenEntered + 1})
	if wall := regions["outer"].Wall; wall < 0.199 {
		t.Errorf("the open region has %v s, and has slept for 0.2", wall)
	}
}
