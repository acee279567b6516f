package runtime

import (
	"sync/atomic"

	"goipm/internal/record/batch"
	"goipm/internal/record/borders"
	"goipm/modules"
	"goipm/record/event"
)

// A measured border takes up to 40 µs with cold caches, under 1% of a borderPeriod. A thread earns one in each,
// and can save up savedBorders. Without one to spend it passes borders in C, but never those of a region
// whose visits last a period.
const (
	borderPeriod = 5e-3 // seconds
	savedBorders = 512
)

// quick is a thread's account of the borders that it passes in C.
type quick struct {
	shared *borders.Thread // nil if it has no C side
	spent  uint64          // the tick up to which it has spent its earnings
	read   reading         // at its last measured border
	base   int             // its own region after that
	taken  int             // moves that the modules have heard of
	moved  uint64          // the tick of the last of those, or of the reading
	visits []modules.Visit // since the reading
}

// ShareBorders lets the calling thread pass frequent borders by itself, from the next call of Region or Pcontrol on.
// Only the core calls it.
func (r *Runtime) ShareBorders(t *event.Thread, table *borders.Table, own *borders.Thread) {
	r.regions.mu.Lock()
	defer r.regions.mu.Unlock()
	if r.regions.table == nil && !r.closed.Load() {
		r.regions.table = table
		table.Begin(r.regions.most)
	}
	if s := r.regions.stacks[t.Slot]; s != nil {
		s.shared = own
	}
}

// catchUp tells the modules of a thread's quick borders, if it has passed any. It needs the slot's lock.
func (r *Runtime) catchUp(t *event.Thread, always bool) {
	if !always && !r.regions.anyQuick.Load() {
		return
	}
	passage, followers := r.regions.takeMoves(t)
	if !always && len(passage.Moves) == 0 {
		return
	}
	each(r, func(m modules.MoveWatcher) {
		m.Moved(t, passage)
		followed := passage
		followed.Moves = nil
		for _, follower := range followers {
			m.Moved(follower, followed)
		}
	})
}

// catchUpWithQuiet is for the main thread, before its modules look at the others. A thread that keeps passing borders
// comes by itself.
func (r *Runtime) catchUpWithQuiet(caller *event.Thread) {
	if caller.Slot != r.state.Header.Main || !r.regions.anyQuick.Load() {
		return
	}
	for _, t := range r.regions.quiet(r.host.Ticks()) {
		r.withSlot(t, func() { r.catchUp(t, false) })
	}
}

func (r *regions) quiet(now uint64) (threads []*event.Thread) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.stacks {
		if s.hasMoves() && now > s.shared.Began+s.shared.Span {
			threads = append(threads, s.thread)
		}
	}
	return threads
}

func (s *stack) hasMoves() bool { return s.shared != nil && len(s.shared.Logged()) > s.taken }

// takeMoves returns a thread's new moves, and the threads that have followed it through them.
func (r *regions) takeMoves(t *event.Thread) (passage modules.Passage, followers []*event.Thread) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.stacks[t.Slot]
	if s == nil || !s.hasMoves() {
		return passage, nil
	}
	passage = r.follow(s)
	if t.Slot == r.state.Header.Main {
		s.followers = s.followers[:0]
		for _, other := range r.stacks {
			if other != s && other.own == 0 && !other.hasMoves() {
				s.followers = append(s.followers, other.thread)
			}
		}
		followers = s.followers
	}
	r.publish(s)
	return passage, followers
}

// follow sums a thread's new moves by region.
func (r *regions) follow(s *stack) modules.Passage {
	began, moves := s.shared.Began, s.shared.Logged()[s.taken:]
	from, known := s.moved, len(s.visits)
	region, at := int(s.thread.Region), from
	for _, move := range moves {
		tick := max(began+uint64(move.After), at)
		if r.places[region] == 0 {
			s.visits = append(s.visits, modules.Visit{Region: region})
			r.places[region] = len(s.visits)
		}
		s.visits[r.places[region]-1].Ticks += tick - at
		region, at = int(move.Region), tick
	}
	for _, visit := range s.visits[known:] {
		r.places[visit.Region] = 0
	}
	s.own, s.moved, s.taken = int(moves[len(moves)-1].Own), at, s.taken+len(moves)
	return modules.Passage{
		Began: began, Moves: moves, From: from, To: at, Visits: s.visits[known:],
		Hidden: !r.nested && s.base != 0 && s.shared.Switched == 0,
	}
}

