//go:build ignore

package event

// #include "../../cshim/include/goipm_state.h"
import "C"

// The structures of goipm_state.h.
type (
	Section C.struct_goipm_section
	Instant C.struct_goipm_instant
	Header  C.struct_goipm_header
	Event   C.struct_goipm_event
	Thread  C.struct_goipm_thread
	Request C.struct_goipm_request
	Label   C.struct_goipm_label
	Labels  C.struct_goipm_labels
)

// The constants of goipm_state.h.
const (
	StateVersion       = C.GOIPM_FIRST_STATE_VERSION // the oldest that is read
	LatestStateVersion = C.GOIPM_STATE_VERSION       // the one that is written

	StateMagic     = C.GOIPM_STATE_MAGIC
	Batch          = C.GOIPM_BATCH
	OpenRequests   = C.GOIPM_OPEN_REQUESTS
	WaitedRequests = C.GOIPM_WAITED_REQUESTS
	MaxThreads     = C.GOIPM_MAX_THREADS
	NamedSites     = C.GOIPM_NAMED_SITES

	Frames        = C.GOIPM_FRAMES
	FirstFrame    = C.GOIPM_FIRST_FRAME
	FrameSiteBits = C.GOIPM_FRAME_SITE_BITS
	Cut           = C.GOIPM_CUT
	DeepestPath   = C.GOIPM_DEEPEST_PATH

	SectionHeader   = C.GOIPM_SECTION_HEADER
	SectionThread   = C.GOIPM_SECTION_THREAD
	SectionNotes    = C.GOIPM_SECTION_NOTES
	SectionRegions  = C.GOIPM_SECTION_REGIONS
	SectionTable    = C.GOIPM_SECTION_TABLE
	SectionRequests = C.GOIPM_SECTION_REQUESTS
	SectionClocks   = C.GOIPM_SECTION_CLOCKS
	SectionPaths    = C.GOIPM_SECTION_PATHS
	SectionLabels   = C.GOIPM_SECTION_LABELS
	SectionTally    = C.GOIPM_SECTION_TALLY
	SectionOpenMP   = C.GOIPM_SECTION_OPENMP
	SectionIO       = C.GOIPM_SECTION_IO
	SectionCounters = C.GOIPM_SECTION_COUNTERS
	SectionSampler  = C.GOIPM_SECTION_SAMPLER
	SectionTrace    = C.GOIPM_SECTION_TRACE
	SectionLoops    = C.GOIPM_SECTION_LOOPS
	SectionFlow     = C.GOIPM_SECTION_FLOW

	ModuleMPI      = C.GOIPM_MODULE_MPI
	ModuleOpenMP   = C.GOIPM_MODULE_OPENMP
	ModuleIO       = C.GOIPM_MODULE_IO
	ModuleCounters = C.GOIPM_MODULE_COUNTERS
	ModuleSampler  = C.GOIPM_MODULE_SAMPLER
	ModuleSelf     = C.GOIPM_MODULE_SELF
	ModuleTrace    = C.GOIPM_MODULE_TRACE
	ModuleLoops    = C.GOIPM_MODULE_LOOPS
	ModuleFlow     = C.GOIPM_MODULE_FLOW
	ModuleGPU      = C.GOIPM_MODULE_GPU

	ModuleIntervals = C.GOIPM_MODULE_INTERVALS

	FlagMPI          = C.GOIPM_FLAG_MPI
	FlagBypassed     = C.GOIPM_FLAG_BYPASSED
	FlagPartial      = C.GOIPM_FLAG_PARTIAL
	FlagLostSends    = C.GOIPM_FLAG_LOST_SENDS
	FlagLostReceives = C.GOIPM_FLAG_LOST_RECEIVES
	FlagLostStarts   = C.GOIPM_FLAG_LOST_STARTS
	FlagLostPaths    = C.GOIPM_FLAG_LOST_PATHS
	FlagLostMatches  = C.GOIPM_FLAG_LOST_MATCHES
	FlagMPICalled    = C.GOIPM_FLAG_MPI_CALLED

	NoFlow           = C.GOIPM_NO_FLOW
	Sends            = C.GOIPM_SENDS
	Receives         = C.GOIPM_RECEIVES
	Puts             = C.GOIPM_PUTS
	Gets             = C.GOIPM_GETS
	Contributes      = C.GOIPM_CONTRIBUTES
	WritesFile       = C.GOIPM_WRITES_FILE
	ReadsFile        = C.GOIPM_READS_FILE
	AwaitsSend       = C.GOIPM_AWAITS_SEND
	AwaitsReceive    = C.GOIPM_AWAITS_RECEIVE
	AwaitsCollective = C.GOIPM_AWAITS_COLLECTIVE
	FindsNothing     = C.GOIPM_FINDS_NOTHING
	Posts            = C.GOIPM_POSTS

	Call      = C.GOIPM_CALL
	Part      = C.GOIPM_PART
	Settles   = C.GOIPM_SETTLES
	Cancels   = C.GOIPM_CANCELS
	Completes = C.GOIPM_COMPLETES
	Names     = C.GOIPM_NAMES

	OtherLabels = C.GOIPM_OTHER_LABELS
	MaxLabels   = C.GOIPM_LABELS
	Numbered    = C.GOIPM_NUMBERED

	SharedLock    = C.GOIPM_SHARED_LOCK
	ExclusiveLock = C.GOIPM_EXCLUSIVE_LOCK

	NoPeer      = C.GOIPM_NO_PEER
	AnyPeer     = C.GOIPM_ANY_PEER
	ManyPeers   = C.GOIPM_MANY_PEERS
	OutsidePeer = C.GOIPM_OUTSIDE_PEER
)
