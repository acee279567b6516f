package runtime

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"goipm/hashtable"
	"goipm/internal/fold"
	"goipm/internal/record/batch"
	"goipm/internal/record/borders"
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
)

const (
	deepestShown = 32   // regions nested deeper count as the one around them
	deepestKept  = 4096 // deeper than this, only the depth is kept
	// No more regions are kept apart than the log's limit has room for, at about this size each.
	regionBytes   = 1000
	fewestRegions = 1024
	// So many regions are named in warnings. A program may make up a name in each step.
	mostNamed = 8
)

type regionKey struct {
	parent int
	name   string
}

// frame is one entry into a region that has not been left.
type frame struct {
	name     uint64 // hashed, so that names that are not shown take no memory
	region   int
	entered  uint64
	shown    bool // otherwise region is that of the frame below
	switched bool // by MPI_Pcontrol without a name
}

type stack struct {
	thread   *event.Thread
	frames   []frame
	overflow int
	mode     string // switchedOn, switchedOff or ""
	aside    string // the doubtful region that MPI_Pcontrol(0) ended last
	own      int    // its region as last heard; 0 if it follows the main thread

	quick
	followers []*event.Thread // room for the main thread's
}

// reading is the clock and the process's usage at one time.
type reading struct {
	usage
	ticks uint64
}

// regions keeps a stack for each thread. A thread whose stack is empty follows the main thread.
type regions struct {
	state  *statefile.State
	warn   func(string)
	most   int  // IDs; the last quarter is kept for top-level regions
	nested bool // reports show nested regions

	anyQuick atomic.Bool // some thread has been allowed to pass borders in C

	mu          sync.Mutex
	ids         map[regionKey]int
	times       []*regionTimes   // by ID
	names       []string         // by ID
	clocks      []*borders.Clock // by ID
	parents     []int            // by ID
	places      []int            // by ID; zeros, but while moves are summed
	spare       []regionTimes
	spareClocks []borders.Clock
	table       *borders.Table // nil without a C side
	now         reading        // of the change that is being made
	stacks      map[uint32]*stack
	named       []misuse // in warnings
	switched    bool     // MPI_Pcontrol(0) has been called
	closed      bool
}

type misuse struct {
	name uint64 // hashed
	what string
}

func newRegions(state *statefile.State, nested bool, warn func(string)) *regions {
	return &regions{
		state: state, nested: nested, warn: warn, most: min(max(LogLimit(state, 0)/regionBytes, fewestRegions), hashtable.Regions),
		ids: map[regionKey]int{}, times: []*regionTimes{{}}, names: []string{""}, stacks: map[uint32]*stack{},
		clocks: []*borders.Clock{{}}, parents: []int{0}, places: []int{0},
	}
}

// complain allocates only for a warning that is new.
func (r *regions) complain(name, what string) {
	switch m := (misuse{borders.Hash(name), what}); {
	case slices.Contains(r.named, m):
	case len(r.named) < mostNamed:
		r.named = append(r.named, m)
		r.warn(fmt.Sprintf("region %q %s", name, what))
	default:
		r.warn("further regions were entered and left out of turn; only the first few are named")
	}
}

func (r *regions) attach(t *event.Thread, now uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.stacks[t.Slot]
	if s == nil {
		s = &stack{thread: t}
		r.stacks[t.Slot] = s
	}
	if s.shared == nil && len(s.frames) == 0 {
		r.publish(s)
		return
	}
	r.now = reading{readUsage(), now}
	if r.takeOver(s); len(s.frames) > 0 {
		r.warn("a thread ended inside a region, whose time is therefore too long")
		r.unwind(s, 0)
		s.mode, s.aside = "", ""
	}
	r.handBack(s)
}

// restart forgets the time before the window. The caller is the main thread from now on.
func (r *regions) restart(now uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	used := readUsage()
	for id, times := range r.times {
		*times = regionTimes{Inside: times.Inside, Marks: times.Marks, Since: now, SinceUser: used.User, SinceSystem: used.System}
		r.clocks[id].Restart(now)
	}
	if main := r.stacks[r.state.Header.Main]; main != nil && r.table != nil {
		r.now = reading{used, now}
		r.takeOver(main)
		r.handBack(main)
		atomic.StoreUint32(&r.table.Followed, uint32(main.own))
	}
}

// move enters or leaves a region. It returns the thread's region before, and whether that has changed since its last
// measured border. The thread's quick moves must have been taken.
func (r *regions) move(t *event.Thread, ticks func() uint64, change func(*stack)) (from int, changed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.stacks[t.Slot]
	if s == nil || r.closed {
		return 0, false
	}
	before, moved := t.Region, s.taken > 0
	r.now = reading{readUsage(), ticks()}
	r.takeOver(s)
	change(s)
	r.handBack(s)
	return int(before), moved || t.Region != before
}

func (r *regions) enter(s *stack, name string) {
	depth := len(s.frames)
	if depth >= deepestKept {
		s.overflow++
		return
	}
	f := frame{name: borders.Hash(name), region: s.top(), entered: r.now.ticks}
	if depth < deepestShown {
		if id := r.id(f.region, name); id != 0 && id != f.region {
			f.region, f.shown = id, true
			r.clocks[id].Start(r.now.ticks)
			r.startMeasuring(id)
			r.times[id].Marks |= r.markOf(s)
		}
	}
	s.frames = append(s.frames, f)
}

