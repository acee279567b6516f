package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goipm/internal/number"
)

// Counters is one rank's event counts, summed over its threads.
type Counters struct {
	Threads int `log:"threads"`
	// Counted and Missed sum over the threads the time for which they had working counters, and had none.
	Counted Seconds `log:"counted"`
	Missed  Seconds `log:"missed"`
	// Late is for how long a program without MPI had run when counting began.
	Late  Seconds `log:"late"`
	Width int     `log:"width"` // the most instructions that a core completes in a cycle; 0 if unknown
	// Joules is the energy that the whole host used in the window, unless NoEnergy says why it is not known.
	Joules   float64       `log:"joules"`
	NoEnergy string        `log:"no_energy"`
	Counts   []Count       `log:"count"`
	Absent   []AbsentEvent `log:"absent"`
}

// Count is one event in one region, without the regions nested in it.
type Count struct {
	Event  string `log:"event"` // perf's name, or PAPI's in a log of IPM
	Region int    `log:"region"`
	Total  int64  `log:"total"`
	// Useful is the part of Total outside MPI and the profiler. It holds only if Split is set, which it is not by IPM.
	Useful int64 `log:"useful"`
	Split  bool  `log:"split"`
	Unseen bool  `log:"unseen"` // the event never had a counter in this region: Total is from its rate elsewhere
	Caveats
}

// Caveats say how a count falls short of being exact.
type Caveats struct {
	Scaled   bool `log:"scaled"`    // the event had a counter for only part of the time
	Spread   bool `log:"spread"`    // regions changed faster than counters were read, and share counts by their time
	Mixed    bool `log:"mixed"`     // the split into useful and other is an estimate
	UserOnly bool `log:"user_only"` // what happened in the kernel is left out
}

// Merge adds other's caveats.
func (c *Caveats) Merge(other Caveats) {
	*c = Caveats{c.Scaled || other.Scaled, c.Spread || other.Spread, c.Mixed || other.Mixed, c.UserOnly || other.UserOnly}
}

// AbsentEvent is an event that was asked for and not counted.
type AbsentEvent struct {
	Event  string `log:"event"`
	Reason string `log:"reason"`
}

// WholeRun stands for all regions where a path is asked for.
const WholeRun = ""

// Around returns a region's path, those of the regions that it lies in, and WholeRun.
func Around(path string) (paths []string) {
	for ; path != WholeRun; path = path[:max(strings.LastIndex(path, RegionSeparator), 0)] {
		paths = append(paths, path)
	}
	return append(paths, WholeRun)
}

// MaxEvents bounds the events of a CountersSummary.
const MaxEvents = 128

// CountersSummary is the event counts of many ranks.
type CountersSummary struct {
	Ranks   int                          // with or without counters
	Tallies map[string]map[string]*Tally // by WholeRun or a region's path, nested regions included; then by event
	Absent  map[string]string            // reasons, by event

	Threaded        bool // some rank counted several threads
	Counted, Missed Seconds
	Late            Seconds
	MinWidth        int
	MaxWidth        int
	Joules          map[string]float64 // by host
	NoEnergy        string
	RanksMeasured   int // that have a Counters record
	RanksFailed     int // on which the module failed
	// MPIOff says that some rank's time in MPI was not measured, so that its counts have no useful part.
	MPIOff bool
}

// Tally is the sum of some Counts. It is in floating point because the cycles of a large job overflow an int64.
type Tally struct {
	Total, Useful, Unseen float64
	Ranks                 int
	Caveats
}

// Events returns the names of the events that were asked for: those that were counted come first.
func (s *CountersSummary) Events() []string {
	events := slices.Sorted(maps.Keys(s.Tallies[WholeRun]))
	for _, event := range slices.Sorted(maps.Keys(s.Absent)) {
		if s.Tallies[WholeRun][event] == nil {
			events = append(events, event)
		}
	}
	return events
}

// Name returns the name under which the run has one of perf's events: PAPI's, in a log of IPM.
func (s *CountersSummary) Name(event string) string {
	if s.Tallies[WholeRun][event] != nil || !s.hasPresets() {
		return event
	}
	preset := map[string]string{
		"instructions": "PAPI_TOT_INS", "cycles": "PAPI_TOT_CYC", "ref-cycles": "PAPI_REF_CYC",
		"branches": "PAPI_BR_INS", "branch-misses": "PAPI_BR_MSP",
		"cache-references": "PAPI_L3_TCA", "cache-misses": "PAPI_L3_TCM",
		"L1-dcache-accesses": "PAPI_L1_DCA", "L1-dcache-misses": "PAPI_L1_DCM",
		"L2-references": "PAPI_L2_TCA", "L2-misses": "PAPI_L2_TCM", "L2-dcache-accesses": "PAPI_L2_DCA", "L2-dcache-misses": "PAPI_L2_DCM",
		"flops": "PAPI_FP_OPS", "flops-double": "PAPI_DP_OPS", "flops-single": "PAPI_SP_OPS",
	}[event]
	if s.Tallies[WholeRun][preset] != nil {
		return preset
	}
	return event
}

