package gpu

import (
	"math"
	"math/bits"
	"sort"

	"goipm/internal/record/gpustate"
	"goipm/internal/record/grid"
	"goipm/record/event"
	"goipm/record/mpicall"
	"goipm/record/statefile"
)

// The states of the main thread other than computing. Each has a track, and the devices' tracks follow.
const (
	inMPI = iota
	inMPIFiles
	inFiles
	inRuntime
	inLongLaunch // a part of inRuntime
	hostStates
)

const (
	mostGaps = 8192
	// Microseconds: of the shortest gap, and of what is below the agreement of the clocks.
	shortestGap, blurred = 20, 2
	// Microseconds, which is many times what it takes to hand over a command.
	longLaunch = 100
)

// gap is the time between two of the main thread's calls of a runtime, with the place of the second in the table.
type gap struct{ from, to, call uint64 }

// ledgerState lies in the state file, and so do the tracks.
type ledgerState struct {
	applied uint64        // records of the queue
	now     event.Instant // with Header.Loaded, the rate of the ticks
	doubt   doubt
	asked   uint64 // the latest end of a device's work
	lastMPI uint64 // the end of the main thread's last call of MPI
	lastGPU uint64 // and of a runtime
	devices [gpustate.Devices]struct {
		clock event.Instant // a tick, and what the device's clock read then; 0 for CLOCK_MONOTONIC
		busy  [hostStates]uint64
	}
	overTime grid.Grid // of the main thread in a runtime
	gapsMade uint64
	gaps     [mostGaps]gap
	table    table
}

// ledger gives the records their meaning. A device's idle time in a state of the main thread is all of that state less
// what it shares with the device's work. Whichever of the two arrives later is looked up in the other's track, so their
// order does not matter, and nothing waits.
type ledger struct {
	*ledgerState
	state       *statefile.State
	tracks      [hostStates + gpustate.Devices]*track
	working     []int // the devices that have a track
	ticksInNano float64
	newSites    bool
	record      gpustate.Record // here, since a variable would go to the heap
}

// newLedger returns the ledger of a state, which it makes if there is none.
func newLedger(state *statefile.State) *ledger {
	l := &ledger{state: state, ledgerState: gpustate.First[ledgerState](state, gpustate.SectionLedger)}
	if l.ledgerState == nil {
		l.ledgerState = add[ledgerState](state, gpustate.SectionLedger, 0)
	}
	for _, section := range state.Find(gpustate.SectionTrack) {
		if t := statefile.As[trackState](section.Data); t != nil && uint(section.Index) < uint(len(l.tracks)) {
			l.adopt(section.Index, t)
		}
	}
	return l
}

func add[T any](state *statefile.State, kind uint32, index int) *T {
	made := statefile.As[T](state.Add(kind, index, statefile.SizeOf[T]()))
	if made == nil {
		panic("there is no memory for its counts")
	}
	return made
}

func (l *ledger) adopt(number int, t *trackState) {
	if number >= hostStates && l.tracks[number] == nil {
		l.working = append(l.working, number-hostStates)
	}
	l.tracks[number] = &track{trackState: t, doubt: &l.doubt}
}

func (l *ledger) track(number int) *track {
	if l.tracks[number] == nil {
		l.adopt(number, add[trackState](l.state, gpustate.SectionTrack, number))
	}
	return l.tracks[number]
}

// restart forgets all but the clocks, for a window that opens anew.
func (l *ledger) restart() {
	for _, t := range &l.tracks {
		if t != nil {
			t.used = 0
		}
	}
	for i := range l.devices {
		clear(l.devices[i].busy[:])
	}
	l.doubt.ticks, l.asked, l.lastMPI, l.lastGPU, l.gapsMade = 0, 0, 0, 0, 0
	l.overTime, l.table = grid.Grid{}, table{}
}

