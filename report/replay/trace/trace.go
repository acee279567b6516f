// Package trace opens the journals of a run and reads them as calls on one
// clock, with sites that have the same number on every rank. It matches nothing.
package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"goipm/internal/number"
	"goipm/record/event"
	"goipm/record/journal"
	"goipm/record/mpicall"
	"goipm/report/profile"
)

// Trace is the journals of one run. It is not for several goroutines. Its times
// are seconds since the first window opened.
type Trace struct {
	Ranks []*Rank // by world rank; nil where there is no journal
	// End is when the last window closed or, if a journal was cut short, when the first one ends.
	End float64
	// Flaw says why the trace does not hold the whole run; "" if it does.
	Flaw     string
	Warnings []string
	// Skew is the most by which the clocks of two ranks may disagree.
	Skew  float64
	Comms map[uint32]Comm    // those that had collectives
	Sites []profile.SiteCall // grows as calls are read

	cut         *cut // nil for the whole run
	files       files
	keys        []profile.SiteKey
	keyNumbers  map[profile.SiteKey]uint32
	siteNumbers map[uint64]int
}

// Rank is one journal.
type Rank struct {
	Rank       int
	Host       string
	Threads    []int // their slots; the main thread is first
	Start, End float64

	path   string
	index  *journal.Index
	clock  journal.Clock
	opened float64 // Start on the clock of the whole run
	cut    *cut
	keys   map[uint64]uint32
}

// Comm is a communicator, as far as the journals show it.
type Comm struct {
	Members int
	Entries int64 // collective calls, summed over the members
}

// ErrNone is returned for a run that has no trace.
var ErrNone = errors.New("there is no trace beside the log; run the job with IPM_TRACE=1, and keep the folder that ends in .ipm.trace beside its log")

// Open reads the journals in folder once. They must belong to the run that s summarises.
// If that is a part of a run, so is the trace, and its times count from the start of the part.
func Open(folder string, s *profile.Summary) (*Trace, error) {
	if reason := s.TraceFailure(folder); reason != "" {
		return nil, errors.New(reason)
	}
	if folder == "" {
		return nil, ErrNone
	}
	present, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("the trace cannot be read: %w", err)
	}
	const mostMissing = 1 << 20 // a log may claim any size
	if s.Size() > len(present)+mostMissing {
		return nil, fmt.Errorf("%s has %d files, and the job had %d ranks", folder, len(present), s.Size())
	}
	t := &Trace{
		Ranks: make([]*Rank, s.Size()), Comms: map[uint32]Comm{},
		keys: []profile.SiteKey{{}}, keyNumbers: map[profile.SiteKey]uint32{{}: 0}, siteNumbers: map[uint64]int{},
	}
	failures := t.scanAll(folder, s.Job.Cookie)
	if !slices.ContainsFunc(t.Ranks, func(r *Rank) bool { return r != nil }) {
		return nil, cmp.Or(append(failures, ErrNone)...)
	}
	t.align()
	t.findFlaws(failures)
	if s.Part != nil {
		t.cutTo(s.Part.Span)
	}
	return t, nil
}

// Close closes the files.
func (t *Trace) Close() { t.files.close() }

func (t *Trace) scanAll(folder, cookie string) []error {
	failures := make([]error, len(t.Ranks))
	var group errgroup.Group
	var mu sync.Mutex
	group.SetLimit(min(runtime.GOMAXPROCS(0), mostOpen))
	for rank := range t.Ranks {
		group.Go(func() error {
			r := &Rank{Rank: rank, path: filepath.Join(folder, journal.FileName(rank))}
			entries, err := r.scan(cookie, len(t.Ranks))
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures[rank] = fmt.Errorf("%s: %w", r.path, err)
			} else {
				t.add(r, entries)
			}
			return nil
		})
	}
	_ = group.Wait() // each failure is kept by rank
	return failures
}

// scan returns the number of the rank's collectives on each communicator.
func (r *Rank) scan(cookie string, size int) (map[uint32]int64, error) {
	file, err := os.Open(r.path)
	if inner := new(fs.PathError); errors.As(err, &inner) {
		return nil, inner.Err
	}
	defer func() { _ = file.Close() }()
	entries := map[uint32]int64{}
	r.index, err = journal.Scan(file, func(e *event.Event) {
		if IsCollective(e) {
			entries[e.Comm]++
		}
	})
	if err != nil {
		return nil, err
	}
	number, notOurs := strconv.ParseUint(cookie, 16, 64)
	if notOurs == nil && number != r.index.Cookie || r.index.Size != size {
		return nil, errors.New("it is the journal of another run")
	}
	if r.index.Rank != r.Rank {
		return nil, fmt.Errorf("it is the journal of rank %d", r.index.Rank)
	}
	return entries, nil
}

