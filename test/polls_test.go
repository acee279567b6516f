package test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goipm/test/harness"
)

const pollsOfTwoRanks = 2 * 200000

type polledCall struct {
	Name      string
	Seconds   float64
	Estimates []string
}

// estimatedPolls returns the tables and regions in which the time of MPI_Iprobe is marked as an estimate.
func estimatedPolls(t *testing.T, report *harness.Report) (places []string) {
	t.Helper()
	var document struct {
		Calls, Sites, Paths []polledCall
		Regions             []struct {
			Name  string
			Calls []polledCall
		}
	}
	report.Decode(t, &document)
	tables := map[string][]polledCall{"calls": document.Calls, "sites": document.Sites, "paths": document.Paths}
	for _, region := range document.Regions {
		tables[region.Name] = region.Calls
	}
	for place, calls := range tables {
		if slices.ContainsFunc(calls, func(c polledCall) bool {
			return c.Name == "MPI_Iprobe" && slices.Contains(c.Estimates, "seconds") && (place != "sites" || slices.Contains(c.Estimates, "longest"))
		}) {
			places = append(places, place)
		}
	}
	slices.Sort(places)
	return places
}

// withBriefPolls runs a case of polls.c with the stand-in for MPI_Iprobe.
func withBriefPolls(t *testing.T, name string, variables ...string) *harness.Run {
	t.Helper()
	mpi := harness.OpenMPI()
	preload := "LD_PRELOAD=" + harness.Preload() + " " + mpi.Build(t, "polls.c", "-DSTAND_IN", "-shared", "-fPIC")
	return harness.Profiled(t, mpi.Case(t, "polls.c", name), append(variables, preload)...)
}

func TestCallsThatPollAreAllCounted(t *testing.T) {
	harness.EachMPI(t, func(t *testing.T, mpi harness.MPI) {
		run := harness.Profiled(t, mpi.Case(t, "polls.c", "every_kind"))
		report := run.Report()
		report.WantCounts(t, map[string]int64{
			"MPI_Iprobe": pollsOfTwoRanks, "MPI_Improbe": pollsOfTwoRanks, "MPI_Test": pollsOfTwoRanks, "MPI_Testall": pollsOfTwoRanks,
			"MPI_Testsome": pollsOfTwoRanks, "MPI_Testany": pollsOfTwoRanks + int64(run.Own().Sum("last")),
		})
		if probes, receives := report.Call("MPI_Iprobe"), report.Call("MPI_Irecv"); probes.Bytes != 0 || receives.Received != 2*40 {
			t.Errorf("got %+v and %+v, want no bytes and 80", probes, receives)
		}
		want := [2]int64{2*pollsOfTwoRanks + 2*(3*40+1), 2 * (40 + 40)} // a test that completes counts for its request's
		if got := communicatorsOf(t, report)["MPI_COMM_WORLD/2/0"]; got != want {
			t.Errorf("got %v calls and bytes on MPI_COMM_WORLD, want %v", got, want)
		}
	})
}

func TestUntimedPollsAreMarkedAsEstimates(t *testing.T) {
	for setting, want := range map[string][]string{
		"IPM_TIME_POLLS=0": {"calls", "paths", "sites"},
		"IPM_LOG=terse":    {"calls"},
		"IPM_TIME_POLLS=1": nil,
		"IPM_FLOW=1":       nil,
		"IPM_TRACE=1":      nil,
	} {
		t.Run(setting, func(t *testing.T) {
			run := withBriefPolls(t, "brief", setting)
			report := run.Report()
			report.WantCounts(t, map[string]int64{"MPI_Iprobe": pollsOfTwoRanks})
			got := slices.DeleteFunc(estimatedPolls(t, report), func(place string) bool { return place == "ipm_noregion" })
			if !slices.Equal(got, want) {
				t.Errorf("got estimates in %v, want them in %v", got, want)
			}
			if says := strings.Contains(run.Stdout, "The time in MPI_Iprobe is an estimate"); says != (want != nil) {
				t.Errorf("got the banner\n%s", run.Stdout)
			}
		})
	}
}

func TestEveryPollIsTimedWhileALargeTransferMayGoOn(t *testing.T) {
	for _, name := range []string{"beside_freed", "beside_buffered"} {
		got := estimatedPolls(t, withBriefPolls(t, name).Report())
		if want := strings.Fields("after_persistent_send after_receive after_window calls paths sites"); !slices.Equal(got, want) {
			t.Errorf("%s: got estimates in %v, want them in %v", name, got, want)
		}
	}
}

func TestSlowPollsAmongBriefOnesKeepTheirTime(t *testing.T) {
	for name, share := range map[string]float64{"slow_and_empty": 0.9, "often_slow": 0.9, "slow_and_found": 1} {
		t.Run(name, func(t *testing.T) {
			run := withBriefPolls(t, name)
			if got, slow := run.Report().Call("MPI_Iprobe").Seconds, run.Own().Sum("slow"); got < share*slow {
				t.Errorf("got %.4f s in MPI_Iprobe, and its slow calls alone took %.4f s", got, slow)
			}
		})
	}
}

func TestUntimedPollsOfAKilledJobAreCounted(t *testing.T) {
	state := t.TempDir()
	withBriefPolls(t, "killed", "IPM_STATEDIR="+state)
	files, _ := filepath.Glob(state + "/*.goipm-state")
	if len(files) == 0 {
		t.Fatal("there is no state file")
	}
	if content, err := os.ReadFile(files[0]); err != nil || content[4] != 2 {
		t.Errorf("the state file is not of format 2, so an older goipm would misread it: %v", err)
	}
	harness.Parse(t, harness.Goipm(t, "recover", state).Log()).WantCounts(t, map[string]int64{"MPI_Iprobe": pollsOfTwoRanks})
}

// BenchmarkEstimateOfPolls gives the time of each kind of poll over that with every one timed. The target is 0.9 to 1.1.
func BenchmarkEstimateOfPolls(b *testing.B) {
	eachMPI(b, func(b *testing.B, mpi harness.MPI) {
		least := map[[2]string]float64{}
		for range 7 {
			for _, all := range []string{"0", "1"} {
				for _, call := range harness.Profiled(b, mpi.Case(b, "polls.c", "every_kind"), "IPM_TIME_POLLS="+all).Report().Calls {
					if key := [2]string{call.Name, all}; least[key] == 0 || call.Seconds < least[key] {
						least[key] = call.Seconds
					}
				}
			}
		}
		for _, name := range strings.Fields("Iprobe Improbe Test Testany Testall Testsome") {
			ratio := least[[2]string{"MPI_" + name, "0"}] / least[[2]string{"MPI_" + name, "1"}]
			if b.ReportMetric(ratio, name+"/timed"); math.Abs(ratio-1) > 0.1 {
				b.Logf("MPI_%s misses its target", name)
			}
		}
	})
}