// calibrate takes an instant that may be later than the last.
func (l *ledger) calibrate(now event.Instant) {
	if now.Ticks > l.now.Ticks {
		l.now = now
	}
	loaded := l.state.Header.Loaded
	l.ticksInNano = float64(l.now.Ticks-loaded.Ticks) / float64(max(l.now.Nanos-loaded.Nanos, 1))
	l.doubt.least = l.micros(blurred)
	if !l.overTime.Sound() {
		const widest = math.MaxUint32
		l.overTime = grid.Grid{Origin: l.state.Header.Opened, Unit: min(max(l.micros(1e6/float64(grid.Rate)), 1), widest)}
	}
}

func (l *ledger) micros(n float64) uint64 { return uint64(n * 1000 * l.ticksInNano) }

// applyQueue applies the records that have not been, up to the tick end, and shows each with its times in ticks.
func (l *ledger) applyQueue(q *gpustate.Queue, head, end uint64, show func(*gpustate.Record)) {
	for r := &l.record; l.applied < head; {
		*r = q.Records[l.applied%gpustate.Records]
		l.applied++
		if l.apply(r, end) && show != nil {
			show(r)
		}
	}
}

// apply reports whether the record is a call or work within the window. Its times are then ticks in there.
func (l *ledger) apply(r *gpustate.Record, end uint64) bool {
	isWork := r.Kind <= gpustate.Set
	if r.Device >= gpustate.Devices || r.End < r.Start {
		return false
	}
	if r.Kind == gpustate.Clock {
		l.setClock(r)
		return false
	}
	if isWork {
		length := uint64(math.Round(float64(r.End-r.Start) * l.ticksInNano))
		r.End = min(l.tickOf(int(r.Device), r.End), end) // it has ended, whatever its clock says
		r.Start = r.End - min(length, r.End)
	}
	r.Start, r.End = max(r.Start, l.state.Header.Opened), min(r.End, end)
	switch {
	case r.End < r.Start:
		return false
	case isWork:
		l.addWork(r)
	case r.IsCall():
		l.addCall(r)
	case r.Kind == gpustate.Files:
		l.addHost(inFiles, r.Start, r.End, r.Excluded, 0)
	}
	return isWork || r.IsCall()
}

func (l *ledger) tickOf(device int, nanos uint64) uint64 {
	clock := l.devices[device].clock
	if clock.Ticks == 0 {
		clock = l.now
	}
	const latest = 1 << 62
	since := min(max(math.Round(float64(int64(nanos)-clock.Nanos)*l.ticksInNano), -latest), latest)
	return uint64(max(int64(clock.Ticks)+int64(since), 0))
}

// setClock moves a device's clock no further than a reading demands. So it homes in, and follows a drift.
func (l *ledger) setClock(r *gpustate.Record) {
	clock, tick := &l.devices[r.Device].clock, r.Start
	if clock.Ticks != 0 {
		tick = min(max(l.tickOf(int(r.Device), r.Bytes), r.Start), r.End)
	}
	*clock = event.Instant{Ticks: tick, Nanos: int64(r.Bytes)}
}

func (l *ledger) addWork(r *gpustate.Record) {
	k, part := key{what: ofKernel, kind: r.Kind, device: r.Device, name: r.Name}, memoryPart
	switch r.Kind {
	case gpustate.Kernel, gpustate.Graph:
		part = kernelPart
	case gpustate.Communication:
	default:
		k = key{what: ofCopy, kind: min(r.Kind, gpustate.OnDevice)}
		if r.Bytes > 0 {
			k.size = uint8(1 + bits.Len64(r.Bytes-1))
		}
	}
	l.table.at(l.table.place(k)).add(r.End-r.Start, r.Bytes)
	l.asked = max(l.asked, r.End)
	l.track(hostStates+int(r.Device)).cover(r.Start, r.End, part, func(from, to, busy uint64) {
		for state, t := range l.tracks[:hostStates] {
			l.devices[r.Device].busy[state] += scaled(t.within(from, to), busy, to-from)
		}
		l.eachGap(from, to, func(g *gap) {
			l.table.at(int(g.call)).busy += scaled(l.computing(max(from, g.from), min(to, g.to)), busy, to-from)
		})
	})
}

