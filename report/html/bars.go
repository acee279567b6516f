package html

import (
	"fmt"
	"slices"

	tab "goipm/internal/tabular"
	"goipm/report/html/page"
	"goipm/report/profile"
)

// maxBars is the most bars, or rows of a matrix, that a reader can still tell
// apart. Beyond it neighbours share one, which also bounds the size of the page.
const maxBars = 256

// group is the ranks that share a bar.
type group struct {
	first, last string // the names of the first and the last rank or host
	rows        []int  // of the view's Ranks
}

type groups []group

// byRank has a group for each rank that has a figure in the column.
func byRank(ranks *tab.Table, key string) groups {
	var all groups
	rank, column := ranks.Column("rank"), ranks.Column(key)
	for row := range ranks.Len {
		if column.At(row).IsNumber() {
			name := rank.At(row).String()
			all = append(all, group{name, name, []int{row}})
		}
	}
	return all
}

func (r report) byHost() groups {
	var all groups
	for _, host := range r.v.RanksByHost() {
		all = append(all, group{host.Name, host.Name, host.Rows})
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

// series has one figure of a column over each group, such as profile.Stat.Mean.
func (all groups) series(name string, colour page.Colour, column *tab.Column, of func(profile.Stat) float64) page.Series {
	series := page.Series{Name: name, Colour: colour}
	for _, g := range all {
		var stat profile.Stat
		for _, row := range g.rows {
			stat.Add(row, column.At(row).Value().Number)
		}
		series.Values = append(series.Values, of(stat))
	}
	return series
}

func largest(s profile.Stat) float64  { return s.Max }
func smallest(s profile.Stat) float64 { return s.Min }
