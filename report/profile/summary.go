package profile

import (
	"cmp"
	"fmt"
	"slices"
)

// Summary is a job, or a part of one, reduced to what reports need. It keeps
// one short Row for each rank; all else is bounded, and folds its overflow.
// Merging is associative, and every field survives encoding/gob.
type Summary struct {
	Job       Job
	Rows      []Row // in rank order
	Commands  Commands
	Truncated bool  // the log ended early
	Part      *Part // nil for a whole run
	Warnings  []Warning
	Pending   []RankPending
	// Failed has, by module, the ranks on which it failed. The totals below lack those ranks: ask Failure before showing one.
	Failed map[string]RankSet

	Calls   map[string]*CallTotal    // MPI calls by name
	Regions map[string]*RegionTotal  // by path: the names from the top, joined by RegionSeparator
	Sites   map[SiteCall]*CallTotal  // from table entries
	Sizes   map[SizeClass]*CallTotal // from the table entries that move data; Count counts messages
	Places  map[SiteKey]*Place       // every site that any part of the summary names
	// A sampled site without a symbol has in Inlined one frame, named for where its function starts.
	// Inlined has the frames of the sites that lie in inlined code, innermost
	// first. Package symbols fills it in.
	Inlined map[SiteKey][]Source
	Paths   PathsSummary
	Timing  Timing
	Loops   LoopsSummary

	OpenMP   OpenMPSummary
	IO       IOSummary
	Counters CountersSummary
	Samples  SamplesSummary
	Self     SelfSummary

	Communicators CommunicatorsSummary
	Intervals     IntervalsSummary
	GPUs          GPUsSummary
	Allocations   Allocations
}

// RegionSeparator joins the names of a region's path. No name contains it.
const RegionSeparator = "\x1f"

// Stat describes one quantity over ranks.
type Stat struct {
	N                int
	Sum, Min, Max    float64
	MinRank, MaxRank int
}

// CallTotal is the total of some calls over ranks and threads.
type CallTotal struct {
	Count                 int64
	Untimed               int64   // as in Call
	Bytes, Sent, Received int64   // Unknown if not measured
	Time                  Stat    // seconds of each rank that made the call
	Min, Max              Seconds // of a single call; 0 without table entries
}

// RegionTotal is one region over the ranks that entered it. All of it, the
// calls too, includes the regions nested in it.
type RegionTotal struct {
	Exits             int64
	Wall, MPI, Useful Stat // seconds; N is 0 if they were not measured
	MPIShare          Stat // of Wall, from 0 to 1
	GPU               Stat // the part of Useful in a GPU's runtime, on the ranks where that was measured
	Count             Stat // MPI calls
	Calls             map[string]*CallTotal
}

// SiteKey names a site in the same way on every rank. The zero value is the unknown site.
type SiteKey struct {
	Object  string // the build ID, or else the path
	Address uint64
	Source  Source // only for a site that has no address
}

// Place is what is known of a site. Package symbols fills in Source.
type Place struct {
	Object  Object
	Address uint64
	Source  Source
}

// SiteCall is one function called from one site.
type SiteCall struct {
	Site SiteKey
	Call string
}

// SizeClass is one function with messages of more than Limit/2 and at most Limit bytes.
type SizeClass struct {
	Call  string
	Limit int64 // 0 or a power of two
}

// Warning is one message and the ranks that it holds for; none if it is about the whole log.
type Warning struct {
	Text  string
	Ranks RankSet
}

// RankPending is a Pending call with its rank.
type RankPending struct {
	Rank, Thread int
	Call         string
	Site         SiteKey
	Peers        []int
	For          Seconds
}

// String writes the warning with its ranks.
func (w Warning) String() string {
	if len(w.Ranks) == 0 {
		return w.Text
	}
	return fmt.Sprintf("%s (%s)", w.Text, w.Ranks.Phrase())
}

// Complete reports whether every rank of the job is there and ran to its end.
func (s *Summary) Complete() bool {
	return !s.Truncated && len(s.Rows) > 0 && len(s.Rows) >= s.Job.Size &&
		!slices.ContainsFunc(s.Rows, func(row Row) bool { return row.Unfinished })
}

// Size is the number of ranks in the job, whether or not all are in the summary.
func (s *Summary) Size() int { return max(s.Job.Size, len(s.Rows)) }