func (s *CountersSummary) hasPresets() bool {
	for event := range s.Tallies[WholeRun] {
		if strings.HasPrefix(event, "PAPI_") {
			return true
		}
	}
	return false
}

// Asked reports whether the run was to count an event.
func (s *CountersSummary) Asked(event string) bool {
	return s.Tallies[WholeRun][s.Name(event)] != nil || s.Absent[event] != ""
}

// Count returns an event's total and its useful part, in a region or the WholeRun.
func (s *CountersSummary) Count(path, event string) (total, useful Value) {
	event = s.Name(event)
	whole, tally := s.Tallies[WholeRun][event], s.Tallies[path][event]
	switch {
	case s.RanksFailed > 0:
		total = s.failure()
	case whole == nil && s.RanksMeasured == 0:
		total = NotMeasured("the run has no counters; they were off, or not built into IPM")
	case whole == nil:
		total = NotMeasured(cmp.Or(s.Absent[event], "IPM_HPM did not ask for "+event))
	case whole.Ranks < s.Ranks:
		total = NotMeasured(fmt.Sprintf("only %d of %d ranks counted %s", whole.Ranks, s.Ranks, event))
		if reason := s.Absent[event]; reason != "" {
			total.Reason += "; on others, " + reason
		}
	case s.MissedShare() > mostMissed:
		total = NotMeasured(number.WholePercent(s.MissedShare()) + " of the threads' time was not counted")
	case tally == nil:
		total = NotMeasured("the counters were not read in this region")
	case tally.Unseen > tally.Total/2:
		total = NotMeasured("the event never had its turn on a counter here; count fewer events at once")
	default:
		partial := s.MissedShare() > 0 || s.Late > 0 && (path == WholeRun || path == NoRegion)
		rough := partial || tally.Scaled || tally.Spread && path != WholeRun
		total = Value{Number: tally.Total, Known: true, Estimate: rough}
		if s.MPIOff {
			return total, NotMeasured("without the " + ModuleMPI + " module, the counts inside MPI cannot be told from the rest")
		}
		return total, Value{Number: tally.Useful, Known: true, Estimate: rough || tally.Mixed}
	}
	return total, total
}

func (s *CountersSummary) failure() Value {
	return NotMeasured("the " + ModuleCounters + " module failed on " + number.Plural(s.RanksFailed, "rank"))
}

// mostMissed is the share of time that a count may lack and still pass as an estimate.
const mostMissed = 0.05

// MissedShare returns the part of the threads' time for which they had no working counters; 0 below a thousandth.
func (s *CountersSummary) MissedShare() float64 {
	if s.Missed <= s.Counted/1000 {
		return 0
	}
	return float64(s.Missed / (s.Counted + s.Missed))
}

// Useful returns the job's instructions and cycles outside MPI.
func (s *CountersSummary) Useful() (instructions, cycles Value) {
	useful := func(event string) Value {
		_, v := s.Count(WholeRun, event)
		v.Estimate = v.Estimate || v.Known && s.Threaded // idle threads may have spun
		return v
	}
	return useful("instructions"), useful("cycles")
}

// GFlops returns the job's rate of floating-point operations over wall seconds.
func (s *CountersSummary) GFlops(wall Seconds) Value { return s.GFlopsIn(WholeRun, wall) }

// GFlopsIn returns the rate in one region.
func (s *CountersSummary) GFlopsIn(path string, wall Seconds) Value {
	flops, _ := s.Count(path, "flops")
	if !flops.Known && s.Asked("flops-double") && s.Asked("flops-single") {
		flops, _ = s.Count(path, "flops-double")
		single, _ := s.Count(path, "flops-single")
		flops.Number, flops.Estimate = flops.Number+single.Number, flops.Estimate || single.Estimate
		if !single.Known {
			flops = single
		}
	}
	if !flops.Known {
		return flops
	}
	if wall <= 0 {
		return NotMeasured("the time is not known")
	}
	flops.Number /= 1e9 * float64(wall)
	return flops
}

// Energy returns the joules that the processors and memory of the job's hosts used.
func (s *CountersSummary) Energy(hosts int) Value {
	switch {
	case s.RanksFailed > 0:
		return s.failure()
	case len(s.Joules) == 0:
		return NotMeasured(cmp.Or(s.NoEnergy, "the run did not read RAPL's counters"))
	case len(s.Joules) < hosts:
		return NotMeasured(fmt.Sprintf("only %d of %d hosts could read RAPL's counters", len(s.Joules), hosts))
	}
	var sum float64
	for _, host := range slices.Sorted(maps.Keys(s.Joules)) {
		sum += s.Joules[host]
	}
	return Measured(sum)
}

