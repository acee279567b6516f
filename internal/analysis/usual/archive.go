package usual

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unique"

	"goipm/internal/number"
)

// Entry is a run and what names it.
type Entry struct {
	*Run
	Log, ID string
	Owner   unique.Handle[Owner]
	Chosen  bool // it is to be judged; all serve as earlier runs
}

// Owner is the names that many runs share.
type Owner struct{ Application, User string }

// Archive is the runs of many logs. The zero value is empty.
type Archive struct {
	// HostSlowdown says by what share other jobs show a run's BusiestHost to have been slow at its start. It may be nil.
	HostSlowdown func(*Run) float64

	entries []Entry
	sorted  bool
	hosts   map[string]string
}

// Grow makes room for so many more runs.
func (a *Archive) Grow(runs int) { a.entries = slices.Grow(a.entries, runs) }

// Add keeps a run, and takes over its record.
func (a *Archive) Add(e Entry) {
	if a.hosts == nil {
		a.hosts = map[string]string{}
	}
	for _, host := range []*string{&e.BusiestHost, &e.QueuedHost} {
		if kept, known := a.hosts[*host]; known {
			*host = kept
		} else {
			a.hosts[*host] = *host
		}
	}
	a.entries, a.sorted = append(a.entries, e), false
}

// inOrder returns the entries by series and time, with only the first of the copies of a log.
func (a *Archive) inOrder() []Entry {
	if !a.sorted {
		slices.SortFunc(a.entries, func(x, y Entry) int {
			if order := compare(x.Run, y.Run); order != 0 {
				return order
			}
			return strings.Compare(x.Log, y.Log)
		})
		a.entries, a.sorted = slices.CompactFunc(a.entries, func(x, y Entry) bool { return compare(x.Run, y.Run) == 0 }), true
	}
	return a.entries
}

// Judged is an entry with its judgement.
type Judged struct {
	Entry
	*Judgement
}

// Survey is the outcome for all the chosen runs of an archive.
type Survey struct {
	Slower []Judged // by falling extra core time
	Judged int      // runs that had enough earlier ones
	Again  int      // those that were SlowerAgain
}

// Survey judges each chosen run by those before it.
func (a *Archive) Survey() Survey {
	var s Survey
	var series Series
	var before forerunners
	for _, e := range a.inOrder() {
		if !e.Comparable() {
			continue
		}
		if series != e.Series {
			series, before = e.Series, forerunners{}
		}
		earlier := before.of(e.Run)
		if before.add(e.Run); !e.Chosen || len(earlier) < MinEarlier {
			continue
		}
		if s.Judged++; !mayBeSlower(e.Run, earlier) {
			continue
		}
		switch j := a.judge(e.Run, earlier); j.Outcome {
		case Slower:
			j.Earlier = slices.Clone(earlier)
			s.Slower = append(s.Slower, Judged{e, j})
		case SlowerAgain:
			s.Again++
		}
	}
	slices.SortStableFunc(s.Slower, func(x, y Judged) int { return cmp.Compare(y.ExtraCoreSeconds(), x.ExtraCoreSeconds()) })
	return s
}

// judge also names a host that is known to be slow, which one job cannot tell if it had no other host, or one rank on each.
func (a *Archive) judge(run *Run, earlier []*Run) *Judgement {
	j := judge(run, earlier)
	if j == nil || a.HostSlowdown == nil || !slices.Contains([]Kind{Host, Ranks, AllRanks}, j.Cause.Kind) {
		return j
	}
	if slowdown := a.HostSlowdown(run); slowdown*j.UsualTime() >= j.Difference()/2 {
		j.Cause = Cause{Kind: Host, Title: "host " + run.BusiestHost + " is slow", Host: run.BusiestHost,
			Evidence: "The busiest rank ran there, and at that time the site's jobs computed " + number.WholePercent(slowdown) + " longer on it than on their other hosts."}
	}
	return j
}

// Judge sets a Comparable run, which may be in the archive, against the earlier ones, and returns
// the latest of those. The judgement is nil if they are too few.
func (a *Archive) Judge(run *Run) (*Judgement, []Entry) {
	var earlier []Entry
	var before forerunners
	for _, e := range a.inOrder() {
		if e.Series == run.Series && e.Comparable() && compare(e.Run, run) < 0 {
			earlier = append(earlier, e)
			before.add(e.Run)
		}
	}
	runs := before.of(run)
	return a.judge(run, runs), slices.DeleteFunc(earlier, func(e Entry) bool { return !slices.Contains(runs, e.Run) })
}

// Miss is the runs of a program that cannot serve to judge one of its runs, for one reason.
type Miss struct {
	Reason string // what follows "3 runs"
	Runs   int
	Log    string // of one of them

	distance int
}

// Misses returns the runs of the same program that Judge passes over, the nearest first.
func (a *Archive) Misses(run *Run) []Miss {
	byReason := map[string]Miss{}
	for _, e := range a.inOrder() {
		if e.Program != run.Program || compare(e.Run, run) == 0 {
			continue
		}
		if reasons := differences(e.Run, run); len(reasons) > 0 {
			reason := strings.Join(reasons, " and ")
			byReason[reason] = Miss{reason, byReason[reason].Runs + 1, e.Log, len(reasons)}
		}
	}
	return slices.SortedFunc(maps.Values(byReason), func(x, y Miss) int {
		return cmp.Or(cmp.Compare(x.distance, y.distance), cmp.Compare(y.Runs, x.Runs), cmp.Compare(x.Reason, y.Reason))
	})
}

func differences(other, run *Run) (reasons []string) {
	add := func(differs bool, reason string) {
		if differs {
			reasons = append(reasons, reason)
		}
	}
	add(!other.Whole, "had no complete profile")
	add(other.Start == 0, "had no date")
	add(other.Start >= run.Start && other.Series == run.Series, "started later")
	add(other.Command != run.Command, "had other arguments")
	add(other.Ranks != run.Ranks, "had "+number.Plural(int(other.Ranks), "rank"))
	add(other.Whole && int64(other.Threads)*int64(run.Ranks) != int64(run.Threads)*int64(other.Ranks), "had "+number.Plural(int(other.Threads), "thread")+" in all")
	add(other.Hosts != run.Hosts, "ran on "+number.Plural(int(other.Hosts), "host"))
	add(other.User != run.User && other.Path != run.Path, "had another user and executable")
	add(other.Machine != run.Machine, "ran on another machine")
	add(other.ByIPM && !run.ByIPM, "had a log of IPM")
	add(!other.ByIPM && run.ByIPM, "had a log of goipm")
	return reasons
}
