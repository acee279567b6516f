package top

import (
	"fmt"
	"maps"
	"slices"

	"goipm/internal/number"
	"goipm/report/profile"
)

const (
	cellWidth  = profile.Seconds(2)
	shownCells = 30
)

// recent is the job's last minute, summed over the ranks.
type recent struct {
	ranks int
	cells map[int]*cell // by their number from the start of the window
}

// cell holds sums of shares, since ranks are read at different instants and so differ in their last cell's length.
type cell struct {
	ranks                 int
	work, busiest, files  float64
	memory                int64 // of the largest rank
	someMemoryNotMeasured bool
}

// lastCells returns a rank's intervals at the cells' width, and the number of the first; nil if it has none so narrow.
func lastCells(v *profile.Intervals) (list []profile.Interval, first int) {
	if v == nil {
		return nil, 0
	}
	if v.Recent != nil {
		v, first = v.Recent.Intervals(), v.Recent.First
	}
	for first == 0 && v.Width > 0 && v.Width < cellWidth {
		v = v.Halved()
	}
	if v.Width != cellWidth {
		return nil, 0
	}
	skipped := max(len(v.List)-profile.MaxRecent, 0)
	return v.List[skipped:], first + skipped
}

func (p *recent) add(r *profile.Rank) {
	list, first := lastCells(r.Intervals)
	if list == nil || r.MPIOff || !r.Unfinished {
		return
	}
	p.ranks++
	for i := range list {
		length := min(r.Wall-profile.Seconds(first+i)*cellWidth, cellWidth)
		if length < cellWidth/4 {
			continue
		}
		c, work := profile.At(&p.cells, first+i), float64(max(1-list[i].MPI()/length, 0))
		c.ranks++
		c.work, c.busiest = c.work+work, max(c.busiest, work)
		c.files += float64(min(list[i].FileIO/length, 1))
		c.memory, c.someMemoryNotMeasured = max(c.memory, list[i].Memory), c.someMemoryNotMeasured || list[i].Memory == 0
	}
}

// lines draws the cells that all ranks have; none until there are two.
func (p *recent) lines() []string {
	var cells []*cell
	for _, n := range slices.Sorted(maps.Keys(p.cells)) {
		if p.cells[n].ranks == p.ranks {
			cells = append(cells, p.cells[n])
		}
	}
	if cells = cells[max(len(cells)-shownCells, 0):]; len(cells) < 2 {
		return nil
	}
	lines := []string{fmt.Sprintf("The last %.0f s, %.0f s to a bar:", float64(len(cells))*float64(cellWidth), float64(cellWidth))}
	draw := func(title, latest string, share func(*cell) float64) {
		lines = append(lines, fmt.Sprintf("  %-12s %s %s", title, bars(cells, share), latest))
	}
	drawShare := func(title string, share func(*cell) float64) {
		latest := "-"
		if last := share(cells[len(cells)-1]); last >= 0 {
			latest = number.WholePercent(last)
		}
		draw(title, latest, share)
	}
	drawShare("outside MPI", func(c *cell) float64 { return c.work / float64(c.ranks) })
	if p.ranks > 1 {
		drawShare("load balance", (*cell).balance)
	}
	if slices.ContainsFunc(cells, func(c *cell) bool { return c.files >= 0.005*float64(c.ranks) }) {
		drawShare("file I/O", func(c *cell) float64 { return c.files / float64(c.ranks) })
	}
	if latest, most := memoryOf(cells); most > 0 {
		draw("memory", number.Bytes(latest)+" on the largest rank", func(c *cell) float64 {
			if c.someMemoryNotMeasured {
				return unknown
			}
			return float64(c.memory) / float64(most)
		})
	}
	return lines
}

// unknown is a share that gets no bar.
const unknown = -1

// balance means nothing where every rank only waits.
func (c *cell) balance() float64 {
	if c.busiest < 0.01 {
		return unknown
	}
	return c.work / float64(c.ranks) / c.busiest
}

func memoryOf(cells []*cell) (latest, most int64) {
	for _, c := range cells {
		if !c.someMemoryNotMeasured {
			latest, most = c.memory, max(most, c.memory)
		}
	}
	return latest, most
}

func bars(cells []*cell, share func(*cell) float64) string {
	heights, drawn := []rune("▁▂▃▄▅▆▇█"), make([]rune, len(cells))
	for i, c := range cells {
		if drawn[i] = ' '; share(c) >= 0 {
			drawn[i] = heights[min(int(share(c)*float64(len(heights))), len(heights)-1)]
		}
	}
	return string(drawn)
}