func (e *entry) add(ticks, bytes uint64) {
	e.count, e.ticks, e.bytes, e.longest = e.count+1, e.ticks+ticks, e.bytes+bytes, max(e.longest, ticks)
}

func (l *ledger) addCall(r *gpustate.Record) {
	ticks := r.End - r.Start - min(r.Excluded, r.End-r.Start)
	place := l.table.place(key{what: ofCall, kind: r.Kind, name: r.Name, site: r.Site})
	call := l.table.at(place)
	l.newSites = l.newSites || call.count == 0
	call.add(ticks, r.Bytes)
	region := key{what: ofRegion, name: r.Region, slot: uint16(r.Place)}
	if r.Kind == gpustate.Wait {
		region.kind = r.Kind
	}
	l.table.at(l.table.place(region)).add(ticks, 0)
	if r.Place != l.state.Header.Main {
		return
	}
	l.addHost(inRuntime, r.Start, r.End, r.Excluded, 0)
	if r.Kind == gpustate.Launch && ticks >= l.micros(longLaunch) {
		l.addHost(inLongLaunch, r.Start, r.End, r.Excluded, 0)
	}
	grid.Writer{Grid: &l.overTime}.Spread(0, r.Start, r.End, ticks)
	// Before the first call, the tracks lack what the thread did.
	if from := l.lastGPU; from != 0 && r.Start > from && r.Start-from >= l.micros(shortestGap) {
		l.gaps[l.gapsMade%mostGaps] = gap{from, r.Start, uint64(place)}
		l.gapsMade++
		call.before += l.computing(from, r.Start)
		for _, device := range l.working {
			l.tracks[hostStates+device].each(from, r.Start, func(from, to, busy uint64) {
				call.busy += scaled(l.computing(from, to), busy, to-from)
			})
		}
	}
	l.lastGPU = max(l.lastGPU, r.End)
}

// computing returns what MPI and files leave of a time within a gap.
func (l *ledger) computing(from, to uint64) uint64 {
	left := to - from
	for _, t := range l.tracks[:inRuntime] {
		left -= min(t.within(from, to), left)
	}
	return left
}

// eachGap shows those of the latest gaps that reach into a time.
func (l *ledger) eachGap(from, to uint64, visit func(*gap)) {
	kept := min(l.gapsMade, mostGaps)
	at := func(i int) *gap { return &l.gaps[(l.gapsMade-kept+uint64(i))%mostGaps] }
	if kept == 0 || at(int(kept)-1).to <= from {
		return
	}
	for i := sort.Search(int(kept), func(i int) bool { return at(i).to > from }); i < int(kept) && at(i).from < to; i++ {
		if g := at(i); max(g.from, from) < min(g.to, to) {
			visit(g)
		}
	}
}

// addHost adds a time in which the main thread was in a state, but for so many ticks.
func (l *ledger) addHost(state int, from, to, excluded, tolerance uint64) {
	t := l.track(state)
	if from = max(from, t.end()); to <= from || to-from <= excluded {
		return
	}
	s := span{from: from, to: to, parts: [2]uint64{to - from - excluded}}
	t.push(s, tolerance, l.asked)
	for _, device := range l.working {
		l.devices[device].busy[state] += scaled(l.tracks[hostStates+device].within(from, to), s.busy(), s.length())
	}
}

// addMPI adds those of the main thread's events that it has not yet seen, up to the tick end.
func (l *ledger) addMPI(events []event.Event, end uint64) {
	for i := sort.Search(len(events), func(i int) bool { return events[i].End > l.lastMPI }); i < len(events); i++ {
		e, state := &events[i], inMPI
		if e.Role != event.Call || e.End <= l.lastMPI || e.End > end {
			continue
		}
		if mpicall.ID(e.Call).Info().Kind == mpicall.File {
			state = inMPIFiles
		}
		l.addHost(state, max(e.Start, l.lastMPI, l.state.Header.Opened), e.End, 0, l.doubt.least)
		l.lastMPI = e.End
	}
}
