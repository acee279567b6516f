package profile

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// OpenMP is one rank's parallel regions.
type OpenMP struct {
	Runtime string `log:"runtime"` // "GCC", "LLVM", or both with a comma; LLVM's is also Intel's
	// Threads is the largest team or, where teams were nested, the most threads that were at work at once.
	Threads int           `log:"threads"`
	Regions []Parallel    `log:"parallel"`
	Named   []NamedOpenMP `log:"named"`
}

// Parallel is one parallel region of one rank. A region that ran in several settings has a record for each.
type Parallel struct {
	// These are indices into Rank.Sites.
	Site   int `log:"site"`   // the region's outlined function
	Caller int `log:"caller"` // where it was first entered from
	Within int `log:"within"` // if Nested, the outermost region around it

	Nested  bool `log:"nested"`
	Early   bool `log:"early"`   // it ran before the window, and counts in no efficiency
	Foreign bool `log:"foreign"` // a thread other than the main one started it

	Entries int64   `log:"entries"`
	Wall    Seconds `log:"wall"`
	MainMPI Seconds `log:"main_mpi"` // the main thread's part of the threads' MPI time
	// Serial is the time outside MPI from the end of the previous region to the start of this one.
	Serial  Seconds       `log:"serial"`
	Threads []ThreadTimes `log:"member"` // by number in the team
}

// ThreadTimes is what a thread did in a region, without the regions nested in it.
type ThreadTimes struct {
	Entries         int64   `log:"entries"`
	Useful          Seconds `log:"useful"`
	MPI             Seconds `log:"mpi"`
	ImplicitBarrier Seconds `log:"implicit_barrier"` // with the time to start and end the team
	ExplicitBarrier Seconds `log:"explicit_barrier"`
	Critical        Seconds `log:"critical"`
	Lock            Seconds `log:"lock"`
	Taskwait        Seconds `log:"taskwait"`
}

// Idle is the time spent waiting for other threads.
func (t *ThreadTimes) Idle() Seconds {
	return t.ImplicitBarrier + t.ExplicitBarrier + t.Critical + t.Lock + t.Taskwait
}

// Add sums other into t.
func (t *ThreadTimes) Add(other ThreadTimes) {
	t.Entries += other.Entries
	t.Useful += other.Useful
	t.MPI += other.MPI
	t.ImplicitBarrier += other.ImplicitBarrier
	t.ExplicitBarrier += other.ExplicitBarrier
	t.Critical += other.Critical
	t.Lock += other.Lock
	t.Taskwait += other.Taskwait
}

// SumThreads returns the sum over a team.
func SumThreads(threads []ThreadTimes) ThreadTimes {
	var sum ThreadTimes
	for _, thread := range threads {
		sum.Add(thread)
	}
	return sum
}

// NamedOpenMP is the parallel regions that were entered in one of Rank.Regions, and not in one nested in that.
type NamedOpenMP struct {
	Region int     `log:"region"`
	Wall   Seconds `log:"wall"`
	Idle   Seconds `log:"idle"` // summed over the threads
}

// Team is a rank's threads in POP's terms.
type Team struct {
	Threads  int     // n: the largest team
	Parallel Seconds // O: the main thread's time in parallel regions, less its MPI time there
	Useful   Seconds // Uo, summed over the threads
	Idle     Seconds // summed over the threads, within parallel regions
	Wall     Seconds // the main thread's time in parallel regions: IPM's "OMP"
}

// Team returns the rank's threads in POP's terms. o may be nil.
func (o *OpenMP) Team() Team {
	if o == nil {
		return Team{}
	}
	team := Team{Threads: o.Threads}
	for i := range o.Regions {
		p := &o.Regions[i]
		if p.Early {
			continue
		}
		sum := SumThreads(p.Threads)
		team.Idle += sum.Idle()
		if !p.Foreign {
			team.Useful += sum.Useful
			team.Parallel += p.mainTime()
		}
		if !p.Foreign && !p.Nested {
			team.Wall += p.Wall
		}
	}
	team.Parallel = max(team.Parallel, 0)
	return team
}