func (s *CountersSummary) add(r *Rank) {
	c := r.Counters
	if c == nil {
		s.Ranks++
		if slices.Contains(r.Failed, ModuleCounters) {
			s.RanksFailed++
		}
		return
	}
	one := CountersSummary{
		Ranks: 1, RanksMeasured: 1, Threaded: c.Threads > 1, Counted: max(c.Counted, 0), Missed: max(c.Missed, 0),
		NoEnergy: c.NoEnergy, MPIOff: r.MPIOff && !r.Job.NoMPI,
		MinWidth: max(c.Width, 0), MaxWidth: max(c.Width, 0), Absent: map[string]string{},
	}
	if r.Job.NoMPI && c.Late > r.Wall/100 { // older logs of MPI jobs have the time that opening the counters took
		one.Late = c.Late
	}
	if c.Joules > 0 {
		one.Joules = map[string]float64{r.Host: c.Joules}
	}
	for _, absent := range c.Absent {
		one.Absent[absent.Event] = absent.Reason
	}
	for _, count := range c.Counts {
		if count.Region < 0 || count.Region >= max(len(r.Regions), 1) || count.Total < 0 || count.Event == "" {
			continue
		}
		tally := count.tally(r)
		for _, path := range Around(r.Path(count.Region)) {
			one.addTally(path, count.Event, tally)
		}
	}
	for _, tallies := range one.Tallies {
		for _, tally := range tallies {
			tally.Ranks = 1
		}
	}
	s.merge(&one)
}

// tally splits a count that has no split of its own by the time in MPI.
func (c Count) tally(r *Rank) Tally {
	t := Tally{Total: float64(c.Total), Useful: float64(min(max(c.Useful, 0), c.Total)), Caveats: c.Caveats}
	if c.Unseen {
		t.Unseen = t.Total
	}
	if !c.Split {
		wall, mpi := r.Wall, r.MPI
		if len(r.Regions) > 1 && r.Regions[c.Region].Wall > 0 {
			wall, mpi = r.Regions[c.Region].Wall, r.Regions[c.Region].MPI
		}
		t.Useful = t.Total
		if wall > 0 && mpi > 0 {
			t.Useful, t.Mixed = t.Total*float64(max(wall-mpi, 0)/wall), true
		}
	}
	return t
}

func (s *CountersSummary) addTally(path, event string, other Tally) {
	tallies := s.Tallies[path]
	if tallies == nil && len(s.Tallies) > MaxRegions && path != WholeRun || tallies[event] == nil && len(tallies) >= MaxEvents {
		return
	}
	tally := At(&tallies, event)
	tally.Total += other.Total
	tally.Useful += other.Useful
	tally.Unseen += other.Unseen
	tally.Ranks += other.Ranks
	tally.Merge(other.Caveats)
	if s.Tallies == nil {
		s.Tallies = map[string]map[string]*Tally{}
	}
	s.Tallies[path] = tallies
}

func (s *CountersSummary) merge(other *CountersSummary) {
	if s.RanksMeasured == 0 || other.RanksMeasured > 0 && other.MinWidth < s.MinWidth {
		s.MinWidth = other.MinWidth
	}
	s.MaxWidth = max(s.MaxWidth, other.MaxWidth)
	s.Ranks += other.Ranks
	s.RanksMeasured += other.RanksMeasured
	s.RanksFailed += other.RanksFailed
	s.Counted += other.Counted
	s.Missed += other.Missed
	s.Threaded = s.Threaded || other.Threaded
	s.MPIOff = s.MPIOff || other.MPIOff
	s.Late = max(s.Late, other.Late)
	s.NoEnergy = max(s.NoEnergy, other.NoEnergy)
	for _, path := range slices.Sorted(maps.Keys(other.Tallies)) {
		for _, event := range slices.Sorted(maps.Keys(other.Tallies[path])) {
			s.addTally(path, event, *other.Tallies[path][event])
		}
	}
	keepLargest(&s.Absent, other.Absent, MaxEvents)
	// Every rank of a host reads the same counters, so the longest window stands for the host.
	keepLargest(&s.Joules, other.Joules, s.Ranks)
}

func keepLargest[V cmp.Ordered](into *map[string]V, from map[string]V, limit int) {
	if *into == nil && len(from) > 0 {
		*into = map[string]V{}
	}
	for key, value := range from {
		if known, ok := (*into)[key]; ok || len(*into) < limit {
			(*into)[key] = max(known, value)
		}
	}
}