func (r *regions) markOf(s *stack) uint64 {
	if s.thread.Slot == r.state.Header.Main {
		return byStarter
	}
	return byOther
}

func (r *regions) startMeasuring(id int) {
	times := r.times[id]
	if times.Inside == 0 {
		times.Since, times.SinceUser, times.SinceSystem = r.now.ticks, r.now.User, r.now.System
	}
	times.Inside++
}

func (r *regions) stopMeasuring(id int) {
	times := r.times[id]
	times.Exits++
	if times.Inside--; times.Inside == 0 {
		times.Wall += batch.Elapsed(times.Since, r.now.ticks)
		times.User += r.now.User - times.SinceUser
		times.System += r.now.System - times.SinceSystem
	}
}

func (r *regions) leave(s *stack, name string) {
	if s.overflow > 0 {
		s.overflow--
		return
	}
	hash := borders.Hash(name)
	for depth, f := range slices.Backward(s.frames) {
		if f.name == hash {
			if depth != len(s.frames)-1 {
				r.complain(name, "was left while regions inside it were open; they were left with it")
			}
			for _, left := range s.frames[depth:] {
				if left.shown {
					r.times[left.region].Marks &^= doubtful
					r.judge(s, left)
				}
			}
			r.unwind(s, depth)
			return
		}
	}
	r.complain(name, "was left without having been entered")
}

// unwind leaves all but the first depth frames.
func (r *regions) unwind(s *stack, depth int) {
	for _, f := range s.frames[depth:] {
		if f.shown {
			r.clocks[f.region].Stop(r.now.ticks)
			r.stopMeasuring(f.region)
		}
	}
	s.frames, s.overflow = s.frames[:depth], 0
}

func (s *stack) has(name string) bool {
	hash := borders.Hash(name)
	return slices.ContainsFunc(s.frames, func(f frame) bool { return f.name == hash })
}

func (s *stack) top() int {
	if len(s.frames) == 0 {
		return 0
	}
	return s.frames[len(s.frames)-1].region
}

// publish tells the modules the region of s's thread, and of those that follow it.
func (r *regions) publish(s *stack) {
	main := r.stacks[r.state.Header.Main]
	set := func(s *stack) {
		region := s.own
		if region == 0 && main != nil {
			region = main.own
		}
		atomic.StoreUint32(&s.thread.Region, uint32(region))
	}
	if s != main || len(r.stacks) == 1 {
		set(s)
		return
	}
	for _, other := range r.stacks {
		set(other)
	}
}

// id returns the ID of a region, which it makes if need be; 0 without memory.
func (r *regions) id(parent int, name string) int {
	if name == profile.NoRegion {
		name += "_"
	}
	if id, ok := r.ids[regionKey{parent, name}]; ok {
		return id
	}
	if parent != 0 && len(r.times) >= r.most*3/4 {
		r.warn("there were too many regions; later nested ones count as the region around them. A higher IPM_LOG_LIMIT keeps more")
		if r.table != nil {
			atomic.StoreUint32(&r.table.Crowded, 1)
		}
		return parent
	}
	if len(r.times) >= r.most-1 && name != fold.FurtherRegions {
		r.warn("there were too many regions; the later ones are counted together. A higher IPM_LOG_LIMIT keeps more")
		further := r.id(0, fold.FurtherRegions)
		if further != 0 && r.table != nil && r.table.Further.Clock == 0 {
			r.table.Further.Set(further, r.clocks[further])
		}
		return further
	}
	return r.add(parent, name)
}

func (r *regions) add(parent int, name string) int {
	if len(r.spareClocks) == 0 {
		r.spareClocks = statefile.Slice[borders.Clock](r.state.Add(event.SectionClocks, 0, statefile.SizeOf[clockChunk]()))
	}
	if len(r.spare) == 0 {
		r.spare = statefile.Slice[regionTimes](r.state.Add(event.SectionRegions, 0, statefile.SizeOf[regionChunk]()))
	}
	id := len(r.times)
	if len(r.spare) == 0 || len(r.spareClocks) == 0 || !r.state.Note(regionNote, notedRegion{id, parent, []byte(name)}) {
		return 0
	}
	r.times, r.spare = append(r.times, &r.spare[0]), r.spare[1:]
	r.clocks, r.spareClocks = append(r.clocks, &r.spareClocks[0]), r.spareClocks[1:]
	r.names, r.parents, r.places = append(r.names, strings.Clone(name)), append(r.parents, parent), append(r.places, 0)
	r.ids[regionKey{parent, r.names[id]}] = id
	if r.table != nil {
		r.table.Add(parent, name, id, r.clocks[id])
		if name == profile.NoRegion+"_" && parent == 0 {
			r.table.Add(parent, profile.NoRegion, id, r.clocks[id])
		}
	}
	return id
}

// endQuickBorders sends all threads to the core for their next border.
func (r *regions) endQuickBorders() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed = true; r.table != nil {
		atomic.StoreUint32(&r.table.Open, 0)
	}
}

// close leaves the regions that are still open at the end of the window.
func (r *regions) close(now uint64, used usage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now = reading{used, now}
	for _, s := range r.stacks {
		r.takeOver(s)
		r.suspendSwitch(s)
	}
	for key, id := range r.ids {
		if times := r.times[id]; times.Inside != 0 && (!r.switched || key.parent != 0 || times.Marks&doubtful == 0) {
			r.complain(key.name, "was never left; it counts up to the end of the run")
		}
	}
	for _, s := range r.stacks {
		r.unwind(s, 0)
	}
}