// Row returns the row of a rank, or nil.
func (s *Summary) Row(rank int) *Row {
	if rank >= 0 && rank < len(s.Rows) && s.Rows[rank].Rank == rank {
		return &s.Rows[rank]
	}
	if i, ok := slices.BinarySearchFunc(s.Rows, rank, func(row Row, rank int) int { return cmp.Compare(row.Rank, rank) }); ok {
		return &s.Rows[i]
	}
	return nil
}

// Stat describes one quantity of the rows.
func (s *Summary) Stat(quantity func(*Row) float64) Stat {
	var stat Stat
	for i := range s.Rows {
		stat.Add(s.Rows[i].Rank, quantity(&s.Rows[i]))
	}
	return stat
}

// LargestTeam returns the most OpenMP threads of any rank; 0 in a job without parallel regions.
func (s *Summary) LargestTeam() int {
	return int(s.Stat(func(row *Row) float64 { return float64(row.Team.Threads) }).Max)
}

// Ranks returns the ranks whose rows pass the test.
func (s *Summary) Ranks(test func(*Row) bool) RankSet {
	var set RankSet
	for i := range s.Rows {
		if row := &s.Rows[i]; test(row) {
			set = set.extend(RankRange{row.Rank, row.Rank})
		}
	}
	return set
}

// Missing returns the ranks of the job that are not in the summary.
func (s *Summary) Missing() RankSet {
	var set RankSet
	next := 0
	for i := range s.Rows {
		if rank := s.Rows[i].Rank; rank > next {
			set = append(set, RankRange{next, rank - 1})
		}
		next = s.Rows[i].Rank + 1
	}
	if next < s.Job.Size {
		set = append(set, RankRange{next, s.Job.Size - 1})
	}
	return set
}

// Wall is the job's runtime: the longest window of any rank.
func (s *Summary) Wall() Seconds {
	return Seconds(s.Stat(func(row *Row) float64 { return float64(row.Wall) }).Max)
}

// MPIOff reports whether some rank's time in MPI was not measured.
func (s *Summary) MPIOff() bool {
	return !s.Job.NoMPI && slices.ContainsFunc(s.Rows, func(row Row) bool { return row.MPIOff })
}

// Memory describes the ranks' peak memory in bytes, and reports whether it is known for all.
func (s *Summary) Memory() (Stat, bool) {
	stat := s.Stat(func(row *Row) float64 { return float64(row.PeakMemory) })
	return stat, stat.Min > 0
}

// Share returns part/whole, and 0 for a share of nothing.
func Share[T ~float64](part, whole T) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(part / whole)
}

// Hosts is the number of hosts that the job ran on.
func (s *Summary) Hosts() int {
	names := map[string]bool{}
	for i := range s.Rows {
		names[s.Rows[i].Host] = true
	}
	return max(s.Job.Hosts, len(names))
}

// Notes returns what a reader must know before trusting the figures: that
// ranks are missing or did not finish, that modules failed, and then the Warnings. Reports show
// these, and not Warnings alone.
func (s *Summary) Notes() []string {
	var notes []string
	if s.Truncated {
		notes = append(notes, "the log is cut off; what follows its last whole rank was left out")
	}
	if missing := s.Missing(); len(missing) > 0 {
		notes = append(notes, fmt.Sprintf("the figures cover %d of the job's %d ranks; there is no profile of %s",
			len(s.Rows), s.Size(), missing.Phrase()))
	}
	if ranks := s.Ranks(func(row *Row) bool { return row.Unfinished }); len(ranks) > 0 {
		notes = append(notes, Warning{"the job did not run to its end; the figures are those of the calls that had finished", ranks}.String())
	}
	notes = append(notes, s.failureNotes()...)
	with := s.Ranks(func(row *Row) bool { return row.HasEntries })
	if len(with) > 0 && slices.ContainsFunc(s.Rows, func(row Row) bool { return row.LacksEntries() }) {
		notes = append(notes, "the log has table entries only for "+with.Phrase()+"; message sizes, call sites and traffic cover no others")
	}
	notes = append(notes, s.gpuNotes()...)
	for _, warning := range s.Warnings {
		notes = append(notes, warning.String())
	}
	return notes
}

// Waited returns the ranks of the job that the call is known to wait for.
func (p RankPending) Waited() []int {
	return slices.DeleteFunc(slices.Clone(p.Peers), func(peer int) bool { return peer < 0 })
}