// mainTime is what the record adds to O. A nested one can only take away: the
// main thread's MPI time in it lies within the wall time of the outermost.
func (p *Parallel) mainTime() Seconds {
	var time Seconds
	if !p.Nested {
		time = p.Wall
	}
	return time - p.MainMPI
}

// OpenMPIn returns IPM's "OMP" and "OMP idle" times of one of the rank's
// regions, with those of the regions nested in it. The latter is summed over the threads.
func (r *Rank) OpenMPIn(region int) (wall, idle Seconds) {
	if r.OpenMP == nil {
		return 0, 0
	}
	for _, named := range r.OpenMP.Named {
		if named.Region >= 0 && named.Region < len(r.Regions) &&
			(named.Region == region || slices.Contains(r.Outer(named.Region), region)) {
			wall, idle = wall+named.Wall, idle+named.Idle
		}
	}
	return wall, idle
}

// The bounds of an OpenMPSummary.
const (
	MaxParallel    = 1024 // regions; the rest are summed as the unknown site
	MaxTeamThreads = 256  // threads with higher numbers are summed with the last
)

// OpenMPSummary is the parallel regions of many ranks.
type OpenMPSummary struct {
	Runtime string                     // "" if no rank ran a parallel region
	Regions map[SiteKey]*ParallelTotal // within the window
	Early   map[SiteKey]*ParallelTotal // before it
	Named   map[string]*NamedTotal     // by the paths of Summary.Regions
}

// NamedTotal is IPM's OpenMP times over ranks, in one region that the program named.
type NamedTotal struct {
	Wall, Idle Stat // the latter for each thread
	Share      Stat // Wall as a fraction of the region's
}

// ParallelTotal is one parallel region over the ranks that ran it.
type ParallelTotal struct {
	Caller  SiteKey
	Nested  bool // it never ran outside another
	Entries int64
	Threads int  // the largest team
	Wall    Stat // seconds of each rank
	Serial  Seconds
	// Held is the core time that the region answers for: all of its rank's threads, in the
	// team or not, while the main thread was in it and outside MPI, less what nested regions held.
	Held Seconds
	// These are sums over ranks and threads.
	Useful, MPI                                                Seconds
	ImplicitBarrier, ExplicitBarrier, Critical, Lock, Taskwait Seconds
	// ByThread has the sums over ranks for each number in the team.
	ByThread []ThreadTimes
}

// Merge takes in the same region on other ranks, or another copy of its code.
func (t *ParallelTotal) Merge(other *ParallelTotal) {
	fresh := t.Wall.N == 0
	if fresh || other.Caller.Compare(t.Caller) < 0 {
		t.Caller = other.Caller
	}
	t.Nested = other.Nested && (fresh || t.Nested)
	t.Entries += other.Entries
	t.Threads = max(t.Threads, other.Threads)
	t.Wall.Merge(other.Wall)
	t.Serial += other.Serial
	t.Held += other.Held
	t.addThreads(other.ByThread)
}

func (t *ParallelTotal) addThreads(threads []ThreadTimes) {
	for number, thread := range threads {
		if number < MaxTeamThreads && number >= len(t.ByThread) {
			t.ByThread = append(t.ByThread, ThreadTimes{})
		}
		t.ByThread[min(number, MaxTeamThreads-1)].Add(thread)
	}
	sum := SumThreads(t.ByThread)
	t.Useful, t.MPI = sum.Useful, sum.MPI
	t.ImplicitBarrier, t.ExplicitBarrier = sum.ImplicitBarrier, sum.ExplicitBarrier
	t.Critical, t.Lock, t.Taskwait = sum.Critical, sum.Lock, sum.Taskwait
}

