package intervals

import (
	"math"
	"slices"

	"goipm/internal/record/grid"
	"goipm/modules"
	"goipm/report/profile"
)

// Collect implements modules.Module. It runs after the modules whose figures it shares out.
func (m *Module) Collect(c *modules.Collection) {
	all := settled(c)
	if all == nil || c.Rank.Wall <= 0 {
		return
	}
	r := reader{Collection: c, grids: all}
	if c.State.Main() != c.State.Header.Main {
		r.follow()
	}
	whole := r.intervals(all.process.Level(), 0, grid.Rows, func(g *grid.Grid, n uint64) grid.Row { return g.Rows[n] })
	if c.Rank.Unfinished && all.process.Level() > grid.RecentLevel {
		// The oldest row may have been cleared for the next.
		newest := max(all.process.Newest, all.calls[ofStarter].Newest, all.calls[ofOthers].Newest)
		first := max(newest+1, profile.MaxRecent) - profile.MaxRecent
		recent := r.intervals(grid.RecentLevel, first, newest+1, func(g *grid.Grid, n uint64) grid.Row {
			if n > g.Newest {
				return grid.Row{}
			}
			return g.Recent[n%grid.RecentRows]
		})
		whole.Recent = recent.AsRecent(int(first))
	}
	for len(whole.List) < int(math.Ceil(float64(c.Rank.Wall/whole.Width))) { // the ticks' rate is now known better
		whole.List = append(whole.List, profile.Interval{Memory: whole.List[len(whole.List)-1].Memory})
		if len(whole.List) > profile.MaxIntervals {
			whole = whole.Halved()
		}
	}
	c.Rank.Intervals = whole.Rounded()
}

// reader turns rows into intervals.
type reader struct {
	*modules.Collection
	*grids
	// These shares of the other threads' time are the rank's. They are 0 unless one communicates in the main thread's place.
	ofMPI, ofFiles float64
}

// follow takes so much of the other threads' time as the rank's totals have. That is all of it if only one of them calls MPI.
func (r *reader) follow() {
	total := func(g grid.Writer, columns ...int) (sum profile.Seconds) {
		for i := range g.Rows {
			for _, column := range columns {
				sum += r.Seconds(g.Rows[i].Column[column])
			}
		}
		return sum
	}
	share := func(part, whole profile.Seconds) float64 {
		if whole == 0 {
			return 0
		}
		return float64(min(max(part/whole, 0), 1))
	}
	starter, others := r.calls[ofStarter], r.calls[ofOthers]
	r.ofMPI = share(r.Rank.MPI-total(starter, pointToPoint, collective, otherMPI), total(others, pointToPoint, collective, otherMPI))
	r.ofFiles = share(r.Rank.FileIO-total(starter, fileTime)-total(r.process, grid.Files), total(others, fileTime)+total(r.process, grid.OtherFiles))
}

// intervals reads the rows of a level from first up to end. Those past the window go into its last.
func (r *reader) intervals(level int, first, end uint64, rowOf func(*grid.Grid, uint64) grid.Row) *profile.Intervals {
	v := &profile.Intervals{Width: profile.Seconds(math.Ldexp(1.0/grid.Rate, level))}
	inWindow := uint64(math.Ceil(float64(r.Rank.Wall / v.Width)))
	v.List = make([]profile.Interval, max(min(inWindow, end), first+1)-first)
	for n := first; n < end; n++ {
		interval := r.interval(rowOf(r.process.Grid, n), rowOf(r.calls[ofStarter].Grid, n), rowOf(r.calls[ofOthers].Grid, n))
		v.List[min(int(n-first), len(v.List)-1)].Add(&interval)
	}
	interpolateMemory(v.List)
	return v
}

func (r *reader) interval(process, starter, others grid.Row) profile.Interval {
	// A module that has failed has lost its totals.
	failed := func(module string) bool { return slices.Contains(r.Rank.Failed, module) }
	if failed(profile.ModuleMPI) {
		starter, others = grid.Row{}, grid.Row{}
	}
	if failed(profile.ModuleIO) {
		clear(process.Column[grid.Files : grid.Written+1])
	}
	if failed(profile.ModuleOpenMP) {
		clear(process.Column[grid.Parallel : grid.Useful+1])
	}
	time := func(own, other uint64, share float64) profile.Seconds {
		return r.Seconds(own) + r.Seconds(other)*profile.Seconds(share)
	}
	inCalls := func(column int) profile.Seconds { return time(starter.Column[column], others.Column[column], r.ofMPI) }
	bytes := func(column int, more uint64) int64 {
		return int64(min(starter.Column[column]+others.Column[column]+more, profile.MostIntervalBytes))
	}
	return profile.Interval{
		PointToPoint: inCalls(pointToPoint), Collective: inCalls(collective), OtherMPI: inCalls(otherMPI),
		FileIO:   time(starter.Column[fileTime]+process.Column[grid.Files], others.Column[fileTime]+process.Column[grid.OtherFiles], r.ofFiles),
		Parallel: r.Seconds(process.Column[grid.Parallel]), Useful: r.Seconds(process.Column[grid.Useful]),
		Sent: bytes(sent, 0), Read: bytes(read, process.Column[grid.Read]), Written: bytes(written, process.Column[grid.Written]),
		Memory: int64(min(process.Column[grid.Memory], profile.MostIntervalBytes)),
	}
}

// interpolateMemory fills the gaps between readings. Before the first and after the last, nothing is known.
func interpolateMemory(list []profile.Interval) {
	last := -1
	for i := range list {
		if list[i].Memory == 0 {
			continue
		}
		for gap := last + 1; last >= 0 && gap < i; gap++ {
			list[gap].Memory = list[last].Memory + (list[i].Memory-list[last].Memory)/int64(i-last)*int64(gap-last)
		}
		last = i
	}
}
