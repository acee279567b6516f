// Package profile is the one model of a run: a Rank for each process and a
// Summary of many. Every reader makes it and every report takes it. It holds
// raw times and counts; efficiencies are the business of package pop.
package profile

import "time"

// Seconds is a time, or a sum of times. It is not a time.Duration because a
// sum over the ranks of a large job overflows one.
type Seconds float64

// Format is the version of the log format that this release writes, and so the
// Job.Format of every run that it profiles.
const Format = 1

// Job is what all ranks of a run have in common.
type Job struct {
	Format     int    // goipm's log format version; 0 in a log that IPM wrote
	Version    string // of the profiler that wrote the log
	Cookie     string // tells this run from every other
	ID         string // the scheduler's job ID, or ""
	Account    string
	User       string
	Machine    string // IPM_HPCNAME, or the architecture
	System     string // such as x86_64_Linux
	Command    string // the command line
	Executable string // its resolved path
	MPILibrary string // as the library names itself; "" if unknown or without MPI
	NoMPI      bool   // the program never started MPI
	Size       int    // ranks in the job, whether or not all were profiled
	Hosts      int
	Start, End time.Time
	LogWriter  string // "serial" or "parallel"; "" if unknown
	Nested     bool   // IPM_NESTED_REGIONS was on
}

// ByIPM reports whether IPM made the profile. Its window then includes
// start-up, its sizes are rounded, and it knows nothing of call sites.
func (j *Job) ByIPM() bool { return j.Format == 0 }

func (j *Job) widen(start, end time.Time) {
	if j.Start.IsZero() || !start.IsZero() && start.Before(j.Start) {
		j.Start = start
	}
	if end.After(j.End) {
		j.End = end
	}
}

// Rank is the profile of one process.
type Rank struct {
	Job        Job
	Rank       int // in MPI_COMM_WORLD
	Host       string
	PID        int
	Start, End time.Time // of the window

	// Wall is the window: from the end of MPI_Init to the start of
	// MPI_Finalize. In IPM's logs it includes start-up.
	Wall Seconds
	// Startup runs from the library's load to the window; 0 if not measured.
	Startup Seconds
	// MPI is the main thread's time in MPI within the window, without MPI-IO.
	MPI Seconds
	// FileIO is the main thread's time in file calls, MPI-IO included.
	FileIO       Seconds
	User, System Seconds // CPU time of the process within the window
	PeakMemory   int64   // resident bytes; 0 if not measured

	CPUs        string  // the affinity mask as a list, such as "0-3,8"; "" if not measured
	HostCPUs    int     // CPUs online on the host; 0 if not measured
	Preemptions int64   // involuntary context switches within the window
	Queued      Seconds // the main thread's time ready to run but without a CPU, within the window; 0 if not measured
	Unseen      string  // why threads may have computed unseen; "" if none did
	GPU         string  // the GPU runtime that was loaded, or ""
	Unfinished  bool    // the rank never reached the end of its window
	MPIOff      bool    // the mpi module was switched off or failed, so MPI is not measured
	Journal     string  `module:"trace"` // the trace's folder, relative to the log's; "" without a trace

	Regions  []Region // Regions[i].ID == i; the first is NoRegion
	Objects  []Object
	Sites    []Site    // Sites[0] is the unknown site
	Callers  []Caller  // the frames of call paths; empty, or Callers[0] stands for none
	Entries  []Entry   `module:"mpi"`
	Pending  []Pending `module:"mpi"`
	Warnings []string  // without the rank's number, so that equal ones merge

	// MixedSizes is the time of the entries in which messages of different classes of size were merged.
	MixedSizes Seconds `log:"mixed_sizes"`
	// PathsMerged says that some entries gave up their callers to fit a limit.
	PathsMerged bool `log:"paths_merged"`

	MemoryLimit *MemoryLimit `log:"memory_limit"` // nil if not measured
	Allocation  *Allocation  `log:"allocation"`   // nil outside a scheduler

	// Failed names the modules that failed on this rank. Their figures are not measured, whatever the rank holds of them.
	Failed []string `log:"failed"`

	// A module that was off, or saw nothing, leaves its record nil. The log tag is
	// all that the log needs to store one, and the module tag says whose failure voids it.
	OpenMP   *OpenMP   `log:"openmp" module:"openmp"`
	IO       *IO       `log:"io" module:"posixio"`
	Counters *Counters `log:"counters" module:"counters"`
	Samples  *Samples  `log:"samples" module:"sampler"`
	Self     *Self     `log:"self" module:"self"`

	Communicators *Communicators `log:"communicators" module:"mpi"`

	Intervals *Intervals `module:"intervals"`

	GPUs *GPUs `log:"gpu" module:"gpu"`

	Loops *Loops     `log:"loops" module:"loops"`
	Flow  *EventFlow `log:"flow" module:"flow"`

	// LoggedTeam is what a log of IPM says of the threads. It has no useful time.
	LoggedTeam Team
}

