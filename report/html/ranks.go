package html

import (
	"fmt"
	"slices"

	"goipm/record/mpicall"
	"goipm/report/html/page"
	"goipm/report/pop"
	"goipm/report/profile"
)

// maxBars is the most bars, or rows of a matrix, that a reader can still tell
// apart. Beyond it neighbours share one, which also bounds the size of the page.
const maxBars = 256

// quantity is something that each rank has.
type quantity = func(*profile.Row) float64

func wallOf(row *profile.Row) float64    { return float64(row.Wall) }
func startupOf(row *profile.Row) float64 { return float64(row.Startup) }
func workOf(row *profile.Row) float64    { return float64(pop.RankTimes(row, true).Work()) }
func mpiOf(row *profile.Row) float64     { return wallOf(row) - workOf(row) }
func fileIOOf(row *profile.Row) float64  { return min(float64(row.FileIO), workOf(row)) }
func computeOf(row *profile.Row) float64 { return workOf(row) - fileIOOf(row) }
func memoryOf(row *profile.Row) float64  { return float64(row.PeakMemory) }

// inWindow reports whether a function's time is part of the runtime, as MPI_Init's is not.
func inWindow(call string) bool { return mpicall.Lookup(call).Kind != mpicall.Lifecycle }

// group is the ranks that share a bar.
type group struct {
	first, last string // the names of the first and the last rank or host
	rows        []*profile.Row
}

type groups []group

func (g group) stat(of quantity) profile.Stat {
	var stat profile.Stat
	for _, row := range g.rows {
		stat.Add(row.Rank, of(row))
	}
	return stat
}

func byRank(s *profile.Summary) groups {
	all := make(groups, len(s.Rows))
	for i := range s.Rows {
		name := fmt.Sprint(s.Rows[i].Rank)
		all[i] = group{name, name, []*profile.Row{&s.Rows[i]}}
	}
	return all
}

// byHost returns the hosts in the order of their lowest ranks.
func byHost(s *profile.Summary) groups {
	var all groups
	index := map[string]int{}
	for i := range s.Rows {
		row := &s.Rows[i]
		if _, ok := index[row.Host]; !ok {
			index[row.Host] = len(all)
			all = append(all, group{first: row.Host, last: row.Host})
		}
		host := &all[index[row.Host]]
		host.rows = append(host.rows, row)
	}
	return all
}

// perBar is how many of n neighbours share a bar.
func perBar(n int) int { return max(1+(n-1)/maxBars, 1) }

// binned joins neighbours until there are at most maxBars groups.
func (all groups) binned() groups {
	var bins groups
	for part := range slices.Chunk(all, perBar(len(all))) {
		bin := group{first: part[0].first, last: part[len(part)-1].last}
		for _, g := range part {
			bin.rows = append(bin.rows, g.rows...)
		}
		bins = append(bins, bin)
	}
	return bins
}

func (all groups) labels() []string {
	labels := make([]string, len(all))
	for i, g := range all {
		labels[i] = span(g.first, g.last)
	}
	return labels
}

func span[T comparable](first, last T) string {
	if first == last {
		return fmt.Sprint(first)
	}
	return fmt.Sprintf("%v–%v", first, last)
}

// series has one figure of each group's Stat, such as profile.Stat.Mean.
func (all groups) series(name string, colour page.Colour, of quantity, figure func(profile.Stat) float64) page.Series {
	series := page.Series{Name: name, Colour: colour}
	for _, g := range all {
		series.Values = append(series.Values, figure(g.stat(of)))
	}
	return series
}

func largest(s profile.Stat) float64  { return s.Max }
func smallest(s profile.Stat) float64 { return s.Min }

// rankSet returns the set of the ranks, which may come in any order. It leaves out peers that are no rank.
func rankSet(ranks []int) profile.RankSet {
	return profile.RanksOf(slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool { return rank < 0 })...)
}
