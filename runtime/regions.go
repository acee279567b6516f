package runtime

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"goipm/hashtable"
	"goipm/internal/fold"
	"goipm/modules"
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

// regionTimes lies in the state file. A region's clock runs while any thread is in it.
type regionTimes struct {
	Exits, Wall            uint64
	User, System           time.Duration
	Inside, Since          uint64 // threads in it, and the tick at which the first came
	SinceUser, SinceSystem time.Duration
	Marks                  uint64
}

// The marks of a region.
const (
	byStarter = 1 << iota // the thread that started MPI has entered it
	byOther
	doubtful // MPI_Pcontrol has entered it, and nothing has left it by its name
)

type regionChunk [224]regionTimes

type notedRegion struct {
	ID, Parent int
	Name       []byte
}

type regionKey struct {
	parent int
	name   string
}

// frame is one entry into a region that has not been left.
type frame struct {
	name     uint64 // hashed, so that names that are not shown take no memory
	region   int
	shown    bool // otherwise region is that of the frame below
	switched bool // by MPI_Pcontrol without a name
}

type stack struct {
	thread   *event.Thread
	frames   []frame
	overflow int
	mode     string // switchedOn, switchedOff or ""
	aside    string // the doubtful region that MPI_Pcontrol(0) ended last
}

// regions keeps a stack for each thread. A thread whose stack is empty follows the main thread.
type regions struct {
	state *statefile.State
	warn  func(string)
	most  int // IDs; the last quarter is kept for top-level regions

	mu       sync.Mutex
	ids      map[regionKey]int
	times    []*regionTimes // by ID
	names    []string       // by ID
	spare    []regionTimes
	stacks   map[uint32]*stack
	named    []misuse // in warnings
	switched bool     // MPI_Pcontrol(0) has been called
}

type misuse struct {
	name uint64 // hashed
	what string
}

func newRegions(state *statefile.State, warn func(string)) *regions {
	return &regions{
		state: state, warn: warn, most: min(max(LogLimit(state, 0)/regionBytes, fewestRegions), hashtable.Regions),
		ids: map[regionKey]int{}, times: []*regionTimes{{}}, names: []string{""}, stacks: map[uint32]*stack{},
	}
}

// complain allocates only for a warning that is new.
func (r *regions) complain(name, what string) {
	switch m := (misuse{xxhash.Sum64String(name), what}); {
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
	if left := r.stacks[t.Slot]; left != nil && len(left.frames) > 0 {
		r.warn("a thread ended inside a region, whose time is therefore too long")
		r.unwind(left, 0, now)
		left.mode, left.aside = "", ""
	}
	if r.stacks[t.Slot] == nil {
		r.stacks[t.Slot] = &stack{thread: t}
	}
	r.publish(r.stacks[t.Slot])
}

// restart forgets the time before the window.
func (r *regions) restart(now uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	used := readUsage()
	for _, times := range r.times {
		*times = regionTimes{Inside: times.Inside, Marks: times.Marks, Since: now, SinceUser: used.User, SinceSystem: used.System}
	}
}

// move enters or leaves a region, and reports whether the thread's region has changed.
func (r *regions) move(t *event.Thread, change func(*stack)) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.stacks[t.Slot]
	if s == nil {
		return false
	}
	before := t.Region
	change(s)
	r.publish(s)
	return t.Region != before
}

func (r *regions) enter(s *stack, name string, now func() uint64) {
	depth := len(s.frames)
	if depth == deepestKept {
		s.overflow++
		return
	}
	f := frame{name: xxhash.Sum64String(name), region: s.top()}
	if depth < deepestShown {
		if id := r.id(f.region, name); id != 0 && id != f.region {
			f.region, f.shown = id, true
			times := r.times[id]
			if times.Inside == 0 {
				used := readUsage()
				times.Since, times.SinceUser, times.SinceSystem = now(), used.User, used.System
			}
			times.Inside++
			if s.thread.Slot == r.state.Header.Main {
				times.Marks |= byStarter
			} else {
				times.Marks |= byOther
			}
		}
	}
	s.frames = append(s.frames, f)
}

func (r *regions) leave(s *stack, name string, now func() uint64) {
	if s.overflow > 0 {
		s.overflow--
		return
	}
	hash := xxhash.Sum64String(name)
	for depth, f := range slices.Backward(s.frames) {
		if f.name == hash {
			if depth != len(s.frames)-1 {
				r.complain(name, "was left while regions inside it were open; they were left with it")
			}
			for _, left := range s.frames[depth:] {
				if left.shown {
					r.times[left.region].Marks &^= doubtful
				}
			}
			r.unwind(s, depth, now())
			return
		}
	}
	r.complain(name, "was left without having been entered")
}

