package callpath_test

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"goipm/internal/analysis/callpath"
	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/report/waits"
)

// rank makes one call of a second along each path, which is written as "MPI_Send inner:1 outer:2".
func rank(paths ...string) *profile.Rank {
	r := profiletest.Rank(0, 1, 100)
	for _, path := range paths {
		words := strings.Fields(path)
		var sites []int
		for _, word := range words[1:] {
			function, text, _ := strings.Cut(word, ":")
			line, _ := strconv.Atoi(text)
			sites = append(sites, profiletest.Site(r, function, line))
		}
		profiletest.Record(r, profile.Entry{Call: words[0], Site: sites[0], Path: profiletest.Path(r, sites[1:]...), Peer: profile.NoPeer, Count: 1, Time: 1})
	}
	return r
}

func TestCallsAreKnownByTheFirstCallerAboveTheWrappers(t *testing.T) {
	for name, want := range map[string]map[string]string{
		"two layers": {
			"MPI_Allreduce reduce:1 global_sum:2 residual:3 step:5 main:9":  "residual -> global_sum (app.c:3)",
			"MPI_Allreduce reduce:1 global_sum:2 time_step:4 step:6 main:9": "time_step -> global_sum (app.c:4)",
		},
		"a wrapper that makes two calls": {
			"MPI_Barrier sync:1 sum:2 solve:10 main:20": "solve -> sum (app.c:10)",
			"MPI_Barrier sync:1 sum:2 solve:11 main:20": "solve -> sum (app.c:11)",
			"MPI_Barrier sync:1 sum:2 solve:12 main:20": "solve -> sum (app.c:12)",
			"MPI_Allreduce sum:3 solve:10 main:20":      "solve -> sum (app.c:10)",
		},
		"no wrappers, though a routine has two callers": {
			"MPI_Irecv exchange:1 setup:5 main:8": "exchange (app.c:1)",
			"MPI_Send exchange:2 setup:5 main:8":  "exchange (app.c:2)",
			"MPI_Irecv exchange:1 run:6 main:9":   "exchange (app.c:1)",
			"MPI_Send exchange:2 run:6 main:9":    "exchange (app.c:2)",
		},
		"a single path":    {"MPI_Allreduce reduce:1 global_sum:2 residual:3 step:5 main:9": "residual -> global_sum -> reduce (app.c:1)"},
		"called from main": {"MPI_Allreduce solve:1 main:9 start:10 start:11": "solve (app.c:1)"},
		"recursion": {
			"MPI_Send descend:1 main:9":           "descend (app.c:1)",
			"MPI_Send descend:1 descend:2 main:9": "descend (app.c:1)",
			"MPI_Send descend:1 descend:3 main:9": "descend (app.c:1)",
		},
	} {
		var paths []string
		for path := range want {
			paths = append(paths, path)
		}
		p, got := callpath.New(profiletest.Summarise(rank(paths...))), map[string]int{}
		for _, path := range p.All {
			got[path.Call+" "+p.Caller(path.Frames).String()]++
		}
		wanted := map[string]int{}
		for path, caller := range want {
			wanted[strings.Fields(path)[0]+" "+caller]++
		}
		if !reflect.DeepEqual(got, wanted) {
			t.Errorf("%s: got %v, want %v", name, got, wanted)
		}
	}
}

func TestCopiesOfALineAreOnePathAndInlinedFunctionsAreFrames(t *testing.T) {
	r := rank("MPI_Allreduce reduce:1 step:5 main:9", "MPI_Allreduce reduce:1 step:6 main:9")
	s := profiletest.Summarise(r)
	s.Inlined = map[profile.SiteKey][]profile.Source{}
	for _, line := range []int{5, 6} {
		s.Inlined[r.Key(profiletest.Site(r, "step", line))] = []profile.Source{{Function: "norm", File: "app.c", Line: 3}, {Function: "step", File: "app.c", Line: 5}}
	}
	all := callpath.New(s).All
	if len(all) != 1 || all[0].Count != 2 || all[0].Cut || callpath.Arrows(all[0].Frames) != "main -> step -> norm -> reduce" {
		t.Errorf("%d paths, the first with %d calls along %s", len(all), all[0].Count, callpath.Arrows(all[0].Frames))
	}
}

func TestASitesWaitingGoesToThePathsThatWereSlow(t *testing.T) {
	r := rank("MPI_Allreduce reduce:1 fast:5 main:9", "MPI_Allreduce reduce:1 slow:6 main:10", "MPI_Allreduce reduce:1 slower:7 main:11")
	r.Entries[0].Time, r.Entries[1].Time, r.Entries[2].Time = 0.5, 3, 5
	p := callpath.New(profiletest.Summarise(r))
	site := profile.SiteCall{Site: r.Key(r.Entries[0].Site), Call: "MPI_Allreduce"}
	waiting := p.Waiting(&waits.Split{Replayed: true, Sites: map[profile.SiteCall]waits.SiteSplit{site: {Wait: 6, Transfer: 2.5}}})
	for i, want := range []float64{4, 2, 0} {
		if got := waiting[p.All[i]]; math.Abs(float64(got.Time)-want) > 1e-9 || !got.Known || !got.Estimate {
			t.Errorf("%s waited %+v, want an estimate of %v", callpath.Arrows(p.All[i].Frames), got, want)
		}
	}
}

func TestOnlyTheArgumentsOfTemplatesAreLeftOutOfAName(t *testing.T) {
	for name, want := range map[string]string{
		"Field<Vector<double>, Mesh>::evaluate<int>": "Field::evaluate", "Stream<char>::operator<<": "Stream::operator<<",
		"Key::operator<": "Key::operator<", "<module>": "<module>", "Grid.sum.<locals>.part": "Grid.sum.<locals>.part", "cut<short": "cut<short",
	} {
		if got := (callpath.Frame{Source: profile.Source{Function: name}}).Brief(); got != want {
			t.Errorf("%s is shown as %s, want %s", name, got, want)
		}
	}
}
