// Package grid holds the Go twins of the structures in cshim/include/goipm_intervals.h,
// where they are documented, and adds to a grid as cshim/intervals does.
package grid

//go:generate sh ../../../mk/godefs.sh twins.go twins_gen.go

import (
	"math/bits"
	"sync/atomic"

	"goipm/record/statefile"
)

const (
	half      = Rows / 2
	levelBits = 16
	stepMask  = 1<<levelBits - 1
)

// Kind says whether a grid's last column is the highest memory, or a sum like the others.
type Kind bool

// The kinds of grid.
const (
	OfCalls   Kind = false
	OfProcess Kind = true
)

// Writer changes a grid, which is readable at every instant meanwhile.
type Writer struct {
	*Grid
	Kind Kind
}

// Level is the number of times that the rows have been merged.
func (g *Grid) Level() int { return int(g.Stage >> levelBits) }

// Width is the ticks of a row.
func (g *Grid) Width() uint64 { return g.Unit << g.Level() }

func (g *Grid) recentWidth() uint64 { return g.Unit << RecentLevel }

// Oldest is the number of the oldest recent row.
func (g *Grid) Oldest() uint64 { return max(g.Newest+1, RecentRows) - RecentRows }

// Sound reports whether a grid from a file is safe to use.
func (g *Grid) Sound() bool {
	const widestUnit, widestRow = 32, 54 // bits
	return g.Unit != 0 && bits.Len64(g.Unit) <= widestUnit && bits.Len64(g.Unit)+g.Level() <= widestRow && g.Stage&stepMask <= half+1 &&
		g.Origin < 1<<62 && g.Newest < 1<<62/g.recentWidth()
}

// Lock takes the process's grid unless another thread has it.
func (g *Grid) Lock() bool { return atomic.CompareAndSwapUint32(&g.Busy, 0, 1) }

// Unlock gives it back.
func (g *Grid) Unlock() { atomic.StoreUint32(&g.Busy, 0) }

func (g *Grid) sinceOrigin(tick uint64) uint64 { return tick - min(g.Origin, tick) }

// Edges returns the narrowest row around a tick, among the rows and the recent ones.
func (g *Grid) Edges(tick uint64) (from, to uint64) {
	time := g.sinceOrigin(tick)
	width := g.Unit << min(bits.Len64(time/g.Unit/Rows), RecentLevel)
	from = g.Origin + time - time%width
	return from, from + width
}

func (w Writer) merged(first int) Row {
	row, next := w.Rows[first], &w.Rows[first+1]
	for column := range row.Column {
		row.Column[column] += next.Column[column]
	}
	if w.Kind == OfProcess {
		row.Column[Memory] = max(w.Rows[first].Column[Memory], next.Column[Memory])
	}
	return row
}

// Step takes the next step of a merge, or the first of a new one, and reports whether more are to come.
func (w Writer) Step() bool {
	switch step := int(w.Stage & stepMask); {
	case step == 0:
		w.Spare = w.merged(0)
	case step == 1:
		w.Rows[0] = w.Spare
	case step <= half:
		w.Rows[step-1] = w.merged(2 * (step - 1))
	default:
		clear(w.Rows[half:])
		atomic.StoreUint32(&w.Stage, w.Stage&^stepMask+1<<levelBits)
		return false
	}
	atomic.AddUint32(&w.Stage, 1)
	return true
}

// Reach finishes a merge that was cut short, and makes the rows reach a tick.
func (w Writer) Reach(tick uint64) {
	time := w.sinceOrigin(tick)
	for w.Stage&stepMask != 0 || time/Rows >= w.Width() {
		w.Step()
	}
	if newest := time / w.recentWidth(); newest > w.Newest {
		for back := range min(newest-w.Newest, RecentRows) {
			w.Recent[(newest-back)%RecentRows] = Row{}
		}
		atomic.StoreUint64(&w.Newest, newest)
	}
}

// portion is an amount that accrues evenly over a time.
type portion struct{ from, to, amount uint64 }

func (p portion) before(time uint64) uint64 {
	switch {
	case time <= p.from:
		return 0
	case time >= p.to:
		return p.amount
	}
	high, low := bits.Mul64(p.amount, time-p.from)
	share, _ := bits.Div64(high, low, p.to-p.from)
	return share
}

func (p portion) spread(rows []Row, column int, oldest, width uint64) {
	for n := max(p.from/width, oldest); n*width < p.to; n++ {
		rows[n%uint64(len(rows))].Column[column] += p.before((n+1)*width) - p.before(n*width)
	}
}

// Spread shares an amount among the rows between two ticks. What lies before the origin is dropped.
func (w Writer) Spread(column int, from, to, amount uint64) {
	to = max(to, from+1)
	if amount -= (portion{from, to, amount}).before(w.Origin); amount == 0 {
		return
	}
	w.Reach(to - 1)
	p := portion{w.sinceOrigin(from), w.sinceOrigin(to), amount}
	p.spread(w.Rows[:], column, 0, w.Width())
	p.spread(w.Recent[:], column, w.Oldest(), w.recentWidth())
}

// Add adds to the rows around a tick. In the process's grid, its memory is a reading.
func (w Writer) Add(tick uint64, more *Row) {
	w.Reach(tick)
	time := w.sinceOrigin(tick)
	w.addTo(&w.Rows[time/w.Width()], more)
	if n := time / w.recentWidth(); n >= w.Oldest() {
		w.addTo(&w.Recent[n%RecentRows], more)
	}
}

func (w Writer) addTo(row, more *Row) {
	for column, amount := range &more.Column {
		if column == Memory && w.Kind == OfProcess {
			row.Column[column] = max(row.Column[column], amount)
		} else {
			row.Column[column] += amount
		}
	}
}

// Steady reports whether no merge can have torn the first of two copies that were made of a running process's state.
func Steady(first, second *statefile.State) bool {
	for _, kind := range []uint32{SectionProcess, SectionCalls} {
		later := second.Find(kind)
		for i, section := range first.Find(kind) {
			if i >= len(later) {
				break
			}
			a, b := statefile.As[Grid](section.Data), statefile.As[Grid](later[i].Data)
			if a != nil && b != nil && a.Stage != b.Stage {
				return false
			}
		}
	}
	return true
}