// unwind leaves all but the first depth frames.
func (r *regions) unwind(s *stack, depth int, now uint64) {
	for _, f := range s.frames[depth:] {
		if !f.shown {
			continue
		}
		times := r.times[f.region]
		times.Exits++
		if times.Inside--; times.Inside == 0 {
			used := readUsage()
			times.Wall += uint64(max(int64(now-times.Since), 0))
			times.User += used.User - times.SinceUser
			times.System += used.System - times.SinceSystem
		}
	}
	s.frames, s.overflow = s.frames[:depth], 0
}

func (s *stack) has(name string) bool {
	hash := xxhash.Sum64String(name)
	return slices.ContainsFunc(s.frames, func(f frame) bool { return f.name == hash })
}

func (s *stack) top() int {
	if len(s.frames) == 0 {
		return 0
	}
	return s.frames[len(s.frames)-1].region
}

// publish tells the shim the region of s's thread, and of those that follow it.
func (r *regions) publish(s *stack) {
	main := r.stacks[r.state.Header.Main]
	set := func(s *stack) {
		region := s.top()
		if len(s.frames) == 0 && main != nil {
			region = main.top()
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
		return parent
	}
	if len(r.times) >= r.most-1 && name != fold.FurtherRegions {
		r.warn("there were too many regions; the later ones are counted together. A higher IPM_LOG_LIMIT keeps more")
		return r.id(0, fold.FurtherRegions)
	}
	if len(r.spare) == 0 {
		r.spare = statefile.Slice[regionTimes](r.state.Add(event.SectionRegions, 0, statefile.SizeOf[regionChunk]()))
	}
	id := len(r.times)
	if len(r.spare) == 0 || !r.state.Note(regionNote, notedRegion{id, parent, []byte(name)}) {
		return 0
	}
	r.times, r.spare = append(r.times, &r.spare[0]), r.spare[1:]
	r.names = append(r.names, strings.Clone(name))
	r.ids[regionKey{parent, r.names[id]}] = id
	return id
}

// close leaves the regions that are still open at the end of the window.
func (r *regions) close(now uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.stacks {
		r.suspendSwitch(s, func() uint64 { return now })
	}
	for key, id := range r.ids {
		if times := r.times[id]; times.Inside != 0 && (!r.switched || key.parent != 0 || times.Marks&doubtful == 0) {
			r.complain(key.name, "was never left; it counts up to the end of the run")
		}
	}
	for _, s := range r.stacks {
		r.unwind(s, 0, now)
	}
}

// collectRegions fills in the rank's regions, all but their calls, and reports whether some may share a name.
func collectRegions(c *modules.Collection) (renamed bool) {
	byMain := uint64(byStarter)
	if c.State.Main() != c.State.Header.Main {
		byMain |= byOther
	}
	var all []regionTimes
	for _, section := range c.State.Find(event.SectionRegions) {
		all = append(all, statefile.Slice[regionTimes](section.Data)...)
	}
	rank := c.Rank
	rank.Regions = []profile.Region{{Name: profile.NoRegion, Exits: 1, Wall: rank.Wall, User: rank.User, System: rank.System}}
	for _, noted := range statefile.Notes[notedRegion](c.State, regionNote) {
		if noted.ID != len(rank.Regions) || noted.ID > len(all) || noted.Parent < 0 || noted.Parent >= noted.ID {
			break
		}
		times := all[noted.ID-1]
		if times.Inside != 0 && c.End > times.Since {
			times.Wall += c.End - times.Since
		}
		region := profile.Region{
			ID: noted.ID, Parent: noted.Parent, Name: string(noted.Name), Exits: int64(times.Exits), Wall: c.Seconds(times.Wall),
			User: profile.Seconds(times.User.Seconds()), System: profile.Seconds(times.System.Seconds()),
		}
		if outside := &rank.Regions[0]; region.Parent == 0 && times.Marks&byMain != 0 {
			outside.Wall = max(outside.Wall-region.Wall, 0)
			outside.User = max(outside.User-region.User, 0)
			outside.System = max(outside.System-region.System, 0)
		}
		rank.Regions = append(rank.Regions, region)
	}
	return nameSwitchedRegions(rank.Regions, all)
}
