// Package growth reduces a run to its time by routine and by call path, under names that pair it with other runs and
// other builds. It says what the noise of sampling can explain, and nothing of the noise between runs.
package growth

import (
	"cmp"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"goipm/internal/analysis/callpath"
	"goipm/record/mpicall"
	"goipm/report/hotspots"
	"goipm/report/profile"
)

// Chance is the probability with which the noise of sampling passes for a difference. It is small, since a program has many routines.
const Chance = 0.003

// Amount is some time, summed over ranks and threads.
type Amount struct {
	Seconds  float64
	Count    float64 // samples or calls
	Variance float64 // of Seconds, from sampling
}

// Plus returns the sum of two independent amounts.
func (a Amount) Plus(b Amount) Amount {
	return Amount{a.Seconds + b.Seconds, a.Count + b.Count, a.Variance + b.Variance}
}

// Times scales an amount.
func (a Amount) Times(factor float64) Amount {
	return Amount{a.Seconds * factor, a.Count * factor, a.Variance * factor * factor}
}

// P returns the probability that sampling alone makes two amounts differ so much.
func P(a, b Amount) float64 {
	if a.Seconds == b.Seconds {
		return 1
	}
	return math.Erfc(math.Abs(a.Seconds-b.Seconds) / math.Sqrt(2*(a.Variance+b.Variance)))
}

// Caller is an MPI function and the routines that called it, as in "residual -> global_sum". A routine by itself has no Call.
type Caller struct{ Names, Call string }

// Run is where one run's time went.
type Run struct {
	// Routines are the application's, with the libraries that they called and without MPI.
	Routines map[Caller]Amount
	// NoRoutines and NoPaths say why the run has none; they are "" if it has.
	NoRoutines, NoPaths string
	paths               []path
}

type path struct {
	functions uint64 // a hash of the call and of all its callers' names
	caller    Caller
	Amount
}

// Of reads a run whose sites have been named.
func Of(s *profile.Summary) *Run {
	run := &Run{Routines: map[Caller]Amount{}, NoRoutines: hotspots.Absent(s), NoPaths: s.MPIAbsent()}
	if s.Part != nil {
		run.NoRoutines, run.NoPaths = "they are recorded only for the whole run", "they are recorded only for the whole run"
		return run
	}
	if run.NoRoutines == "" && (s.Samples.Ranks < len(s.Rows) || s.Samples.Absent != "" || s.Samples.Detail >= profile.NoSites) {
		run.NoRoutines = "the log lacks the samples of some ranks"
	}
	routineOf := routines(s)
	for _, stack := range hotspots.Stacks(s) {
		if stack.Call != "" || stack.Count <= 0 {
			continue
		}
		name, time, count := Caller{Names: routineOf(stack.Sites)}, float64(stack.Time), float64(stack.Count)
		run.Routines[name] = run.Routines[name].Plus(Amount{time, count, time * time / count})
	}
	paths, deep := callpath.New(s), false
	for _, p := range paths.All {
		if mpicall.Lookup(p.Call).Kind == mpicall.Lifecycle {
			continue
		}
		deep = deep || len(p.Frames) > 1
		run.paths = append(run.paths, path{
			xxhash.Sum64String(p.Call + " " + callpath.Arrows(p.Frames)), Caller{paths.Caller(p.Frames).Names, p.Call},
			Amount{Seconds: float64(p.Time), Count: float64(p.Count)},
		})
	}
	if !deep || slices.ContainsFunc(s.Rows, func(row profile.Row) bool { return row.LacksEntries() }) {
		run.NoPaths = cmp.Or(run.NoPaths, "they need the callers of every rank's MPI calls, from IPM_LOG=full and IPM_PATHS above 1")
	}
	return run
}

// routines returns a function that names a stack's routine, or its innermost function if all are libraries'.
// It looks at each site once, since a large job has millions of frames.
func routines(s *profile.Summary) func([]profile.SiteKey) string {
	type function struct {
		name string
		own  bool
	}
	known := map[profile.SiteKey]function{}
	return func(sites []profile.SiteKey) string {
		for i, site := range sites {
			f, ok := known[site]
			if !ok {
				frames := hotspots.Frames(s, sites[i:i+1])
				routine := hotspots.Routine(frames)
				f = function{frames[max(routine, 0)].Function, routine >= 0}
				known[site] = f
			}
			if f.own {
				return f.name
			}
		}
		return known[sites[0]].name
	}
}

// Callers sums each run's paths by their caller above the wrappers. What is a wrapper depends on the calls
// that a run made, so a path has in every run the caller that it has in the first run with that path.
func Callers(runs ...*Run) []map[Caller]Amount {
	known := map[uint64]Caller{}
	sums := make([]map[Caller]Amount, len(runs))
	for i, run := range runs {
		sums[i] = map[Caller]Amount{}
		for _, p := range run.paths {
			caller := cmp.Or(known[p.functions], p.caller)
			known[p.functions], sums[i][caller] = caller, sums[i][caller].Plus(p.Amount)
		}
	}
	return sums
}

// String is "MPI_Allreduce from residual -> global_sum", or either half alone.
func (c Caller) String() string {
	if c.Names == "" || c.Call == "" {
		return c.Call + c.Names
	}
	return c.Call + " from " + c.Names
}