func (s *OpenMPSummary) add(r *Rank) {
	if r.OpenMP == nil {
		return
	}
	one := OpenMPSummary{Runtime: r.OpenMP.Runtime}
	threads := Seconds(max(r.OpenMP.Threads, 1))
	for i := range r.OpenMP.Regions {
		p := &r.OpenMP.Regions[i]
		totals := &one.Regions
		if p.Early {
			totals = &one.Early
		}
		total := At(totals, r.Key(p.Site))
		wall := total.Wall.Sum + float64(p.Wall)
		part := ParallelTotal{
			Caller: r.Key(p.Caller), Nested: p.Nested, Entries: p.Entries, Threads: len(p.Threads),
			Serial: p.Serial, ByThread: p.Threads,
		}
		total.Merge(&part)
		total.Wall = Stat{}
		total.Wall.Add(r.Rank, wall)
		if p.Early || p.Foreign {
			continue
		}
		outermost := total
		if p.Nested {
			sum := SumThreads(p.Threads)
			held := sum.Useful + sum.Idle() + sum.MPI - p.MainMPI
			outermost = At(totals, r.Key(p.Within))
			total.Held += held
			outermost.Held -= held
		}
		outermost.Held += threads * p.mainTime()
	}
	for id := range r.Regions {
		if wall, idle := r.OpenMPIn(id); wall > 0 {
			named := At(&one.Named, r.Path(id))
			named.Wall.Add(r.Rank, float64(wall))
			named.Idle.Add(r.Rank, float64(idle/threads))
			named.Share.Add(r.Rank, float64(wall/max(r.Regions[id].Wall, wall)))
		}
	}
	s.merge(&one)
}

func (s *OpenMPSummary) merge(other *OpenMPSummary) {
	if s.Runtime != other.Runtime {
		names := strings.FieldsFunc(s.Runtime+","+other.Runtime, func(r rune) bool { return r == ',' || r == ' ' })
		slices.Sort(names)
		names = slices.Compact(names)
		s.Runtime = strings.Join(names[:min(len(names), 4)], ", ")
	}
	mergeParallel(&s.Regions, other.Regions)
	mergeParallel(&s.Early, other.Early)
	for _, path := range slices.Sorted(maps.Keys(other.Named)) {
		if len(s.Named) < MaxRegions || s.Named[path] != nil {
			total, part := At(&s.Named, path), other.Named[path]
			total.Wall.Merge(part.Wall)
			total.Idle.Merge(part.Idle)
			total.Share.Merge(part.Share)
		}
	}
}

func mergeParallel(into *map[SiteKey]*ParallelTotal, from map[SiteKey]*ParallelTotal) {
	for _, site := range slices.SortedFunc(maps.Keys(from), SiteKey.Compare) {
		total := from[site]
		if len(*into) >= MaxParallel && (*into)[site] == nil {
			site = SiteKey{}
		}
		At(into, site).Merge(total)
	}
}

// outlined matches what GCC, and old and new LLVM, add to the name of a function for its parallel regions.
var outlined = regexp.MustCompile(` ?\[clone \.[^\]]*\]|\._omp_fn\..*|\.omp_outlined.*`)

// DescribeParallel names a parallel region for people: "solve solver.c:26".
// Without a line or a function's name, it tells where the region was entered from.
func (s *Summary) DescribeParallel(site SiteKey, total *ParallelTotal) string {
	known := s.Places[site]
	if known == nil {
		if site == (SiteKey{}) {
			return "(other parallel regions)"
		}
		return s.Describe(site)
	}
	place := *known
	place.Source.Function = outlined.ReplaceAllString(place.Source.Function, "")
	if caller := s.Places[total.Caller]; caller != nil && place.Source.Function == "" && place.Source.Line == 0 {
		place.Source.Function = outlined.ReplaceAllString(caller.Source.Function, "")
	}
	return place.String()
}