// NoRegion is IPM's name for the part of a run outside every region.
const NoRegion = "ipm_noregion"

// Region is a part of the run that the program named.
type Region struct {
	ID     int
	Parent int // 0 for a top-level region
	Name   string
	Exits  int64
	// These times include nested regions. Those of NoRegion include none.
	// They are Unknown where a log had impossible ones.
	Wall, MPI, User, System Seconds
	// EstimatedCPU says that User and System were shared out by time, since borders came too often to read them at each.
	EstimatedCPU bool
	// Calls are the MPI calls of all threads, without those of nested regions.
	// They are there even where the log has no table entries.
	Calls []Call
}

// Call is the total of one function.
type Call struct {
	Name           string
	Count          int64
	Time           Seconds
	Bytes          int64 // Unknown if not measured
	Sent, Received int64 // point-to-point bytes; Unknown if not measured
	Untimed        int64 // so many of Count are brief empty polls whose time is an estimate
}

// Unknown stands for a number of bytes, or a region's time, that was not measured.
const Unknown = -1

// Object is an executable or shared library.
type Object struct {
	Path    string
	BuildID string // hexadecimal; "" if it has none
	// Size and Modified (Unix seconds) identify a file that has no build ID.
	Size, Modified int64
	ModifiedNanos  int64 // within that second; 0 if not known
}

// Site is a place in the program.
type Site struct {
	Object int // index into Rank.Objects, or -1
	// Address is the link-time address of a byte of the instruction: for a
	// call site, the return address less one.
	Address uint64
	Source  Source // filled where the job knew it, as for a line of Python
}

// Source is a place in the source code. Parts that are not known are empty.
type Source struct {
	Function string
	File     string
	Line     int
}

// Flow says what an entry's bytes and peer mean.
type Flow uint8

// The flows. Those from AwaitsSend on describe what a call waited for or looked
// at: their bytes belong to another call, and count in no total.
const (
	NoFlow      Flow = iota
	Sends            // Count messages to Peer
	Receives         // Count messages from Peer
	Puts             // one-sided, to Peer
	Gets             // one-sided, from Peer
	Contributes      // the rank's own part of a collective; Peer is the root, if any
	WritesFile
	ReadsFile
	AwaitsSend       // completed sends only
	AwaitsReceive    // completed at least one receive, or probed and found a message
	AwaitsCollective // completed a collective, and no receive
	FindsNothing     // a test or probe that came back empty
)

// Moves reports whether the entry's bytes count in its call's total.
func (f Flow) Moves() bool { return f > NoFlow && f < AwaitsSend }

// Peers that are no world rank.
const (
	NoPeer      = -1 // the call has none, or it is MPI_PROC_NULL
	AnyPeer     = -2 // a wildcard that was never resolved
	ManyPeers   = -3 // several, or folded because the table was full
	OutsidePeer = -4 // a process of another MPI_COMM_WORLD
)

// Entry is the total of the MPI calls that share a signature.
type Entry struct {
	Call   string
	Region int // index into Rank.Regions
	Site   int // index into Rank.Sites
	Path   int // index into Rank.Callers of the frame just above Site; 0 if none is known, or NoCaller
	Thread int // 0 is the main thread: the one that started MPI, or that communicates in its place
	Peer   int
	Size   int64 // of one message: Bytes/Count where sizes were bucketed
	Flow   Flow
	// Part marks messages that a call moved beside those of its own entry: the
	// receive of MPI_Sendrecv, the requests of MPI_Startall. Count then counts
	// messages, not calls, and the times are 0.
	Part     bool
	Op       string // the reduction, such as MPI_SUM, or ""
	Datatype string // the datatype's class, such as MPI_DOUBLE, or ""

	Count          int64
	Untimed        int64 // as in Call
	Bytes          int64 // exact in goipm's logs
	Time, Min, Max Seconds
	// Before is the time from the end of the thread's previous MPI call to the
	// start of this one, summed over the calls; BeforeSquares sums its square.
	// IPM's logs have neither.
	Before        Seconds
	BeforeSquares float64
	// BeforeMin and BeforeMax are those of a single call; BeforeMax is 0 if not measured.
	BeforeMin, BeforeMax Seconds
}

// Pending is a call that a thread was in when its state was read.
type Pending struct {
	Thread int
	Call   string
	Site   int
	Peers  []int // the world ranks that it waited for, where known
	For    Seconds
}
