package grid_test

import (
	"math/rand/v2"
	"testing"

	"goipm/internal/record/grid"
	"goipm/record/statefile"
)

const origin, unit = 5000, 1000

func TestAGridFillsFourPages(t *testing.T) {
	if size := statefile.SizeOf[grid.Grid](); size > 16<<10-64 {
		t.Errorf("got %d bytes", size)
	}
}

// With one unit of the amount for each tick, a row holds the ticks that it shares with the spans.
func TestSpansAreSplitAtEveryEdgeOfAShortRunAndALongOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, longest := range []uint64{100, 1e4, 1e6, 1e10} {
		w := grid.Writer{Grid: &grid.Grid{Origin: origin, Unit: unit}}
		var spans [][2]uint64
		for from := uint64(origin - 20); len(spans) < 500; from += random.Uint64N(longest) {
			to := from + 1 + random.Uint64N(longest)
			w.Spread(grid.Useful, from, to, to-from)
			spans, from = append(spans, [2]uint64{from, to}), to
		}
		within := func(n, width uint64) (ticks uint64) {
			for _, span := range spans {
				from, to := max(span[0], origin+n*width), min(span[1], origin+(n+1)*width)
				ticks += to - min(from, to)
			}
			return ticks
		}
		if end := spans[len(spans)-1][1] - origin; end > grid.Rows*w.Width() || w.Level() > 0 && end <= grid.Rows*w.Width()/2 {
			t.Errorf("%d ticks have rows of %d", end, w.Width())
		}
		for n := range uint64(grid.Rows) {
			if got, want := w.Rows[n].Column[grid.Useful], within(n, w.Width()); got != want {
				t.Fatalf("spans up to %d: row %d has %d, want %d", longest, n, got, want)
			}
		}
		for n := w.Oldest(); n <= w.Newest; n++ {
			if got, want := w.Recent[n%grid.RecentRows].Column[grid.Useful], within(n, unit<<grid.RecentLevel); got != want {
				t.Fatalf("spans up to %d: recent row %d has %d, want %d", longest, n, got, want)
			}
		}
	}
}

func TestAMergeThatIsCutShortAtAnyInstantCanBeFinished(t *testing.T) {
	w := grid.Writer{Grid: &grid.Grid{Origin: origin, Unit: unit}, Kind: grid.OfProcess}
	var want [grid.Rows]grid.Row
	for n := range uint64(grid.Rows) {
		w.Rows[n].Column[grid.Read], w.Rows[n].Column[grid.Memory] = n+1, 1000-n
		want[n/2].Column[grid.Read] += n + 1
		want[n/2].Column[grid.Memory] = 1000 - n&^1
	}
	for more := true; more; {
		before := w.Stage
		more = w.Step()
		// The kill may also come between a step and the note of it.
		for _, stage := range []uint32{before, w.Stage} {
			left := *w.Grid
			left.Stage = stage
			grid.Writer{Grid: &left, Kind: grid.OfProcess}.Reach(origin + grid.Rows*unit)
			if left.Rows != want || left.Level() != 1 {
				t.Fatalf("from stage %#x the rows are wrong", stage)
			}
		}
	}
}
