package profile

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Samples is one rank's sampled call stacks.
type Samples struct {
	Rate     int    `log:"rate"`      // samples in a second of a thread's CPU time
	Event    string `log:"event"`     // that drove them: cycles or cpu-clock
	UserOnly bool   `log:"user_only"` // time in the kernel was not sampled
	Lost     int64  `log:"lost"`
	Absent   string `log:"absent"` // why nothing could be sampled
	// Unasked says that these are the samples which every job takes. Their rate falls as the run grows, so that
	// only Time compares them, and they give way to all else that was measured.
	Unasked bool    `log:"unasked"`
	Stacks  []Stack `log:"stack"`

	Stretches []Stretches `log:"stretch"`
}

// Stack is the samples that have all but their number and time in common.
type Stack struct {
	Sites  []int   `log:"sites"` // indices into Rank.Sites: the instruction, then its callers
	Cut    bool    `log:"cut"`   // it has further callers, which are not known
	Thread int     `log:"thread"`
	Region int     `log:"region"`
	Call   string  `log:"call"` // the function of MPI or of a GPU's runtime that the thread was in, or ""
	Count  int64   `log:"count"`
	Time   Seconds `log:"time"` // on a CPU

	Stretch    int  `log:"stretch"`     // its place in Samples.Stretches, from 1; 0 if that is not known
	BeforeSend bool `log:"before_send"` // the rank sent a message later in that stretch

	DeviceIdle bool `log:"device_idle"` // the rank used devices, and none ran anything of its own
}

// MaxStacks bounds a SamplesSummary, which beyond it gives up detail.
const MaxStacks = 1 << 17

// MaxUnaskedStacks takes the place of MaxStacks where no rank was asked to sample.
const MaxUnaskedStacks = 1 << 13

// SampleDetail says what a SamplesSummary has given up. Each level includes those before it.
type SampleDetail int

// The levels of detail.
const (
	AllDetail SampleDetail = iota
	NoThreads
	NoRanks
	FewCallers
	NoCallers
	NoSites
)

// Several is the rank or thread of samples that were summed over them.
const Several = -1

// SamplesSummary is the samples of many ranks.
type SamplesSummary struct {
	Ranks    int // that had sampling on
	Rate     int
	Event    string
	UserOnly bool
	Lost     int64
	Absent   string
	Unasked  int // of Ranks
	Detail   SampleDetail
	Stacks   map[StackKey]*SampleTotal
	Frames   map[uint64]SiteKey // by the hashes in StackKey.Frames
}

// StackKey is a Stack as the whole job knows it.
type StackKey struct {
	// Frames has 8 bytes for each site, the instruction first. They are hashes, which
	// unlike indices need no renumbering in a merge. SamplesSummary.Sites reads them.
	Frames       string
	Cut          bool
	Rank, Thread int
	Region       string // the path
	Call         string
}

// InMPI reports whether Call is a function of MPI, and not of a GPU's runtime.
func (k StackKey) InMPI() bool { return strings.HasPrefix(k.Call, "MPI") }

// SampleTotal is some samples.
type SampleTotal struct {
	Count int64
	Time  Seconds
}

const frameSize = 8

// Sites returns a stack's sites: the instruction, then its callers.
func (s *SamplesSummary) Sites(key StackKey) []SiteKey {
	var sites []SiteKey
	for frame := range slices.Chunk([]byte(key.Frames), frameSize) {
		sites = append(sites, s.Frames[binary.LittleEndian.Uint64(frame)])
	}
	return sites
}

// Asked reports whether the user asked for samples.
func (s *SamplesSummary) Asked() bool { return s.Ranks > s.Unasked }

// Total sums all samples.
func (s *SamplesSummary) Total() SampleTotal {
	var sum SampleTotal
	for _, total := range s.Stacks {
		sum.Add(*total)
	}
	return sum
}

// Add sums other into t.
func (t *SampleTotal) Add(other SampleTotal) {
	t.Count += other.Count
	t.Time += other.Time
}

func (s *SamplesSummary) add(r *Rank) {
	samples := r.Samples
	if samples == nil {
		return
	}
	one := SamplesSummary{
		Ranks: 1, Rate: samples.Rate, Event: samples.Event, UserOnly: samples.UserOnly, Lost: max(samples.Lost, 0),
		Absent: samples.Absent, Frames: map[uint64]SiteKey{},
	}
	if samples.Unasked {
		one.Unasked = 1
	}
	for _, stack := range samples.Stacks {
		if stack.Count <= 0 || !(stack.Time >= 0) {
			continue
		}
		var frames []byte
		for _, site := range stack.Sites {
			key := r.Key(site)
			hash := xxhash.Sum64String(key.Object + " " + strconv.FormatUint(key.Address, 16) + " " + key.Source.Function)
			one.Frames[hash] = key
			frames = binary.LittleEndian.AppendUint64(frames, hash)
		}
		key := StackKey{string(frames), stack.Cut, r.Rank, stack.Thread, r.Path(stack.Region), stack.Call}
		At(&one.Stacks, key).Add(SampleTotal{stack.Count, stack.Time})
	}
	s.merge(&one)
}

func (s *SamplesSummary) merge(other *SamplesSummary) {
	s.Ranks += other.Ranks
	s.Unasked += other.Unasked
	s.Lost += other.Lost
	s.Rate, s.Event, s.Absent = max(s.Rate, other.Rate), max(s.Event, other.Event), max(s.Absent, other.Absent)
	s.UserOnly = s.UserOnly || other.UserOnly
	if other.Detail > s.Detail {
		s.coarsen(other.Detail)
	}
	s.addStacks(other.Stacks, other.Frames)
	most := MaxStacks
	if !s.Asked() {
		most = MaxUnaskedStacks
	}
	for (len(s.Stacks) > most || len(s.Frames) > most) && s.Detail < NoSites {
		s.coarsen(s.Detail + 1)
	}
}

func (s *SamplesSummary) coarsen(detail SampleDetail) {
	stacks, frames := s.Stacks, s.Frames
	s.Detail, s.Stacks, s.Frames = detail, nil, nil
	s.addStacks(stacks, frames)
}

func (s *SamplesSummary) addStacks(stacks map[StackKey]*SampleTotal, frames map[uint64]SiteKey) {
	if s.Frames == nil && len(stacks) > 0 {
		s.Frames = map[uint64]SiteKey{}
	}
	for key, total := range stacks {
		key = key.at(s.Detail)
		if s.Stacks[key] == nil {
			for frame := range slices.Chunk([]byte(key.Frames), frameSize) {
				hash := binary.LittleEndian.Uint64(frame)
				s.Frames[hash] = frames[hash]
			}
		}
		At(&s.Stacks, key).Add(*total)
	}
}

func (k StackKey) at(detail SampleDetail) StackKey {
	keep := func(frames int) {
		if len(k.Frames) > frames*frameSize {
			k.Frames, k.Cut = k.Frames[:frames*frameSize], true
		}
	}
	if detail >= NoThreads {
		k.Thread = Several
	}
	if detail >= NoRanks {
		k.Rank = Several
	}
	switch detail {
	case FewCallers:
		keep(6)
	case NoCallers:
		keep(1)
	case NoSites:
		keep(0)
		k.Region = OtherRegions
	default:
	}
	return k
}