// takeOver makes a thread's quick frames the core's, and gives its quick visits their share of the CPU time.
func (r *regions) takeOver(s *stack) {
	if s.shared == nil {
		return
	}
	if s.taken > 0 {
		r.shareUsage(s, append(s.visits, modules.Visit{Region: s.own, Ticks: batch.Elapsed(s.moved, r.now.ticks)}))
	}
	frames := s.shared.Frames[:min(atomic.SwapUint32(&s.shared.Depth, 0), borders.QuickFrames)]
	if len(frames) > 0 && s.isSwitched() {
		r.stopMeasuring(s.frames[0].region) // its clock has been stopped
		s.frames = s.frames[:0]
	}
	for _, f := range frames {
		s.frames = append(s.frames, frame{name: f.Name, region: int(f.Region), shown: f.Clock != 0, entered: f.Entered})
		if f.Clock != 0 {
			r.startMeasuring(int(f.Region))
		}
	}
	s.visits = s.visits[:0]
}

func (r *regions) shareUsage(s *stack, visits []modules.Visit) {
	used, ticks := r.now.since(s.read.usage), float64(max(batch.Elapsed(s.read.ticks, r.now.ticks), 1))
	for _, visit := range visits {
		share := float64(visit.Ticks) / ticks
		for id := visit.Region; id != 0 && id != s.base; id = r.parents[id] {
			clock := r.clocks[id]
			clock.Shared += visit.Ticks
			clock.User += uint64(share * float64(max(used.User, 0)))
			clock.System += uint64(share * float64(max(used.System, 0)))
		}
	}
}

// handBack tells the C side where a thread stands after a measured border, and for how long it need not come again.
func (r *regions) handBack(s *stack) {
	s.own = s.top()
	s.read, s.base, s.taken, s.moved = r.now, s.own, 0, r.now.ticks
	r.publish(s)
	if s.shared == nil || r.table == nil {
		return
	}
	if s.thread.Slot == r.state.Header.Main {
		atomic.StoreUint32(&r.table.Followed, uint32(s.own))
	}
	now, period, c := r.now.ticks, r.period(), s.shared
	s.spent = min(max(s.spent, now-min(now, savedBorders*period))+period, now+2*period)
	c.Own, c.Used, c.Began, c.Span, c.Switched = uint32(s.own), 0, now, 0, 0
	if s.spent > now {
		c.Span = period
		r.anyQuick.Store(true)
	}
	depth := len(s.frames)
	if s.isSwitched() {
		c.Switched, depth = r.clocks[s.own].Address(), 0
	}
	c.Room, c.Shown = uint32(min(deepestKept-depth, borders.QuickFrames)), uint32(max(deepestShown-depth, 0))
}

// period is borderPeriod in ticks.
func (r *regions) period() uint64 {
	if tick := r.state.Seconds(1); tick > 0 {
		return uint64(min(borderPeriod/tick, 1<<31))
	}
	return 0
}

// judge decides from a visit that has ended in turn whether such threads may pass the region's borders in C.
func (r *regions) judge(s *stack, f frame) {
	clock, period := r.clocks[f.region], r.period()
	var may uint64
	if batch.Elapsed(f.entered, r.now.ticks) < period && atomic.LoadUint64(&clock.Wall)/max(atomic.LoadUint64(&clock.Exits), 1) < period {
		may = atomic.LoadUint64(&clock.Quick) | r.markOf(s)
	}
	atomic.StoreUint64(&clock.Quick, may)
}

// at implements modules.Process.RegionAt.
func (r *regions) at(t *event.Thread, tick uint64) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t != nil {
		if own := r.stacks[t.Slot].ownAt(tick); own != 0 {
			return own
		}
	}
	return r.stacks[r.state.Header.Main].ownAt(tick)
}

func (s *stack) ownAt(tick uint64) int {
	if s == nil {
		return 0
	}
	if s.shared != nil {
		if move := s.shared.MoveBefore(tick); move != nil {
			return int(move.Own)
		}
	}
	return s.base
}