// IsCollective reports whether the event enters a collective on a known communicator.
func IsCollective(e *event.Event) bool {
	if e.Comm == 0 || e.Role != event.Call && e.Role != event.Part {
		return false
	}
	switch info := mpicall.ID(e.Call).Info(); info.Kind {
	case mpicall.Start:
		return e.Flow == event.Contributes
	case mpicall.Create, mpicall.File:
		return true
	case mpicall.WindowSync:
		return info.Name == "MPI_Win_fence"
	default:
		return info.Kind.Collective() && info.Mode != mpicall.Persistent
	}
}

func (t *Trace) add(r *Rank, entries map[uint32]int64) {
	t.Ranks[r.Rank] = r
	for number, count := range entries {
		comm := t.Comms[number]
		t.Comms[number] = Comm{comm.Members + 1, comm.Entries + count}
	}
	x := r.index
	r.Host = x.Host
	r.Threads = append([]int{x.Main}, slices.DeleteFunc(x.Threads, func(slot int) bool { return slot == x.Main })...)
	r.keys = make(map[uint64]uint32, len(x.Sites))
	for _, site := range x.Sites {
		key := profile.SiteKey{Object: site.Object, Address: site.Address,
			Source: profile.Source{Function: site.Function, File: site.File, Line: site.Line}}
		number, known := t.keyNumbers[key]
		if !known {
			number = uint32(len(t.keys))
			t.keys, t.keyNumbers[key] = append(t.keys, key), number
		}
		r.keys[site.Runtime] = number
	}
	x.Sites = nil
}

// Site returns the index in t.Sites of a function that the rank called from a run-time address.
func (t *Trace) Site(r *Rank, address uint64, call mpicall.ID) int {
	key := r.keys[address]
	both := uint64(key)<<16 | uint64(call)
	number, known := t.siteNumbers[both]
	if !known {
		number = len(t.Sites)
		t.Sites, t.siteNumbers[both] = append(t.Sites, profile.SiteCall{Site: t.keys[key], Call: call.Info().Name}), number
	}
	return number
}

// Present returns the ranks that have a journal.
func (t *Trace) Present() []*Rank {
	return slices.DeleteFunc(slices.Clone(t.Ranks), func(r *Rank) bool { return r == nil })
}

func (t *Trace) align() {
	// Each rank calibrates its own ticks, so those of one host agree only nearly.
	const calibrationError, timeOfDayError = 2e-6, 10e-3
	ranks := t.Present()
	aligned := !slices.ContainsFunc(ranks, func(r *Rank) bool { return len(r.index.Offsets) == 0 })
	t.Skew = calibrationError
	if !aligned && slices.ContainsFunc(ranks, func(r *Rank) bool { return r.Host != ranks[0].Host }) {
		t.Skew = timeOfDayError
		t.Warnings = append(t.Warnings, "the hosts' clocks were not compared, so the trace trusts their time of day; short waits may be wrong")
	}
	origin := int64(math.MaxInt64)
	for _, r := range ranks {
		r.clock = r.index.Clock(aligned)
		origin = min(origin, r.clock.Opened)
		for _, offset := range r.index.Offsets {
			t.Skew = max(t.Skew, calibrationError+2*float64(offset.Error)/1e9)
		}
	}
	for _, r := range ranks {
		r.Start = float64(r.clock.Opened-origin) / 1e9
		r.opened = r.Start
		last := r.index.Closed
		if !r.whole() {
			last = max(r.index.Last, r.index.Opened)
		}
		r.End = max(r.time(last), r.Start)
		t.End = max(t.End, r.End)
	}
}

func (r *Rank) time(ticks uint64) float64 {
	at := r.opened + r.clock.Since(ticks)
	if r.cut != nil {
		return r.cut.time(at)
	}
	return at
}

func (r *Rank) whole() bool { return r.index.Closed != 0 && r.index.Cut == "" && r.index.Damage == nil }

func (t *Trace) findFlaws(failures []error) {
	var missing, cut []int
	var dropped uint64
	var first *Rank
	for rank, r := range t.Ranks {
		if r == nil {
			missing = append(missing, rank)
			continue
		}
		dropped += r.index.Dropped
		if !r.whole() {
			cut = append(cut, rank)
			if first == nil || r.End < first.End {
				first = r
			}
		}
	}
	if dropped > 0 {
		t.flaw(fmt.Sprintf("the trace lacks %d calls that the profiler could not record", dropped))
	}
	if first != nil {
		t.End = first.End
		t.flaw(fmt.Sprintf("the trace of %s ends after %s: %s", profile.RanksOf(cut...).Phrase(), number.Seconds(t.End), first.whyCut()))
	}
	if len(missing) > 0 {
		t.flaw(fmt.Sprintf("the trace lacks %s (%v)", profile.RanksOf(missing...).Phrase(), failures[missing[0]]))
	}
}

func (t *Trace) flaw(text string) { t.Flaw, t.Warnings = text, append(t.Warnings, text) }

func (r *Rank) whyCut() string {
	switch x := r.index; {
	case x.Cut != "":
		return x.Cut
	case x.Damage != nil:
		return fmt.Sprintf("%s is damaged %v", filepath.Base(r.path), x.Damage)
	}
	return "the job did not finish, or its disk was full"
}
