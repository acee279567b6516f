package counters

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"goipm/modules"
	"goipm/record/event"
	"goipm/record/readings"
)

// thread is the counters of one slot. Its methods need its lock.
type thread struct {
	*recorder
	slot   *event.Thread
	shared *readings.Counters

	mu     sync.Mutex
	tid    int
	groups []group
	visits []visit
	places map[int]int // in visits, by region; some are stale
	since  uint64      // the tick of the last reading or visit
}

// lock also keeps the probe out. It fails if the probe does not let go, as when a signal handler has left it for good.
func (t *thread) lock() bool {
	const patience = 200
	t.mu.Lock()
	for range patience {
		if atomic.CompareAndSwapUint32(&t.shared.Busy, 0, 1) {
			return true
		}
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 20_000}, nil)
	}
	t.mu.Unlock()
	return false
}

func (t *thread) unlock() {
	atomic.StoreUint32(&t.shared.Busy, 0)
	t.mu.Unlock()
}

func (t *thread) isCounted() bool { return t.shared.Width != 0 }

func (t *thread) isMain() bool { return t.slot.Slot == t.process.State.Header.Main }

// start counts from now, for the thread that has the slot.
func (t *thread) start() {
	if tid := int(t.slot.Tid); tid != t.tid || t.groups == nil {
		t.stop()
		t.tid = tid
		t.open()
	}
	c := t.shared
	c.Width, c.Region, c.Period, c.Spent, c.Switches = uint32(readings.Head+t.layout.Words), t.slot.Region, t.period, 0, 0
	if t.layout.countSwitches && t.isMain() {
		c.Switches = 1
	}
	t.visits = nil
	t.restart()
	if t.groups != nil || c.Switches != 0 {
		atomic.StoreUint64(&t.slot.Due, 0)
	}
}

func (t *thread) open() {
	var err error
	if t.groups, err = t.layout.open(t.source, t.tid); err != nil {
		t.openFailed(err)
		atomic.StoreUint64(&t.slot.Due, ^uint64(0))
	}
	for i, g := range t.groups {
		t.shared.Group[i] = g.Group
	}
	t.shared.Groups = uint32(len(t.groups))
	if err != nil {
		t.shared.Group[0], t.shared.Groups = readings.Group{Fd: -1}, 1 // so that the probe's readings fail too
	}
}

func (t *thread) stop() {
	closeAll(t.source, t.groups)
	t.groups, t.shared.Width, t.shared.Groups, t.shared.Used = nil, 0, 0, 0
}

// restart drops all since the last reading that was accounted for.
func (t *thread) restart() {
	t.shared.Used = 0
	t.read(readings.Own)
	t.since = t.shared.Words[readings.End]
}

// read adds a reading to those that wait, as the probe does.
func (t *thread) read(kind uint64) {
	c := t.shared
	if c.Used+c.Width > readings.MaxWords {
		t.account()
	}
	reading := c.Words[c.Used:][:c.Width]
	reading[readings.Begin] = t.process.Ticks()
	reading[readings.Other] = t.otherTicks(reading[readings.Begin], kind)
	if len(t.groups) != len(t.layout.groups) {
		kind = readings.Failed
	}
	words := reading[readings.Head:]
	for _, g := range t.groups {
		if !t.source.read(g, words[:g.Words]) {
			kind = readings.Failed
		}
		words = words[g.Words:]
	}
	if reading[c.Width-1] = 0; c.Switches != 0 {
		reading[c.Width-1] = t.source.switches()
	}
	reading[readings.Kind], reading[readings.End] = kind, t.process.Ticks()
	c.Used += c.Width
}

func (t *thread) otherTicks(now, kind uint64) uint64 {
	ticks := atomic.LoadUint64(&t.slot.Mpi) + atomic.LoadUint64(&t.slot.Self)
	if call := t.slot.InProgress(); call != nil && kind == readings.Foreign {
		ticks += uint64(since(call.Start, now))
	}
	return ticks
}

// account enters the waiting readings in the ledger.
func (t *thread) account() {
	c := t.shared
	if c.Used <= c.Width {
		return
	}
	t.ledgerLock.Lock()
	last := t.ledger.enter(c, t.visits, atomic.LoadUint64(&t.slot.Mpi) == 0 && !t.isMain())
	t.ledgerLock.Unlock()
	c.Used = uint32(copy(c.Words[:], last))
	if end := c.Words[readings.End]; end >= t.since { // otherwise the rest of the visits came later
		t.visits, t.since = t.visits[:0], end
	}
}

// settle accounts for everything up to now.
func (t *thread) settle(kind uint64) {
	t.read(kind)
	t.account()
	t.shared.Region = atomic.LoadUint32(&t.slot.Region)
	if t.shared.Words[readings.Kind] == readings.Failed && t.groups != nil {
		t.process.Warn("the program closed the descriptors of the counters; events since their last reading were not counted")
		closeAll(t.source, t.groups)
		t.open()
		t.restart()
	}
}

// follow notes that the thread has moved to another region, without a reading.
func (t *thread) follow(now uint64) {
	t.account()
	t.visit(visit{region: int(t.shared.Region), ticks: since(t.since, now)})
	t.shared.Region, t.since = atomic.LoadUint32(&t.slot.Region), now
}

// pass notes the regions that the thread has been in without a reading, as far as that was after the last one.
func (t *thread) pass(p modules.Passage) {
	if p.From > t.since {
		t.visit(visit{int(t.shared.Region), since(t.since, p.From), p.Hidden})
	}
	part := since(max(p.From, t.since), p.To) / max(since(p.From, p.To), 1)
	for _, v := range p.Visits {
		t.visit(visit{v.Region, part * float64(v.Ticks), p.Hidden})
	}
	t.shared.Region, t.since = atomic.LoadUint32(&t.slot.Region), max(t.since, p.To)
}

func (t *thread) visit(v visit) {
	if v.ticks == 0 {
		return
	}
	if t.places == nil {
		t.places = map[int]int{}
	}
	if i := t.places[v.region]; i < len(t.visits) && t.visits[i].region == v.region {
		t.visits[i].ticks += v.ticks
		t.visits[i].hidden = t.visits[i].hidden && v.hidden
		return
	}
	t.places[v.region] = len(t.visits)
	t.visits = append(t.visits, v)
}
