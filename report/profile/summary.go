package profile

// Summary is a job, or a part of one, reduced to what reports need. It keeps
// one short Row for each rank; all else is bounded, and folds its overflow.
// Merging is associative, and every field survives encoding/gob.
type Summary struct {
	Job       Job
	Rows      []Row // in rank order
	Truncated bool  // the log ended early
	Warnings  []Warning
	Pending   []RankPending

	Calls   map[string]*CallTotal    // MPI calls by name
	Regions map[string]*RegionTotal  // by path: the names from the top, joined by RegionSeparator
	Sites   map[SiteCall]*CallTotal  // from table entries
	Sizes   map[SizeClass]*CallTotal // from table entries
	Places  map[SiteKey]*Place       // every site that any part of the summary names
	Timing  Timing

	OpenMP   OpenMPSummary
	IO       IOSummary
	Counters CountersSummary
	Samples  SamplesSummary
	Self     SelfSummary
}

// RegionSeparator joins the names of a region's path. No name contains it.
const RegionSeparator = "\x1f"

// Row is what a Summary keeps of each rank. See Rank for the fields.
type Row struct {
	Rank                       int
	Host                       string
	Wall, Startup, MPI, FileIO Seconds
	User, System               Seconds
	PeakMemory                 int64
	Calls                      int64 // MPI calls
	Sent, Received             int64
	CPUs                       string
	HostCPUs                   int
	Preemptions                int64
	Unseen, GPU                string
	Unfinished                 bool
	HasEntries                 bool
	Team                       Team // the zero value without OpenMP
}

// Stat describes one quantity over ranks.
type Stat struct {
	N                int
	Sum, Min, Max    float64
	MinRank, MaxRank int
}

// CallTotal is the total of some calls over ranks and threads.
type CallTotal struct {
	Count                 int64
	Bytes, Sent, Received int64   // Unknown if not measured
	Time                  Stat    // seconds of each rank that made the call
	Min, Max              Seconds // of a single call; 0 without table entries
}

// RegionTotal is one region over the ranks that entered it.
type RegionTotal struct {
	Exits             int64
	Wall, MPI, Useful Stat // seconds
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

// Add takes one rank into the summary. It keeps no reference to r.
func (s *Summary) Add(r *Rank) {}

// Merge takes other's ranks into the summary. other must not be used afterwards.
func (s *Summary) Merge(other *Summary) {}

// Complete reports whether every rank of the job is there and ran to its end.
func (s *Summary) Complete() bool { return false }

// Key returns the job-wide name of r.Sites[site].
func (r *Rank) Key(site int) SiteKey { return SiteKey{} }

// Path returns the key of r.Regions[region] in Summary.Regions.
func (r *Rank) Path(region int) string { return "" }

// Describe names a site for people: "solve solver.c:26", or "app+0x1a2b".
func (s *Summary) Describe(site SiteKey) string { return "" }
