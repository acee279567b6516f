package usual

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/aclements/go-moremath/stats"
)

const (
	// MinEarlier is how many earlier runs it takes to know what is usual.
	MinEarlier = 5
	// Window is how many of the latest earlier runs are looked at, so that what is usual follows a lasting change.
	Window = 40
	// Precedents is how many of those make a slow run a habit of the program, or of the machine.
	Precedents = 2

	// A run stands out beyond so many standard deviations of the logarithm of the time. Few runs
	// give a poor measure of that, and get a wider limit: the one that a healthy run passes by this chance.
	deviations = 4
	chance     = 1e-3
	// A difference below either of these is not worth a look, however steady the runs.
	leastShare   = 0.1
	leastSeconds = 0.5
)

// Outcome is how a run compares with the earlier ones. Its value is its name in CSV and JSON.
type Outcome string

// The outcomes.
const (
	AsUsual     Outcome = "as_usual"
	Faster      Outcome = "faster"
	Slower      Outcome = "slower"
	SlowerAgain Outcome = "slower_again" // as were some earlier runs, for the same cause
)

// Judgement is a run, set against earlier ones.
type Judgement struct {
	Run     *Run
	Earlier []*Run // the latest, in order of time
	Usual   []*Run // those of them that do not stand out
	Outcome Outcome
	// Least and Most are the limits of a usual run's time.
	Least, Most float64
	Cause       Cause // of a slower run
	Alike       int   // earlier runs that were slow for that cause
}

// factors has, for each number of runs, how many standard deviations from their mean a further one may lie.
var factors = sync.OnceValue(func() (f [Window + 1]float64) {
	for n := 2; n <= Window; n++ {
		f[n] = max(stats.InvCDF(stats.TDist{V: float64(n - 1)})(1-chance)*math.Sqrt(1+1/float64(n)), deviations)
	}
	return f
})

// A spread describes some runs by the logarithms of their times and of their MPI calls.
type spread struct {
	times, calls stats.StreamStats
	median       float64 // of the times of all earlier runs
}

func logOfCalls(run *Run) float64 { return math.Log1p(float64(run.Calls)) }

func (s *spread) add(run *Run) {
	s.times.Add(math.Log(run.Time()))
	s.calls.Add(logOfCalls(run))
}

func reach(logs *stats.StreamStats) float64 { return factors()[logs.Count] * logs.StdDev() }

// limits returns the times between which a run is like these. Counts have none of a machine's noise, so
// a run whose calls stand out, and account for its time, need not stand out by its time too.
func (s *spread) limits(run *Run) (least, most float64) {
	least = max(min(math.Exp(s.times.Mean()-reach(&s.times)), s.median/(1+leastShare), s.median-leastSeconds), 0)
	most = math.Exp(s.times.Mean() + reach(&s.times))
	if more := logOfCalls(run) - s.calls.Mean(); more > reach(&s.calls) && more >= math.Log(run.Time()/s.median)/2 {
		most = min(most, math.Exp(s.times.Max))
	}
	return least, max(most, noticeable(s.median))
}

func noticeable(time float64) float64 { return max(time*(1+leastShare), time+leastSeconds) }

// mayBeSlower is a quick test that spares most runs the judgement: it fails only for those within the limit.
func mayBeSlower(run *Run, earlier []*Run) bool {
	passed := 0
	for _, other := range earlier {
		if run.Time() > noticeable(other.Time()) {
			passed++
		}
	}
	return 2*passed >= len(earlier)
}

// judge sets a run against the latest earlier ones of its series, which are in order of time.
// All must be Comparable. It returns nil if there are too few.
func judge(run *Run, earlier []*Run) *Judgement {
	if len(earlier) < MinEarlier {
		return nil
	}
	j := &Judgement{Run: run, Earlier: earlier, Outcome: AsUsual}
	j.findUsual()
	switch time := run.Time(); {
	case time < j.Least:
		j.Outcome = Faster
	case time > j.Most:
		j.Outcome, j.Cause = Slower, causeOf(run, j.Usual)
		if j.Alike = j.alike(); j.Alike >= Precedents {
			j.Outcome = SlowerAgain
		}
	}
	return j
}

// findUsual starts from the majority of runs that lie nearest to the median, and takes in the next for as long
// as it is within the limits of those so far. So an earlier slow run, or one that gave up at once, hides no later one.
func (j *Judgement) findUsual() {
	type point struct {
		log float64
		run *Run
	}
	points := make([]point, 0, Window)
	for _, run := range j.Earlier {
		points = append(points, point{math.Log(run.Time()), run})
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.log, b.log) })
	n := len(points)
	median := (points[n/2].log + points[(n-1)/2].log) / 2
	usual := spread{median: math.Exp(median)}
	j.Usual = make([]*Run, 0, n)
	for below, above := n/2-1, n/2; len(j.Usual) < n; {
		var next point
		if above == n || below >= 0 && median-points[below].log < points[above].log-median {
			next, below = points[below], below-1
		} else {
			next, above = points[above], above+1
		}
		if len(j.Usual) > max(n/2, MinEarlier-2) {
			if least, most := usual.limits(next.run); next.run.Time() < least || next.run.Time() > most {
				break
			}
		}
		usual.add(next.run)
		j.Usual = append(j.Usual, next.run)
	}
	j.Least, j.Most = usual.limits(j.Run)
}

// alike counts the earlier runs that were at least half as much slower, for the same cause.
func (j *Judgement) alike() (count int) {
	halfway := math.Sqrt(j.UsualTime() * j.Run.Time())
	for _, run := range j.Earlier {
		if run.Time() >= halfway {
			if cause := causeOf(run, j.Usual); cause.Kind == j.Cause.Kind && (cause.Kind != Host || cause.Host == j.Cause.Host) {
				count++
			}
		}
	}
	return count
}

// UsualTime is the mean time of the usual runs, which unlike their median is the sum of its parts.
func (j *Judgement) UsualTime() float64 { return usualTime(j.Usual) }

func usualTime(runs []*Run) (mean float64) {
	for _, run := range runs {
		mean += run.Time() / float64(len(runs))
	}
	return mean
}

// Difference is how much longer than usual the run took.
func (j *Judgement) Difference() float64 { return j.Run.Time() - j.UsualTime() }

// compare orders runs by series, and then by time. Only copies of one log are equal.
func compare(a, b *Run) int {
	if a.Series != b.Series {
		x, y := &a.Series, &b.Series
		if x.ByIPM != y.ByIPM {
			if x.ByIPM {
				return -1
			}
			return 1
		}
		return cmp.Or(cmp.Compare(x.Program, y.Program), cmp.Compare(x.Command, y.Command), cmp.Compare(x.Machine, y.Machine),
			cmp.Compare(x.Ranks, y.Ranks), cmp.Compare(x.Threads, y.Threads), cmp.Compare(x.Hosts, y.Hosts))
	}
	return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Work, b.Work), cmp.Compare(a.Wall, b.Wall))
}

// ExtraCoreSeconds is Difference for all threads of the job.
func (j *Judgement) ExtraCoreSeconds() float64 { return j.Difference() * float64(j.Run.Threads) }
